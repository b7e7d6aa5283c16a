"""The latest stretch of a lane, in 10 ms windows, and the sample at which a sound in it begins or ends."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import Audio, silence
from backchat.meter.band import Band, band


class Readings(NamedTuple):
    """Each is an RMS for every window, in the band that detection listens to."""

    level: Audio
    threshold: Audio
    floor: Audio  # the lane's own noise
    leak: Audio  # as loud as the other lane's voice, or the background, may be in this one


class LevelTrace:
    """Windows are numbered from the lane's start. Outside what is kept, the lane reads as silent."""

    def __init__(self, rate: int, start_s: float) -> None:
        self.rate = rate
        self.window_samples = band(rate, speech_only=True).window
        self.end = 0  # the first window that has no readings yet
        self._start_s = start_s
        self._first = 0
        self._audio = silence(0)
        self._readings = np.zeros((len(Readings._fields), 0), np.float32)

    def add_audio(self, audio: Audio) -> range:
        """Returns the whole windows that now lack readings."""
        self._audio = np.concatenate([self._audio, audio])
        return range(self.end, self._first + len(self._audio) // self.window_samples)

    def add_readings(self, readings: Readings) -> None:
        self._readings = np.concatenate([self._readings, readings], axis=1, dtype=np.float32)
        self.end += len(readings.level)

    def forget_before(self, window: int) -> None:
        dropped = max(0, window - self._first)
        self._audio = self._audio[dropped * self.window_samples :]
        self._readings = self._readings[:, dropped:]
        self._first += dropped

    def audio(self, first: int, end: int) -> Audio:
        start, stop = ((window - self._first) * self.window_samples for window in (first, end))
        kept = self._audio[max(0, start) : max(0, stop)]
        if len(kept) == stop - start:
            return kept
        before = silence(min(max(0, -start), stop - start))
        return np.concatenate([before, kept, silence(stop - start - len(before) - len(kept))])

    def readings(self, windows: range) -> Readings:
        return Readings(*self._readings[:, windows.start - self._first : windows.stop - self._first])

    def levels(self, windows: range, listening: Band) -> Audio:
        return listening.levels(self.audio(windows.start - listening.memory_windows, windows.stop))

    def onset_s(self, window: int, crossing: float, listening: Band) -> float:
        """When a sound that first fills this window reaches the amplitude `crossing`."""
        filtered = listening.filter(self.audio(window - 1 - listening.memory_windows, window + 1))
        return self.seconds(window - 1, _first_over(filtered, crossing))

    def offset_s(self, window: int, crossing: float, listening: Band) -> float:
        """The same for a sound's end. The filter rings after a sound, so it is run backwards in time."""
        audio = self.audio(window - listening.memory_windows, window + 2 + listening.memory_windows)
        return self.seconds(window + 2, -_first_over(listening.filter(audio[::-1]), crossing))

    def seconds(self, window: int, samples: int = 0) -> float:
        return self._start_s + max(0, window * self.window_samples + samples) / self.rate

    def moments_s(self, windows: range) -> NDArray[np.float64]:
        return self.seconds(windows.start) + np.arange(len(windows)) * (self.window_samples / self.rate)

    def window_at(self, moment_s: float) -> int:
        return int((moment_s - self._start_s) * self.rate / self.window_samples)


def crossing_amplitude(threshold: float, floor: float) -> float:
    """The peak of a tone whose RMS is the threshold, unless the noise alone would reach that."""
    noise_peak = 5.5 * floor
    return float(max(math.sqrt(2) * threshold, min(noise_peak, 2.5 * threshold)))


def _first_over(audio: Audio, crossing: float) -> int:
    size = np.abs(audio)
    return int(np.argmax(size >= min(crossing, 0.7 * float(size.max()))))
