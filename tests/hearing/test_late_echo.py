"""Finding a late echo, cancelling it, and telling it from a person."""

import numpy as np
import pytest

from backchat.audio.resample import resample
from backchat.audio.room import Room, room_response
from backchat.audio.samples import rms, window_rms
from backchat.hearing.echo import delay
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.echo.delay import DelayFinder
from backchat.hearing.echo.own_voice import own_voice_hops
from backchat.hearing.echo.webrtc import WebRtcCanceller
from backchat.settings.hearing import Aec
from tests.speech import say, spoken

SENTENCE = "Its roads reached from Britain to Egypt."


def whole_hops(*items):
    audio = spoken(*items) * 1.6
    return audio[: len(audio) // 160 * 160]


def echo_of(played, delay_s, echo_db=-6):
    echo = Room(16_000, echo_db, room_response(16_000, delay_s)).process(played)
    return echo + np.random.default_rng(0).normal(0, 5e-4, len(played)).astype(np.float32)


def found(mic, played):
    finder = DelayFinder()
    for hops in zip(mic.reshape(-1, 160), played.reshape(-1, 160), strict=True):
        finder.process(*hops)
    return finder.delay_samples


def left_of(mic, played):
    """The microphone, with the hops that are taken for echo silenced."""
    delays = Cleaner(Aec(), None).lanes(mic, played).echo_delays
    return mic * np.repeat(~own_voice_hops(mic, mic, played, delays), 160)


@pytest.mark.parametrize("delay_s", [0, 0.05, 0.45, 1.5])
def test_the_delay_is_found_from_one_word(delay_s):
    played = whole_hops("Okay.", 2)
    assert found(echo_of(played, delay_s), played) / 16_000 == pytest.approx(delay_s, abs=0.04)


def test_another_voice_that_repeats_the_words_is_no_echo():
    played = whole_hops(SENTENCE, 2)
    repeated = whole_hops(0.5, resample(say(SENTENCE), 16_000, 17_500), 2)[: len(played)]
    assert found(repeated, played) is None


def test_the_finder_rests_while_nothing_has_been_played(monkeypatch):
    monkeypatch.setattr(delay.np.fft, "rfft", lambda *_: pytest.fail("it is working"))
    talk = np.random.default_rng(0).normal(0, 0.1, 16_000).astype(np.float32)
    assert found(talk, talk * 0) is None


@pytest.mark.parametrize(("first_s", "then_s"), [(0.05, 1.2), (1.5, 0.5), (0.7, 0.05)])
def test_the_echo_is_cancelled_again_after_its_delay_has_changed(first_s, then_s):
    played = whole_hops(SENTENCE, "Its laws still shape our own, and so do the words that it left us.", 1.5)
    change = 3 * 16_000
    mic = np.concatenate([echo_of(played, first_s)[:change], echo_of(played, then_s)[change:]])
    clean = Cleaner(Aec(), WebRtcCanceller()).lanes(mic, played).clean
    for settled in (slice(change - 16_000, change), slice(change + 16_000, None)):
        assert rms(clean[settled]) < rms(mic[settled]) / 10


def test_the_echoes_of_two_speakers_are_both_known():
    played = whole_hops(SENTENCE, 2)
    mic = echo_of(played, 0.05) + echo_of(played, 1.1)
    assert window_rms(left_of(mic, played), 160).max() < 0.003


def test_a_moment_of_echo_that_a_device_lets_through_is_known():
    played = whole_hops(SENTENCE, 2)
    mic = echo_of(played, 0.6, -40)
    mic[20_000:25_000] = echo_of(played, 0.6)[20_000:25_000]
    assert window_rms(left_of(mic, played), 160).max() < 0.003


def test_the_same_voice_is_kept_when_it_repeats_a_word_just_after_the_echo():
    played, word = whole_hops("Louder or quieter?", 3), say("Louder.") * 1.6
    mic, at = echo_of(played, 1.0, 0), len(say("Louder or quieter?")) + 17_600
    mic[at : at + len(word)] += word
    left = left_of(mic, played)
    assert rms(left[: at - 4000]) < 0.001
    assert rms(left[at : at + len(word)]) > 0.95 * rms(word)


def test_the_canceller_does_not_speak_the_echo_that_it_expected_once_headphones_are_plugged_in():
    played = whole_hops(SENTENCE, 1, SENTENCE)
    change = len(say(SENTENCE)) + 15_000
    mic = np.concatenate([echo_of(played, 0.05)[:change], echo_of(played, 0.05, -200)[change:]])
    assert rms(Cleaner(Aec(), WebRtcCanceller()).lanes(mic, played).gentle[change:]) < 0.001
