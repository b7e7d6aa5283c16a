"""From the microphone to what the detectors hear: echo canceller, high-pass, gate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from backchat.audio.filters import HighPass
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, SampleQueue, from_db, silence, window_rms
from backchat.hearing.echo.alignment import Alignment
from backchat.settings.hearing import Aec


class Canceller(Protocol):
    """Follows one pair of 16 kHz streams."""

    @property
    def delay_samples(self) -> int:
        """How far its output lags its input."""

    def process(self, mic: Audio, reference: Audio) -> Audio:
        """The microphone with the echo of `reference` removed.

        All three are the same whole number of hops.
        """

    def reset(self) -> None:
        """Forget the room, because the echo's delay has changed."""

    @property
    def gentle(self) -> Audio:
        """The same audio as the latest `process` gave, but with less removed, so that no speech is lost."""


@dataclass(frozen=True)
class Lanes:
    """Versions of the same stretch of audio, equally long and aligned."""

    raw: Audio
    clean: Audio  # for the detectors: as little echo and noise as can be had
    gentle: Audio  # for the transcriber, which is hurt more by a missing consonant than by noise
    reference: Audio  # as it was played
    aligned: Audio  # the reference, delayed to come just before its echo
    echo_delays: Sequence[tuple[int, ...]]  # for each hop, the delay in samples of each echo that is sounding

    def hops(self) -> Iterator["Lanes"]:
        lanes = self.raw, self.clean, self.gentle, self.reference, self.aligned
        for index, delays in enumerate(self.echo_delays):
            hop = slice(index * HOP_SAMPLES, (index + 1) * HOP_SAMPLES)
            raw, clean, gentle, reference, aligned = (lane[hop] for lane in lanes)
            yield Lanes(raw, clean, gentle, reference, aligned, [delays])


class Cleaner:
    """Follows one pair of 16 kHz streams. With no canceller, the microphone is taken as already cancelled."""

    def __init__(self, settings: Aec, canceller: Canceller | None) -> None:
        self._canceller = canceller
        # The high-pass comes after the canceller. Before it, it would take a band out of the microphone that
        # the reference still has.
        self._high_passes = [HighPass(settings.hpf_hz, HEARING_RATE) for _ in range(2) if settings.hpf_hz]
        self._gate_rms = from_db(settings.gate_dbfs)
        self._mic, self._reference = SampleQueue(), SampleQueue()
        self._alignment = Alignment()
        # Delays the other lanes to match the canceller's output.
        self._late = [SampleQueue() for _ in range(3)]
        for late in self._late:
            late.push(silence(canceller.delay_samples if canceller else 0))

    @property
    def cancels(self) -> bool:
        return self._canceller is not None

    def start_cancelling(self, canceller: Canceller | None) -> None:
        """Begin to cancel, because a microphone that was thought to be free of echo is not."""
        if not canceller:
            return
        self._canceller = canceller
        canceller.process(*self._alignment.lately())
        for late in self._late:
            late.push(silence(canceller.delay_samples))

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
            return Lanes(mic, mic, mic, reference, reference, ())
        clean, gentle, aligned = mic.copy(), mic.copy(), silence(samples)
        echo_delays = []
        for start in range(0, samples, HOP_SAMPLES):
            hop = slice(start, start + HOP_SAMPLES)
            aligned[hop] = self._align(mic[hop], reference[hop])
            echo_delays.append(self._alignment.finder.sounding_delays)
            if self._canceller:
                clean[hop] = self._canceller.process(mic[hop], aligned[hop])
                gentle[hop] = self._canceller.gentle
        if self._high_passes:
            clean = self._high_passes[0].process(clean)
            gentle = self._high_passes[1].process(gentle)
        is_open = np.repeat(window_rms(clean, HOP_SAMPLES) >= self._gate_rms, HOP_SAMPLES)
        for late, lane in zip(self._late, (mic, reference, aligned), strict=True):
            late.push(lane)
        raw, reference, aligned = (late.pop(samples) for late in self._late)
        return Lanes(raw, clean * is_open, gentle * is_open, reference, aligned, echo_delays)

    def _align(self, mic: Audio, reference: Audio) -> Audio:
        """Align one hop.

        If the delay has changed, reset the canceller and replay the last half second to it.
        """
        aligned = self._alignment.process(mic, reference)
        if self._canceller and self._alignment.has_moved:
            self._canceller.reset()
            heard, played = self._alignment.lately()
            self._canceller.process(heard[:-HOP_SAMPLES], played[:-HOP_SAMPLES])
        return aligned
