"""Delays the reference to meet a late echo, since a canceller looks back only a third of a second."""

from collections import deque
from itertools import islice

import numpy as np

from backchat.audio.echo_measure import MAX_DELAY_SAMPLES
from backchat.audio.samples import HOP_SAMPLES, Audio, silence
from backchat.hearing.echo.delay import DelayFinder

# The reference is kept this far ahead of its echo, since the delay may be found up to 40 ms too long.
_LEAD_HOPS = 6
# A smaller change is ignored, since a steady delay is found at either of two neighbouring lags.
_WOBBLE_HOPS = 3
# A longer delay needs shifting, or the linear filter has too little length left for the reverberation.
_SHORT_DELAY_HOPS = 21
# Replayed to the canceller after a shift, to cover the echo that came before its delay was known.
_REPLAYED_HOPS = 50


class Alignment:
    """Follows one pair of 16 kHz streams, a hop at a time."""

    def __init__(self) -> None:
        self.finder = DelayFinder()
        # The delay changed at the latest hop, so what the canceller has learned is wrong.
        self.has_moved = False
        self._delay_hops: int | None = None
        self._shift_hops = 0
        kept_hops = MAX_DELAY_SAMPLES // HOP_SAMPLES + _REPLAYED_HOPS
        # Both have the latest hop first.
        self._played = deque([silence(HOP_SAMPLES)] * kept_hops, kept_hops)
        self._heard = deque([silence(HOP_SAMPLES)] * _REPLAYED_HOPS, _REPLAYED_HOPS)

    def process(self, mic: Audio, reference: Audio) -> Audio:
        """The hop of the reference whose echo is about to arrive."""
        self._heard.appendleft(mic)
        self._played.appendleft(reference)
        self.finder.process(mic, reference)
        self.has_moved = False
        if self.finder.delay_samples is not None:
            self._follow(self.finder.delay_samples // HOP_SAMPLES)
        return self._played[self._shift_hops]

    def lately(self) -> tuple[Audio, Audio]:
        """The last half second of the microphone and of the reference, as they are aligned now."""
        played = list(islice(self._played, self._shift_hops, self._shift_hops + _REPLAYED_HOPS))
        return np.concatenate(list(self._heard)[::-1]), np.concatenate(played[::-1])

    def _follow(self, delay_hops: int) -> None:
        if self._delay_hops is None:
            self.has_moved = delay_hops > _SHORT_DELAY_HOPS
            self._delay_hops = delay_hops
        else:
            self.has_moved = abs(delay_hops - self._delay_hops) > _WOBBLE_HOPS
        if self.has_moved:
            self._delay_hops = delay_hops
            self._shift_hops = max(0, delay_hops - _LEAD_HOPS)
