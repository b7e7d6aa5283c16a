import numpy as np
import pytest

from backchat.audio.room import Room, room_response
from backchat.audio.samples import rms, silence, to_db


def noise(samples):
    return np.random.default_rng(3).normal(0, 0.05, samples).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 22050, 48000])
def test_the_echo_has_the_asked_level_and_comes_late(rate):
    played = noise(2 * rate)
    echo = Room(rate, -6).process(played)
    assert to_db(rms(echo[rate:]) / rms(played)) == pytest.approx(-6, abs=0.3)
    assert np.flatnonzero(abs(echo) > 1e-5)[0] == round(0.04 * rate)


def test_any_blocks_give_the_plain_convolution():
    played = np.concatenate([noise(3000), silence(9000), noise(500), silence(100)])
    room = Room(16000, 0, saturate=False)
    blocks = np.split(played, [1, 161, 161, 3000, 3100, 12000, 12500])
    echo = np.concatenate([room.process(block) for block in blocks])
    assert echo == pytest.approx(np.convolve(played, room_response(16000))[: len(played)], abs=1e-5)
