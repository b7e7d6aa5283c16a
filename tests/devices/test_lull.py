"""When the sound driver may send its blocks in batches, on a clock that the test moves."""

from itertools import cycle, islice
from types import SimpleNamespace

import numpy as np
import pytest

from backchat.devices.soundcard import driver

RATE = 48000


@pytest.mark.parametrize("sizes", [[480], [434, 45, 1], [4800]])
def test_a_hiss_is_a_lull_until_a_sound_comes_however_it_is_split(monkeypatch, sizes):
    heard_samples = 0
    monkeypatch.setattr(driver, "time", SimpleNamespace(perf_counter=lambda: heard_samples / RATE))
    lull, chance = driver._Lull(), np.random.default_rng(0)
    for size in islice(cycle(sizes), 8 * RATE * len(sizes) // sum(sizes)):
        lull.hear(chance.normal(0, 0.001, size).astype(np.float32).tobytes())
        heard_samples += size
    assert lull.has_lasted
    lull.hear(chance.normal(0, 0.004, sizes[0]).astype(np.float32).tobytes())
    assert not lull.has_lasted
