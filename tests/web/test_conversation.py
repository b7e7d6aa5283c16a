"""`backchat web` as a user runs it: real models at one end, Chromium and a recorded voice at the other."""

import json

from playwright.sync_api import expect

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE, rms
from tests.speech import spoken
from tests.web.browser import channels
from tests.web.support import PATIENCE_S, backchat

# A recording cannot wait for the page or for the reply. So each reply is made long, the request is repeated
# after ever longer pauses, and any two turns in a row will do.
PREAMBLE = "Well now that is a very good question and I am going to take my time and think it over with care"


def test_a_request_is_answered_aloud_and_speaking_over_the_answer_cuts_it(page, microphone, tmp_path):
    sent, received = [], []

    def listen_in(socket):
        socket.on("framesent", lambda frame: sent.append(frame))
        socket.on("framereceived", lambda frame: received.append(frame))

    flags = ["--profile", "tiny", "--web-port", 0, "--phonemes", "--tts-filler", PREAMBLE]
    with backchat(tmp_path / "log", "web", *flags) as web:
        requests = [spoken("Tell me about Spain.", pause_s) for pause_s in range(2, 10)]
        write_wav(microphone, HEARING_RATE, spoken(0.5, *requests))
        page.on("websocket", listen_in)
        page.goto(web.printed(r"open  (http://127\.0\.0\.1:\d+/)\n"))
        page.get_by_role("button", name="Start").click()
        expect(page.locator("#phonemes .now")).to_be_attached()
        cut = "article:has(.heard:has-text('Spain')):has(.gap:visible):has(.cut:visible)"
        expect(page.locator(f"{cut} + article .heard", has_text="Spain").first).to_be_visible()
        expect(page.locator(".said:not(:empty)").first).to_be_visible()
        expect(page.get_by_role("status")).to_have_text("Speaking")
        events = [json.loads(frame) for frame in received if isinstance(frame, str)]
        page.keyboard.press("m")
        page.keyboard.press("Escape")
        web.process.terminate()
        expect(page.get_by_role("alert")).to_contain_text("shut down")
        assert web.process.wait(PATIENCE_S) == 0
    assert rms(channels(sent)[1]) > 0.005  # the reply came out of the speaker, and went back as the reference
    assert any(event["t"] == "end" and event["cancelled"] for event in events)
