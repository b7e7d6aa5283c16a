"""Devices that drift, jitter and lose audio, in simulated time."""

import numpy as np
import pytest

from backchat.meter.live.clock import Aligner

RATE, BATCH = 8000, 800


def record(seconds, ppm=0.0, start_s=0.0, lost_at_s=None):
    """Each sample's value is the moment at which it was taken. Returns the aligner and its jumps."""
    random, aligner = np.random.default_rng(0), Aligner(RATE, 0.0)
    jumps, arrival_s, errors_s = [], 0.0, []
    for first in range(0, seconds * RATE, BATCH):
        moments_s = start_s + (first + np.arange(BATCH)) / (RATE * (1 + ppm / 1e6))
        if lost_at_s and lost_at_s <= moments_s[0] < lost_at_s + 0.2:
            continue
        late_s = random.exponential(0.004) + 0.3 * (random.random() < 0.01)
        arrival_s = max(arrival_s, moments_s[-1] + late_s)
        aligner.add(arrival_s, moments_s.astype(np.float32))
        if (jump := aligner.place()) and moments_s[0] > start_s + 2:
            jumps.append(jump / RATE)
        if len(placed := aligner.ready.pop(10 * RATE)):
            errors_s.append(placed[-1] - aligner.written / RATE)
    return aligner, jumps, np.abs(errors_s)


@pytest.mark.parametrize("ppm", [-200, 0, 150])
def test_offset_and_drift_are_tracked_through_jitter(ppm):
    aligner, jumps, errors_s = record(600, ppm, start_s=0.37)
    assert errors_s[20:].max() < 0.003  # left alone, 200 ppm would come to 120 ms
    assert aligner.clock.drift_ppm == pytest.approx(ppm, abs=10)
    assert not jumps


def test_lost_audio_is_noticed_and_made_up_for():
    _, jumps, errors_s = record(20, lost_at_s=10.05)
    assert jumps == pytest.approx([0.2], abs=0.003)
    assert errors_s[-50:].max() < 0.003
