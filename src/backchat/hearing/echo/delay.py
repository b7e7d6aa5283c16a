"""Finds how late the echo is, from the coherence of the microphone with what was played.

At the right lag, each frequency of the microphone keeps a steady phase against the same frequency of what was
played. That holds in any room, even one that leaves no peak in a cross-correlation. It does not hold for a
person who says the same words. The sums fade, so that a new delay soon outweighs an old one.
"""

import numpy as np

from backchat.audio.echo_measure import MAX_DELAY_SAMPLES
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio
from backchat.hearing.echo.linear import power

PLAYING_PEAK = 1e-3

_STEP_HOPS = 3
_STEP_SAMPLES = _STEP_HOPS * HOP_SAMPLES
_FRAME_SAMPLES = 2 * _STEP_SAMPLES
_WINDOW = np.hanning(_FRAME_SAMPLES).astype(np.float32)
_LAGS = MAX_DELAY_SAMPLES // _STEP_SAMPLES + 1
# Only this band is compared, since small speakers and telephone lines carry little outside it.
_BINS = slice(*(_FRAME_SAMPLES * hz // HEARING_RATE for hz in (200, 4000)))
_FAINT = 0.01  # the magnitude of a frequency in noise at -65 dBFS; fainter ones count for less
_FADE = 0.94  # applied at each step, so the sums remember about half a second
_LEAST_VARIANCE = 300  # keeps a lag with only a frame or two of evidence from standing out
# Other speech usually scores about 4 at its best lag, and seldom 6. An echo passes 8 within about 200 ms.
_CERTAIN_SCORE = 8
_RIVAL_SHARE = 0.6  # the known delay is kept while it scores this share of the best one
_SAME_ECHO_STEPS = 10  # a weaker lag within 300 ms of a stronger one is its reverberation


class DelayFinder:
    """Follows one pair of 16 kHz streams, a hop at a time. It does no work while there can be no echo."""

    def __init__(self) -> None:
        self.delay_samples: int | None = None  # the main echo's delay when it was last heard, to within 30 ms
        self.sounding_delays: tuple[int, ...] = ()  # in samples: one for each speaker that is heard now
        self._frames = np.zeros((2, _FRAME_SAMPLES), np.float32)
        shape = _LAGS, _BINS.stop - _BINS.start
        self._played = np.zeros(shape, np.complex64)  # the latest frame first
        self._sums = np.zeros(shape, np.complex64)
        self._chance = np.zeros(shape, np.float32)  # the power of each sum if the streams were unrelated
        self._hops = 0
        self._hops_left = 0  # until the last sound that was played can no longer come back

    def process(self, mic: Audio, reference: Audio) -> None:
        if np.abs(reference).max() > PLAYING_PEAK:
            if not self._hops_left:  # the last reply's evidence must not outweigh this one's
                self._sums[:] = self._chance[:] = 0
            self._hops_left = (MAX_DELAY_SAMPLES + _FRAME_SAMPLES) // HOP_SAMPLES
        if not self._hops_left:
            self.sounding_delays = ()
            return
        self._hops_left -= 1
        self._hops += 1
        self._frames = np.concatenate([self._frames[:, HOP_SAMPLES:], [mic, reference]], axis=1)
        if self._hops % _STEP_HOPS == 0:
            self._compare()
            self._choose()

    def _compare(self) -> None:
        spectra = np.fft.rfft(self._frames * _WINDOW)[:, _BINS]
        heard, played = (spectra / (np.abs(spectra) + _FAINT)).astype(np.complex64)
        self._played[1:] = self._played[:-1]
        self._played[0] = played.conj()
        products = self._played * heard
        self._sums = _FADE * self._sums + products
        self._chance = _FADE**2 * self._chance + power(products)

    def _choose(self) -> None:
        excess = (power(self._sums) - self._chance).sum(axis=1)
        scores = excess / np.sqrt((self._chance**2).sum(axis=1) + _LEAST_VARIANCE)
        lags: list[int] = []
        for lag in sorted(np.flatnonzero(scores > _CERTAIN_SCORE).tolist(), key=lambda lag: -scores[lag]):
            if all(abs(lag - stronger) > _SAME_ECHO_STEPS for stronger in lags):
                lags.append(lag)
        self.sounding_delays = tuple(lag * _STEP_SAMPLES for lag in lags)
        known = self.delay_samples
        if lags and (known is None or scores[known // _STEP_SAMPLES] < _RIVAL_SHARE * scores[lags[0]]):
            self.delay_samples = self.sounding_delays[0]
