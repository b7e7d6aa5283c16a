"""Puts a device's samples on the machine's monotonic clock.

A buffer can arrive late but never early, so the earliest arrivals show where the stream really lies.
Following their minimum rejects scheduling jitter and tracks the drift of the device's crystal.
"""

import math
from collections import deque

import numpy as np

from backchat.audio.samples import Audio, SampleQueue, silence

# A bucket spans this much both of audio and of time, so a backlog that arrives in a burst cannot fill one.
_BUCKET_S = 0.5
_BUCKETS = 3
UNSURE_S = (_BUCKETS + 1) * _BUCKET_S + 0.25  # how long lost audio can go unnoticed
_SLIP_S = 0.0002  # a smaller error is left alone
_STEP_S = 0.004  # drift never makes this much in one bucket
_DRIFT_AFTER_S = 30


class Clock:
    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._samples = 0
        self._minima: deque[float] = deque(maxlen=_BUCKETS)
        self._bucket: tuple[float, int] | None = None
        self._least_s = math.inf
        self._anchor: tuple[int, float] | None = None

    @property
    def origin_s(self) -> float | None:
        """The moment of the first sample, as things stand now. None until that is known."""
        return min(self._minima, default=None)

    @property
    def settled(self) -> bool:
        return len(self._minima) >= 2

    @property
    def drift_ppm(self) -> float | None:
        """How fast the device runs against the machine."""
        if not self._anchor or self.origin_s is None:
            return None
        elapsed_s = (self._samples - self._anchor[0]) / self._rate
        return (
            round((self._anchor[1] - self.origin_s) / elapsed_s * 1e6, 1)
            if elapsed_s > _DRIFT_AFTER_S
            else None
        )

    def observe(self, arrival_s: float, samples: int) -> None:
        self._samples += samples
        self._least_s = min(self._least_s, arrival_s - self._samples / self._rate)
        began_s, began_samples = self._bucket = self._bucket or (arrival_s, self._samples)
        if min(arrival_s - began_s, (self._samples - began_samples) / self._rate) < _BUCKET_S:
            return
        before_s = self.origin_s
        self._minima.append(self._least_s)
        self._bucket, self._least_s = None, math.inf
        now_s = min(self._minima)
        if not self._anchor or before_s is None or abs(now_s - before_s) > _STEP_S:
            self._anchor = self._samples, now_s


class Aligner:
    """Turns one lane's buffers into a stream whose sample `n` was taken at `origin_s + n / rate`."""

    def __init__(self, rate: int, origin_s: float) -> None:
        self.ready = SampleQueue()
        self.written = 0
        self._rate, self._origin_s = rate, origin_s
        self.restart()

    def restart(self) -> None:
        """What follows comes from a newly opened device."""
        self.clock = Clock(self._rate)
        self._waiting: list[Audio] = []
        self._placed = 0
        self._fresh = True

    def add(self, arrival_s: float, audio: Audio) -> None:
        self.clock.observe(arrival_s, len(audio))
        self._waiting.append(audio)

    def place(self) -> int:
        """Move what has arrived to `ready`. Returns how many samples the stream jumped by, if it did."""
        device_origin_s = self.clock.origin_s
        if device_origin_s is None or not self._waiting:
            return 0
        audio = np.concatenate(self._waiting)
        self._waiting = []
        error = round((device_origin_s - self._origin_s) * self._rate) + self._placed - self.written
        self._placed += len(audio)
        jumped = abs(error) > _STEP_S * self._rate
        if abs(error) <= _SLIP_S * self._rate and not self._fresh:
            error = 0
        self._fresh = False
        if error > 0:  # holding the sample makes no click
            audio = np.concatenate([silence(error) if jumped else np.full(error, audio[0]), audio])
        self._write(audio[max(0, -error) :])
        return error if jumped else 0

    def fill_to(self, moment_s: float) -> int:
        """Stand in with silence for a device that has stopped. Returns how many samples that took."""
        samples = max(0, round((moment_s - self._origin_s) * self._rate) - self.written)
        self._write(silence(samples))
        return samples

    def _write(self, audio: Audio) -> None:
        self.ready.push(audio)
        self.written += len(audio)
