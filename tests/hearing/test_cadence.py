"""The fade and the glide of tones whose shapes are known."""

import numpy as np
import pytest

from backchat.audio.samples import HEARING_RATE, silence
from backchat.hearing.cadence import cadence_of

SECONDS = np.arange(HEARING_RATE) / HEARING_RATE


def hum(pitch_hz, level_db=0.0):
    phase = 2 * np.pi * np.cumsum(np.broadcast_to(pitch_hz, SECONDS.shape)) / HEARING_RATE
    tone = 0.1 * 10 ** (level_db / 20) * (np.sin(phase) + np.sin(2 * phase) / 2)
    return np.concatenate([tone, silence(640)]).astype(np.float32)


@pytest.mark.parametrize("pitch_hz", [90, 200, 350])
def test_a_level_voice_that_stops_short_has_no_fade_and_no_glide(pitch_hz):
    assert cadence_of(hum(pitch_hz)) == pytest.approx((0, 0), abs=0.5)


def test_the_fade_is_the_time_from_12_to_30_db_down():
    fade_ms, _ = cadence_of(hum(200, np.interp(SECONDS, [0.6, 1], [0, -40])))
    assert fade_ms == pytest.approx(180, abs=15)


@pytest.mark.parametrize("semitones", [-4, 4])
def test_a_fall_and_a_rise_are_both_a_glide(semitones):
    _, glide = cadence_of(hum(200 * 2 ** (np.interp(SECONDS, [0.9, 0.94], [0, semitones]) / 12)))
    assert glide == pytest.approx(4, abs=0.7)


@pytest.mark.parametrize("audio", [silence(0), silence(8000), np.ones(100, np.float32)])
def test_silence_and_a_click_have_neither(audio):
    assert cadence_of(audio) == (0, 0)
