"""Where a phrase begins and ends. Silero says roughly where it is, and the level places its edges.

A click or a chime that stands apart from the phrase is left out. A soft word is followed as far under its own
peak as a loud one, and a final "s" is followed above the speech band.
"""

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import Audio, from_db
from backchat.meter.band import Band, sibilant_band
from backchat.meter.threshold import NOISE_MARGIN
from backchat.meter.timeline import Span
from backchat.meter.trace import LevelTrace, crossing_amplitude

# These are in windows of 10 ms.
REACH_BEFORE = 30  # Silero may miss an opening "s" or "h"
REACH_AFTER = 45  # or a closing one, which lasts longer
SILERO_LAG = 8  # it still says speech this long after the last sound
_CLOSURE = 8  # the silence inside a "t" or a "k"; a sound further off is not part of the word
_QUIET = 15  # from these, before or after the sound, the noise is learnt

_OVER_HISS = from_db(4)  # the least margin, for a noise that varies little from one window to the next
_UNDER_PEAK = from_db(-30)  # takes in the weakest consonants, and leaves out breath


class EdgeFinder:
    """Works on the `windows` of a trace that hold one sound and the quiet around it."""

    def __init__(self, trace: LevelTrace, windows: range, listening: Band, faintest: float | None) -> None:
        """`faintest` is the lowest that a threshold may go, or None to keep to the lane's own."""
        self._trace, self._windows, self._faintest = trace, windows, faintest
        self._readings = trace.readings(windows)
        self._band, self._high_band = listening, sibilant_band(trace.rate)
        self._high_levels = trace.levels(windows, self._high_band)
        self._high_floor = float(np.median(_quiet(self._high_levels)))

    def around(self, phrase: range) -> Span | None:
        """The edges of the speech that Silero heard in these windows, or None if it is all too faint."""
        first = max(0, phrase.start - self._windows.start)
        end = phrase.stop - self._windows.start
        level, threshold, floor, _ = self._readings
        if not np.any(level[first:end] > threshold[first:end]):
            return None
        low_threshold, high_threshold = self._thresholds(slice(first, end))
        in_band = level > low_threshold
        active = (level > threshold) | _lasting(in_band | (self._high_levels > high_threshold))
        inside = np.flatnonzero(active[first:end]) + first
        last = max(inside[inside < end - SILERO_LAG], default=inside[0])
        onset = inside[0] - _reach(active[inside[0] :: -1], level[inside[0] :: -1], REACH_BEFORE)
        offset = last + _reach(active[last:], level[last:], REACH_AFTER)

        def edge(window: int) -> tuple[int, float, Band]:
            if in_band[window]:
                crossing = crossing_amplitude(low_threshold[window], floor[window])
                return self._windows[window], crossing, self._band
            crossing = crossing_amplitude(high_threshold[window], self._high_floor)
            return self._windows[window], crossing, self._high_band

        return Span(self._trace.onset_s(*edge(onset)), self._trace.offset_s(*edge(offset)))

    def _thresholds(self, phrase: slice) -> tuple[Audio, Audio]:
        """For the band that detection listens to, and for the one above it."""
        level, threshold, floor, leak = self._readings
        if self._faintest is None:
            return threshold, np.full_like(threshold, np.inf)
        lowest = np.maximum(leak, self._faintest)
        under_peak = level[phrase].max() * _UNDER_PEAK
        own = np.maximum(np.maximum(floor * _margin(_quiet(level)), lowest), under_peak)
        high = max(self._high_floor * _margin(_quiet(self._high_levels)), under_peak)
        return np.minimum(threshold, own), np.maximum(lowest, np.float32(high))


def _quiet(levels: Audio) -> Audio:
    """Either end may hold an "s" or a neighbouring word, so this takes the quieter."""
    return min(levels[:_QUIET], levels[-_QUIET:], key=np.max)


def _margin(noise: Audio) -> float:
    """How far over its median this noise will seldom be: three times as far as its ninth decile."""
    ordered = np.sort(noise)
    spread = float(ordered[9 * len(noise) // 10]) / max(float(ordered[len(noise) // 2]), 1e-9)
    return min(max(spread**3, _OVER_HISS), NOISE_MARGIN)


def _lasting(active: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Without lone windows, which so near the noise are noise."""
    lasting: NDArray[np.bool_] = active & (np.convolve(active, [1, 0, 1], "same") > 0)
    return lasting


def _reach(active: NDArray[np.bool_], levels: Audio, limit: int) -> int:
    """How many windows the sound of the first one goes on. If noise carries it on, to its weakest."""
    sounding = np.flatnonzero(active[: limit + _CLOSURE])
    apart = np.flatnonzero(np.diff(sounding) > _CLOSURE)
    last = int(sounding[apart[0]] if len(apart) else sounding[-1])
    if last < limit:
        return last
    within = sounding[sounding < limit]
    return int(within[levels[within].argmin()])
