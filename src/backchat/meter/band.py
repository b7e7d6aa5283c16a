"""The band that detection listens to. It never touches the audio that is drawn or saved."""

from functools import cache

import numpy as np

from backchat.audio.filters import butterworth
from backchat.audio.samples import Audio

WINDOW_S = 0.01
# A window's level is estimated from this many filtered samples, so it costs the same at any rate.
_PROBES = 32


class Band:
    """A Butterworth filter, as whole windows' levels and as the samples around an edge."""

    def __init__(self, rate: int, low_hz: float, high_hz: float | None) -> None:
        self.window = round(rate * WINDOW_S)
        self.memory_windows = int(np.ceil(3 / low_hz / WINDOW_S))  # three cycles ring down by 60 dB
        self._taps = butterworth(rate, low_hz, high_hz, rate // 4)[: self.memory_windows * self.window]
        self._taps -= self._taps.mean()  # cutting it short let some DC through
        # Evenly spaced probes could all land on a tone's zero crossings.
        offsets = np.arange(_PROBES) + np.arange(_PROBES) ** 2 * 0.618 % 1
        probes = (offsets * self.window / _PROBES).astype(np.intp)
        later = np.arange(self.memory_windows + 1)[:, None] * self.window + probes
        lag = later.ravel() - np.arange(self.window)[:, None]
        # What each sample of a window adds to the probes of that window and of the following ones.
        self._weights = np.where((lag >= 0) & (lag < len(self._taps)), self._taps[lag % len(self._taps)], 0)

    def levels(self, audio: Audio) -> Audio:
        """The RMS of each whole window after the first `memory_windows`."""
        shares = audio.reshape(-1, self.window) @ self._weights
        memory = self.memory_windows
        probes = shares[memory:, :_PROBES].copy()
        for back in range(1, memory + 1):
            probes += shares[memory - back : -back, back * _PROBES : (back + 1) * _PROBES]
        levels: Audio = np.sqrt(np.einsum("ij,ij->i", probes, probes) / np.float32(_PROBES))
        return levels

    def filter(self, audio: Audio) -> Audio:
        """The samples after the first `memory_windows`. Nothing rings before its cause."""
        return np.convolve(audio[1:], self._taps, "valid").astype(np.float32, copy=False)


@cache
def band(rate: int, speech_only: bool) -> Band:
    """Telephone speech, which leaves out hum, fans and hiss; or else everything but rumble."""
    if not speech_only:
        return Band(rate, 150, None)
    return Band(rate, 300, 3400 if rate > 7000 else None)


@cache
def sibilant_band(rate: int) -> Band:
    """Where an "s" is strongest, and a room's noise weakest."""
    return Band(rate, min(3000, rate / 4), None)
