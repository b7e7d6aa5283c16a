"""Feeds the sound card a little at a time, so that what is still queued can be cut."""

import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import Audio, SampleQueue
from backchat.devices.device import Device
from backchat.wire.live import RATE

_FADE_S = 0.01  # the shortest that does not click


class Speaker:
    def __init__(self, card: Device) -> None:
        self.is_plugged_in = True  # if not, sound is dropped, or it would all play when the card is back
        self._card = card
        self._resampler = Resampler(RATE, card.traits.out_rate)
        self._queue = SampleQueue()

    @property
    def is_sounding(self) -> bool:
        return bool(len(self._queue) or self._card.unplayed())

    def play(self, audio: Audio) -> None:
        """At the wire's rate."""
        if self.is_plugged_in:
            self._queue.push(self._resampler.process(audio))
            self.feed()

    def cut(self) -> None:
        fade = self._queue.pop(len(self._queue))[: round(_FADE_S * self._card.traits.out_rate)]
        self._queue.push(fade * np.linspace(1, 0, len(fade), dtype=np.float32))

    def feed(self) -> None:
        if len(self._queue):
            self._card.play(self._queue.pop(self._card.room()))
