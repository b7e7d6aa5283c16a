"""`backchat web` as a user runs it: real models at one end, Chromium and a recorded voice at the other."""

import json

import pytest
from playwright.sync_api import expect

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE, rms
from tests.speech import spoken
from tests.web.browser import CHROMIUM, channels, chromium
from tests.web.support import PATIENCE_S, backchat

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
expect.set_options(timeout=PATIENCE_S * 1000)

# A recording cannot wait for the reply, so each reply is made long and the interruption is repeated,
# after ever longer pauses for a slow machine.
PREAMBLE = "Well now that is a very good question and I am going to take my time and think it over with care"


def test_a_question_is_answered_aloud_and_speaking_over_the_answer_cuts_it(tmp_path):
    interruptions = [spoken(pause_s, "Wait, tell me about Spain instead.") for pause_s in range(3, 13)]
    voice = spoken(0.5, "What is the capital of France?", *interruptions)
    write_wav(microphone := tmp_path / "microphone.wav", HEARING_RATE, voice)
    sent, received = [], []

    def listen_in(socket):
        socket.on("framesent", lambda frame: sent.append(frame))
        socket.on("framereceived", lambda frame: received.append(frame))

    flags = ["--profile", "tiny", "--web-port", 0, "--phonemes", "--tts-filler", PREAMBLE]
    with backchat(tmp_path / "log", "web", *flags) as web, chromium(microphone) as browser:
        page = browser.new_context(permissions=["microphone"]).new_page()
        page.on("websocket", listen_in)
        page.goto(web.printed(r"open  (http://127\.0\.0\.1:\d+/)\n"))
        page.get_by_role("button", name="Start").click()
        expect(page.locator(".heard").first).to_contain_text("capital of France", ignore_case=True)
        expect(page.locator("#phonemes .now")).to_be_attached()
        cut = page.locator("article:has(.gap:visible):has(.cut:visible)").first
        expect(cut.locator("+ article .heard")).to_contain_text("Spain")
        expect(page.locator(".said:not(:empty)").first).to_be_visible()
        expect(page.get_by_role("status")).to_have_text("Speaking")
        page.keyboard.press("m")
        page.keyboard.press("Escape")
        web.process.terminate()
        expect(page.get_by_role("alert")).to_contain_text("shut down")
        assert web.process.wait(PATIENCE_S) == 0
    assert rms(channels(sent)[1]) > 0.005  # the reply came out of the speaker, and went back as the reference
    events = [json.loads(frame) for frame in received if isinstance(frame, str)]
    assert next(event for event in events if event["t"] == "end")["cancelled"]
