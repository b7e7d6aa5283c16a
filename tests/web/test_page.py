"""The page in Chromium, against a scripted assistant. Its microphone hears a steady tone."""

import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from backchat.audio.files import write_wav
from backchat.audio.samples import rms, silence, to_pcm16, window_rms
from backchat.wire import live
from backchat.wire.live import RATE
from tests.meter.damage import examples
from tests.web.browser import channels
from tests.web.support import page_for, until


def tone(hz, seconds, level=0.25):
    return (level * np.sin(2 * np.pi * hz * np.arange(round(seconds * RATE)) / RATE)).astype(np.float32)


def pitch_hz(audio):
    return np.abs(np.fft.rfft(audio, RATE)).argmax()


def sounding(audio):
    """The samples at which each audible 10 ms starts."""
    return np.flatnonzero(window_rms(audio, 240) > 0.01) * 240


@pytest.fixture(autouse=True)
def a_phone_that_hears_a_tone(page, microphone):
    write_wav(microphone, RATE, tone(440, 5))
    page.set_viewport_size({"width": 320, "height": 640})


@pytest.fixture
def link(scripted):
    with page_for(scripted.url, "s3cret", phonemes=True) as server:
        yield server.link("127.0.0.1")


def start(page, link):
    page.goto(link)
    expect(page.get_by_role("button", name="Start")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_have_text("Listening")


def latest(scripted, channel=0):
    """The last tenth of a second of one channel, from frames that are sent after this call."""
    count = len(scripted.frames)
    until(lambda: len(scripted.frames) >= count + 5)
    return channels(scripted.frames[-5:])[channel]


def test_the_microphone_goes_unprocessed_beside_what_was_played(page, link, scripted):
    start(page, link)
    until(lambda: rms(latest(scripted)) > 0.1)
    scripted.send(live.Start(), to_pcm16(tone(1000, 0.3)), live.End(False, 1, 1))
    until(lambda: len(sounding(channels(scripted.frames)[1])) and not latest(scripted, 1).any())
    microphone, reference = channels(scripted.frames)
    first, *_, last = sounding(reference)
    assert last - first == pytest.approx(0.3 * RATE, abs=480)
    assert not reference[: first - 480].any()
    played = reference[first + 480 : last - 480]
    assert pitch_hz(played) == 1000
    assert rms(played) == pytest.approx(rms(tone(1000, 1)), rel=0.02)
    # Noise suppression would remove a steady tone, and gain control would move it.
    assert pitch_hz(microphone[sounding(microphone)[0] :]) == pytest.approx(440, abs=20)
    until(lambda: rms(latest(scripted)) == pytest.approx(rms(tone(440, 1)), rel=0.05))


def test_mute_and_push_to_talk_send_silence_and_work_by_keyboard(page, link, scripted):
    def becomes(state, audible):
        expect(page.get_by_role("status")).to_have_text(state)
        until(lambda: latest(scripted).any() == audible)

    start(page, link)
    page.keyboard.press("m")
    becomes("Muted", audible=False)
    page.keyboard.press("Space")
    becomes("Listening", audible=True)
    for key in ("Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    becomes("Hold to talk", audible=False)
    page.keyboard.down("Space")
    becomes("Listening", audible=True)
    page.keyboard.up("Space")
    becomes("Hold to talk", audible=False)
    page.get_by_role("button", name="Hold to talk").hover()
    page.mouse.down()
    becomes("Listening", audible=True)
    page.mouse.move(0, 0)
    page.mouse.up()
    becomes("Hold to talk", audible=False)
    page.get_by_role("button", name="Hang up").click()
    until(lambda: scripted.connection.close_code == 1000)


def test_the_gap_runs_from_the_last_speech_to_the_replys_first_sound(page, link, scripted, microphone):
    write_wav(microphone, RATE, np.tile(np.concatenate([tone(440, 0.15), silence(RATE // 20)]), 25))
    start(page, link)
    until(lambda: len(sounding(channels(scripted.frames)[0])) > 45)
    page.keyboard.press("m")  # the speech ends when the test says, however long the page took to start
    until(lambda: not latest(scripted).any())
    nod, reply = tone(300, 0.1), np.concatenate([silence(RATE // 5), tone(1000, 0.1)])
    scripted.send(to_pcm16(nod), live.EndOfUtterance(), live.Start(), to_pcm16(reply))
    expect(page.locator(".gap")).to_be_visible()
    until(lambda: not latest(scripted, 1).any())
    heard, played = map(sounding, channels(scripted.frames))
    reply_start = played[np.diff(played).argmax() + 1]
    sent_ms = (reply_start - heard[-1] - 240) / RATE * 1000
    # The page adds the latency that the browser reports, and leaves out a syllable that muting cut short.
    assert sent_ms - 20 <= int(page.locator(".gap").inner_text().split()[0]) <= sent_ms + 500


def test_escape_cancels_and_drops_what_is_queued(page, link, scripted):
    start(page, link)
    scripted.send(live.EndOfUtterance(), live.Start(), *[to_pcm16(tone(1000, 10))] * 12)
    until(lambda: latest(scripted, 1).any())
    page.keyboard.press("Escape")
    until(lambda: '{"t":"cancel"}' in scripted.frames)
    scripted.send(live.End(True, 1, 1))
    until(lambda: not latest(scripted, 1).any())  # two minutes were queued, which is more than the patience
    expect(page.get_by_text("interrupted")).to_be_visible()


def test_text_stays_text_and_fits_a_phone_and_phonemes_follow_the_sound(page, link, scripted):
    markup, requests = "<img src=x onerror=alert(1)><b>" + "w" * 200, []
    page.on("request", lambda request: requests.append(request.url))
    start(page, link)
    assert scripted.connection.request.path.endswith("?phonemes=1")
    timeline = live.Phonemes((("h", 0), ("<i>", 100), ("z", 400)))
    scripted.send(live.EndOfUtterance(), live.Heard(markup), '{"t":"new"}', live.Start(), live.Text(markup))
    scripted.send(timeline, to_pcm16(tone(1000, 0.35)))
    expect(page.locator("#phonemes .now")).to_have_text("<i>")
    until(lambda: not latest(scripted, 1).any())
    expect(page.locator("#phonemes .sounded")).to_have_count(2)  # the audio ran dry, so time stood still
    scripted.send(to_pcm16(tone(1000, 0.35)))
    expect(page.locator("#phonemes .now")).to_have_text("z")
    expect(page.locator(".heard")).to_have_text(markup)
    expect(page.locator(".said")).to_have_text(markup)
    assert page.evaluate("[document.documentElement.scrollWidth, turns.scrollWidth <= 320]") == [320, True]
    assert all(url.startswith(link.partition("?")[0]) for url in requests)


def test_a_denied_microphone_says_so_and_takes_no_conversation(page, link, scripted):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    page.goto(link)
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
    assert scripted.connection is None


def test_each_ending_says_what_happened_and_start_tries_again(page, link, scripted):
    endings = {
        "The assistant is busy. Every conversation is in use.": (1013, "every conversation is in use"),
        "The assistant hung up. Silent for 900 s.": (1000, "silent for 900 s"),
        "The assistant has shut down.": (1001, ""),
        "The connection was lost.": None,
    }
    start(page, link)
    for message, close in endings.items():
        if close:
            scripted.connection.close(*close)
        else:
            scripted.connection.socket.shutdown(socket.SHUT_RDWR)
        expect(page.get_by_role("alert")).to_contain_text(message)
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("status")).to_have_text("Listening")
        expect(page.get_by_role("alert")).to_be_hidden()


def test_a_page_whose_server_has_gone_or_changed_its_token_says_so(page, scripted):
    with page_for(scripted.url, "old") as server:
        page.goto(link := server.link("127.0.0.1"))
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    with page_for(scripted.url, "new", port=urlsplit(link).port):
        page.get_by_role("button", name="Start").click()
        expect(page.get_by_role("alert")).to_contain_text("This link has expired")


def test_no_event_breaks_the_call_or_becomes_markup(page, link, scripted):
    start(page, link)
    markup = "<b id=markup>"
    words = st.text("<>&/b\"' é\0", max_size=12) | st.just(markup)
    events = st.one_of(
        st.sampled_from([live.EndOfUtterance(), live.Start(), live.End(True, 0, 0), '{"t":"constructor"}']),
        st.builds(live.Heard, words),
        st.builds(live.Text, words),
        st.builds(live.Phonemes, st.lists(st.tuples(words, st.integers(0, 99)), max_size=3).map(tuple)),
        st.binary(max_size=7),
    )

    @examples(40)
    @given(st.lists(events, max_size=6))
    def send(items):
        scripted.send(*items)

    send()
    scripted.send(live.End(False, 0, 0), live.EndOfUtterance(), live.Heard(markup), live.Start())
    scripted.send(live.Phonemes(((markup, 0),)), to_pcm16(tone(1000, 0.3)))
    expect(page.locator("#phonemes span")).to_have_text([markup])
    expect(page.locator(".heard").last).to_have_text(markup)
    until(lambda: len(sounding(channels(scripted.frames)[1])) > 20)
    expect(page.locator("#markup")).to_have_count(0)
