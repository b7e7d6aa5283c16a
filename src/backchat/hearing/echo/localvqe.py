"""LocalVQE: echo, noise and reverberation removed by one network."""

from math import gcd
from pathlib import Path

import pylocalvqe

from backchat.audio.samples import HOP_SAMPLES, Audio, SampleQueue, silence
from backchat.errors import BackchatError


class LocalVqeCanceller:
    """Follows one pair of 16 kHz streams."""

    def __init__(self, weights: Path, threads: int) -> None:
        try:
            self._engine = pylocalvqe.LocalVQE(weights, threads=threads)
        except (pylocalvqe.LocalVQEError, ValueError) as error:
            raise BackchatError(f"LocalVQE cannot load {weights}: {error}") from None
        self.gentle = silence(0)
        self._frame_samples: int = self._engine.hop_length
        self._mic, self._reference, self._clean = SampleQueue(), SampleQueue(), SampleQueue()
        # Its frames are not whole hops, so some input may be waiting for the rest of a frame. This much
        # silence covers the longest such wait.
        self._clean.push(silence(self._frame_samples - gcd(self._frame_samples, HOP_SAMPLES)))
        self.delay_samples: int = len(self._clean) + self._engine.algorithmic_delay

    def reset(self) -> None:
        """Nothing to reset: the network keeps no model of the room, only the last moments of both streams."""

    def process(self, mic: Audio, reference: Audio) -> Audio:
        self._mic.push(mic)
        self._reference.push(reference)
        frame = self._frame_samples
        while len(self._mic) >= frame:
            self._clean.push(self._engine.process(self._mic.pop(frame), self._reference.pop(frame)))
        self.gentle = self._clean.pop(len(mic))  # it has only the one output
        return self.gentle
