import numpy as np

from backchat.audio.resample import resample
from backchat.audio.room import Room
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
