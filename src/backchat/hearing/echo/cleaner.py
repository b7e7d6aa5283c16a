"""From the microphone to what the detectors hear: echo canceller, high-pass, gate."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from backchat.audio.filters import HighPass
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, SampleQueue, from_db, silence, window_rms
from backchat.settings.hearing import Aec


class Canceller(Protocol):
    """Follows one pair of 16 kHz streams."""

    @property
    def delay_samples(self) -> int:
        """How far its output lags its input."""

    def process(self, mic: Audio, reference: Audio) -> Audio:
        """The microphone less the echo of `reference`. All three are the same whole number of hops."""

    @property
    def gentle(self) -> Audio:
        """The same stretch as the latest `process` gave, with no more taken from it than is safe."""


@dataclass(frozen=True)
class Lanes:
    """Equally long and aligned."""

    raw: Audio
    clean: Audio  # for the detectors: as little echo and noise as can be had
    gentle: Audio  # for the transcriber, which minds a missing consonant more than a noise
    reference: Audio


class Cleaner:
    """Follows one pair of 16 kHz streams. With no canceller, the microphone is taken as already cancelled."""

    def __init__(self, settings: Aec, canceller: Canceller | None) -> None:
        self._canceller = canceller
        # After the canceller: before it, the microphone would lack a band that the reference still has.
        self._high_passes = [HighPass(settings.hpf_hz, HEARING_RATE) for _ in range(2) if settings.hpf_hz]
        self._gate_rms = from_db(settings.gate_dbfs)
        self._mic, self._reference = SampleQueue(), SampleQueue()
        self._late_mic, self._late_reference = SampleQueue(), SampleQueue()
        for late in (self._late_mic, self._late_reference):
            late.push(silence(canceller.delay_samples if canceller else 0))

    def process(self, mic: Audio, reference: Audio) -> tuple[Audio, Audio, Audio]:
        """The raw, clean and reference `lanes`."""
        lanes = self.lanes(mic, reference)
        return lanes.raw, lanes.clean, lanes.reference

    def lanes(self, mic: Audio, reference: Audio) -> Lanes:
        """Equally long blocks of any size in; whole hops out."""
        self._mic.push(mic)
        self._reference.push(reference)
        samples = len(self._mic) // HOP_SAMPLES * HOP_SAMPLES
        mic, reference = self._mic.pop(samples), self._reference.pop(samples)
        if not samples:
            return Lanes(mic, mic, mic, reference)
        clean = gentle = mic
        if self._canceller:
            clean = self._canceller.process(mic, reference)
            gentle = self._canceller.gentle
        if self._high_passes:
            clean = self._high_passes[0].process(clean)
            gentle = self._high_passes[1].process(gentle)
        is_open = np.repeat(window_rms(clean, HOP_SAMPLES) >= self._gate_rms, HOP_SAMPLES)
        self._late_mic.push(mic)
        self._late_reference.push(reference)
        return Lanes(
            self._late_mic.pop(samples), clean * is_open, gentle * is_open, self._late_reference.pop(samples)
        )
