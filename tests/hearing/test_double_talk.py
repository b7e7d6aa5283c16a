import numpy as np
import pytest

from backchat.audio.resample import resample
from backchat.audio.room import Room, room_response
from backchat.audio.samples import rms
from backchat.hearing.echo.webrtc import WebRtcCanceller
from tests.speech import say, spoken


def test_a_word_over_the_echo_comes_through_whole_and_the_echo_does_not():
    played = spoken(*["Its roads reached from Britain to Egypt, and its laws still shape our own."] * 3) * 1.6
    played = played[: len(played) // 160 * 160]
    word, at = resample(say("Wait"), 16_000, 20_000), 10 * 16_000
    mic = Room(16_000, -6).process(played) + np.random.default_rng(0).normal(0, 5e-4, len(played))
    mic[at : at + len(word)] += word
    canceller = WebRtcCanceller()
    clean = canceller.process(mic.astype(np.float32), played)[canceller.delay_samples :]
    assert rms(clean[16_000:at]) < rms(mic[16_000:at]) / 30
    assert rms(clean[at : at + len(word)] - word) < rms(word) / 3


def cleaned(played, echo_db, delay_s, words=(), at=0):
    mic = Room(16_000, echo_db, room_response(16_000, delay_s)).process(played)
    mic += np.random.default_rng(0).normal(0, 5e-4, len(played))
    mic[at : at + len(words)] += words
    canceller = WebRtcCanceller()
    return canceller.process(mic, played)[canceller.delay_samples :]


@pytest.mark.parametrize("echo_db", [-200, -6])
@pytest.mark.parametrize("at_ms", [200, 500])
def test_a_talker_is_heard_from_the_start_of_the_very_first_reply(echo_db, at_ms):
    played = spoken("Its roads reached from Britain to Egypt.")[:32_000] * 1.6
    words, at = resample(say("And thirty seconds."), 16_000, 20_000)[:8000] * 1.6, at_ms * 16
    assert rms(cleaned(played, echo_db, 0.04, words, at)[at : at + 3200]) > rms(words[:3200]) / 2


@pytest.mark.parametrize("delay_s", [0.01, 0.12, 0.25])
def test_a_loud_or_late_echo_of_the_very_first_reply_is_no_talker(delay_s):
    played = spoken("Its roads reached from Britain to Egypt.")[:32_000] * 1.6
    assert rms(cleaned(played, 3, delay_s)) < rms(played) / 10


def test_talk_that_cut_one_reply_short_is_not_heard_in_the_echo_of_the_next():
    talk = resample(say("And a grain or two perhaps is good."), 16_000, 20_000) * 1.6
    played = spoken(say("Very well.")[:3200], 4, "Very well.", 0.5) * 1.6
    played = played[: len(played) // 160 * 160]
    assert rms(cleaned(played, -6, 0.04, talk, 3400)[4 * 16_000 :]) < rms(say("Very well.")) / 100
