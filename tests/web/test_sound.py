"""The page's audio in real browsers, against a scripted assistant."""

import numpy as np
import pytest
from selenium.webdriver import Keys

from backchat.audio.files import write_wav
from backchat.audio.samples import from_pcm16, rms, silence, to_pcm16, window_rms
from backchat.wire.live import RATE
from tests.pulse import PulseServer
from tests.web.support import event, tone, until
from tests.web.tab import BROWSERS, open_tab

pytestmark = pytest.mark.slow

EOU, START = event("eou"), event("start")


def channels(frames):
    """The microphone and the reference in what a page sent."""
    audio = from_pcm16(b"".join(frame for frame in frames if isinstance(frame, bytes)))
    return np.reshape(audio, (-1, 2)).T


def pitch_hz(audio):
    return np.abs(np.fft.rfft(audio, RATE)).argmax()


def sounding(audio):
    """The samples at which each audible 10 ms starts."""
    return np.flatnonzero(window_rms(audio, 240) > 0.01) * 240


def latest(scripted, channel=0):
    """The last tenth of a second of one channel, from frames that are sent after this call."""
    count = len(scripted.frames)
    until(lambda: len(scripted.frames) >= count + 5)
    return channels(scripted.frames[-5:])[channel]


@pytest.fixture
def hum(room, tmp_path):
    """Plays a sound into the microphone, over and over until the test ends."""
    players = []

    def play(sound):
        write_wav(tmp_path / "hum.wav", RATE, np.resize(sound, 300 * RATE))
        players.append(room.play(tmp_path / "hum.wav"))

    yield play
    for player in players:
        player.kill()


@pytest.fixture
def syllables(hum):
    hum(np.concatenate([tone(440, 0.15), silence(RATE // 20)]))


def test_the_microphone_goes_unprocessed_beside_what_was_played(tab, link, scripted, hum):
    hum(tone(440, 1))
    tab.start(link)
    until(lambda: rms(latest(scripted)) > 0.1)
    scripted.send(START, to_pcm16(tone(1000, 0.3)), event("end"))
    until(lambda: len(sounding(channels(scripted.frames)[1])) and not latest(scripted, 1).any())
    _, reference = channels(scripted.frames)
    first, *_, last = sounding(reference)
    assert last - first == pytest.approx(0.3 * RATE, abs=480)
    assert not reference[: first - 480].any()
    played = reference[first + 480 : last - 480]
    assert pitch_hz(played) == 1000
    assert rms(played) == pytest.approx(rms(tone(1000, 1)), rel=0.02)
    # Noise suppression would remove a steady tone, and gain control would move it.
    until(lambda: pitch_hz(latest(scripted)) == pytest.approx(440, abs=5))
    until(lambda: rms(latest(scripted)) == pytest.approx(rms(tone(440, 1)), rel=0.05))


def test_mute_and_push_to_talk_send_silence_and_work_by_keyboard(tab, link, scripted, hum):
    def becomes(state, audible):
        tab.shows("#state", state)
        until(lambda: latest(scripted).any() == audible)

    hum(tone(440, 1))
    tab.open(link)
    until(lambda: tab.run("return document.activeElement.id") == "talk")
    tab.press(Keys.ENTER)
    becomes("Listening", audible=True)
    tab.press("m")
    becomes("Muted", audible=False)
    tab.press(Keys.SPACE)
    becomes("Listening", audible=True)
    tab.press(Keys.TAB, Keys.TAB, Keys.RIGHT)
    becomes("Hold to talk", audible=False)
    tab.run("document.getElementById('hang-up').focus()")  # Space must not press it
    tab.act().key_down(Keys.SPACE).perform()
    becomes("Listening", audible=True)
    assert scripted.verbs == ["hold"]
    tab.act().key_up(Keys.SPACE).perform()
    becomes("Hold to talk", audible=False)
    tab.act().click_and_hold(tab.find("#talk")).perform()
    becomes("Listening", audible=True)
    tab.act().move_to_element(tab.find("h1")).release().perform()
    becomes("Hold to talk", audible=False)
    tab.act().key_down(Keys.ENTER).perform()  # the click left the focus on the round button
    becomes("Listening", audible=True)
    tab.act().key_up(Keys.ENTER).perform()
    becomes("Hold to talk", audible=False)
    assert scripted.verbs == ["hold", "release"] * 3
    after_release = scripted.frames[scripted.frames.index('{"t":"release"}') :][:2]
    assert not channels(after_release)[0][240:].any()  # no word came after it
    tab.run("document.getElementById('hang-up').focus()")
    tab.press(Keys.ENTER)
    until(lambda: scripted.connection.close_code == 1000)


def speak_and_stop(tab, scripted):
    """The speech ends when the test says, however long the page took to start."""
    first = len(scripted.frames)
    until(lambda: len(sounding(channels(scripted.frames[first:])[0])) > 45)
    tab.press("m")
    until(lambda: not latest(scripted).any())


def test_the_gap_runs_from_the_last_speech_to_the_replys_first_sound(tab, link, scripted, syllables):
    tab.start(link)
    speak_and_stop(tab, scripted)
    nod, reply = tone(300, 0.1), np.concatenate([silence(RATE // 5), tone(1000, 0.1)])
    scripted.send(to_pcm16(nod), EOU, START, to_pcm16(reply))
    (gap,) = until(lambda: tab.texts(".gap"))
    until(lambda: not latest(scripted, 1).any())
    heard, played = map(sounding, channels(scripted.frames))
    reply_start = played[np.diff(played).argmax() + 1]
    sent_ms = (reply_start - heard[-1] - 240) / RATE * 1000
    # The page adds the latency that the browser reports, and leaves out a syllable that muting cut short.
    assert sent_ms - 20 <= int(gap.split()[0]) <= sent_ms + 500


def test_joined_halves_are_one_bubble_with_one_gap(tab, link, scripted, syllables):
    tab.start(link)
    speak_and_stop(tab, scripted)
    scripted.send(EOU, event("heard", s="What is"), START, event("txt", s="Is?"), to_pcm16(tone(1000, 0.1)))
    tab.shows("#median", "median gap")
    scripted.send(event("end", cancelled=True, withdrawn=True))
    tab.shows(".gap, .said, .cut")
    assert not any(tab.texts("#median"))
    tab.press("m")
    speak_and_stop(tab, scripted)
    scripted.send(
        EOU, event("heard", s="What is love?"), START, event("txt", s="Hm."), to_pcm16(tone(1000, 0.1))
    )
    (gap,) = until(lambda: tab.texts(".gap"))
    assert tab.texts(".heard, .said, .cut, #median") == ["What is love?", "Hm.", f"median gap {gap}"]
    scripted.send(event("end", forgotten=True, failed=True))  # an apology is no answer
    tab.shows(".gap")
    assert not any(tab.texts("#median"))


def test_escape_cancels_and_drops_what_is_queued(tab, link, scripted):
    tab.start(link)
    scripted.send(EOU, START, *[to_pcm16(tone(1000, 10))] * 12)
    until(lambda: latest(scripted, 1).any())
    tab.press(Keys.ESCAPE)
    until(lambda: scripted.verbs == ["cancel"])
    scripted.send(event("end", cancelled=True))
    until(lambda: not latest(scripted, 1).any())  # two minutes were queued, which is more than the patience
    tab.shows(".cut", "interrupted")


def test_phonemes_follow_the_sound(tab, link, scripted):
    tab.start(link)
    assert scripted.connection.request.path.startswith("/api/live?phonemes=1&")
    timeline = event("phonemes", items=[("h", 0), ("<i>", 100), ("z", 400)])
    scripted.send(EOU, START, timeline, to_pcm16(tone(1000, 0.35)))
    until(lambda: latest(scripted, 1).any() or tab.texts("#phonemes .now"))
    until(lambda: not latest(scripted, 1).any())
    assert tab.texts("#phonemes .now") in (["h"], ["<i>"])  # the audio ran dry, so time stood still
    scripted.send(to_pcm16(tone(1000, 0.6)))
    tab.shows("#phonemes .now", "z")


def test_a_denied_or_busy_microphone_says_so_and_takes_no_conversation(tab, link, scripted):
    tab.open(link, microphone="denied")
    tab.click("#talk")
    tab.shows("#problem", "The microphone is blocked")
    # A sound server shares its microphone, so the errors of a system that does not are scripted.
    for name in ("NotReadableError", "AbortError"):
        tab.open(link)
        tab.run(f"navigator.mediaDevices.getUserMedia = () => Promise.reject(new DOMException('', '{name}'))")
        tab.click("#talk")
        tab.shows("#problem", "The microphone cannot be opened. Another program")
    assert scripted.connection is None


def test_the_wait_for_permission_says_so(tab, link):
    tab.open(link, microphone="prompt")
    if tab.driver.name != "firefox":  # without a window, Chromium refuses at once
        tab.run("navigator.mediaDevices.getUserMedia = () => new Promise(() => {})")
    tab.click("#talk")
    tab.shows("#state", "Allow the microphone")
    tab.click("#hang-up")
    tab.shows("#state", "Not connected")


@pytest.mark.parametrize("name", BROWSERS)
def test_a_missing_and_an_unplugged_microphone_say_so(name, link):
    def starts():
        if tab.texts("#state") == ["Not connected"]:  # the browser has yet to see the new devices
            tab.click("#talk")
        return tab.texts("#state") == ["Listening"]

    with PulseServer() as pulse, open_tab(name, pulse.env) as tab:
        tab.open(link)
        tab.click("#talk")
        tab.shows("#problem", "There is no microphone")
        pulse.add_speaker()
        microphone = pulse.add_microphone()
        until(starts)
        pulse.unload(microphone)
        tab.shows("#problem", "The microphone was disconnected")
