"""Aligns the speaker's audio with the microphone's, although each has its own rate and clock.

Samples are paired by counting them, because an echo canceller needs a constant delay. The times of the
callbacks are used only to correct the count: at once after a dropout, and gradually when the two clocks drift
apart.
"""

import math

import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import HEARING_RATE, Audio, SampleQueue, silence
from backchat.devices.device import Block

_EPOCH_S = 0.12  # a dozen callbacks, of which one is sure to be on time
_STEP_S = 0.004  # if a stream's start time moves by more than this between epochs, sound was lost
_SLACK_S = 0.002  # a smaller error is left alone, so that jitter never shifts two streams that share a clock
# The reference is paired with what the microphone delivers this long after the speaker was handed it. With
# less, the microphone would have to wait for the reference. The speaker's own buffer still keeps the
# reference well ahead of its echo.
_HANDOVER_S = 0.010


class _StreamClock:
    """Estimates when a stream began, from its sample count. Lost sound makes the estimate jump.

    Callbacks can be late but never early, so the earliest estimate in each epoch is the best.
    """

    def __init__(self, rate: int) -> None:
        self.began_s: float | None = None
        self.dropouts = 0
        self._rate = rate
        self._samples = 0
        self._epoch_from_s: float | None = None
        self._earliest_s = self._earliest_before_s = math.inf

    def tick(self, now_s: float, samples: int) -> None:
        self._samples += samples
        self._earliest_s = min(self._earliest_s, now_s - self._samples / self._rate)
        if self._epoch_from_s is None:
            self._epoch_from_s = now_s
        elif now_s - self._epoch_from_s >= _EPOCH_S:
            began_s = min(self._earliest_s, self._earliest_before_s)
            if self.began_s is not None and began_s - self.began_s > _STEP_S:
                self.dropouts += 1
            self.began_s = began_s
            self._earliest_before_s, self._earliest_s, self._epoch_from_s = self._earliest_s, math.inf, None


class _MostlySilentResampler:
    """Gives the same output as `Resampler`, but does no work while the speaker is silent, as it mostly is."""

    def __init__(self, rate: int, to_rate: int) -> None:
        self._rate, self._to_rate = rate, to_rate
        self._cycle = rate // math.gcd(rate, to_rate)  # skipping whole cycles keeps the filter's phase
        self._resampler = Resampler(rate, to_rate)
        self._quiet = self._skipped = 0

    def process(self, audio: Audio) -> Audio:
        silent = not audio.any()
        if silent and self._quiet > self._rate // 50:  # the filter has rung out
            made = self._skipped * self._to_rate // self._rate
            self._skipped += len(audio)
            return silence(self._skipped * self._to_rate // self._rate - made)
        self._quiet = self._quiet + len(audio) if silent else 0
        owed, self._skipped = self._skipped % self._cycle, 0
        converted = self._resampler.process(np.concatenate([silence(owed), audio]))
        return converted[owed * self._to_rate // self._rate :]


class DuplexAligner:
    """Takes each callback's audio and time; gives blocks at `block_rate`."""

    def __init__(self, in_rate: int, out_rate: int, block_rate: int = HEARING_RATE) -> None:
        self._out_rate = out_rate
        self._in_clock, self._out_clock = _StreamClock(in_rate), _StreamClock(out_rate)
        self._in_resampler = Resampler(in_rate, block_rate)
        self._out_resampler = _MostlySilentResampler(out_rate, block_rate)
        self._captured: list[Audio] = []
        self._handed: list[Audio] = []
        self._mic, self._reference = SampleQueue(), SampleQueue()
        self._skew_s: float | None = None
        self._shift_s = 0.0  # how far the reference should have been delayed so far
        self._shifted = 0  # how far it has been delayed, in the speaker's samples

    @property
    def dropouts(self) -> int:
        return self._in_clock.dropouts + self._out_clock.dropouts

    def captured(self, now_s: float, audio: Audio) -> None:
        self._in_clock.tick(now_s, len(audio))
        self._captured.append(audio)

    def handed(self, now_s: float, audio: Audio) -> None:
        self._out_clock.tick(now_s, len(audio))
        self._handed.append(audio)

    def block(self) -> Block | None:
        """All that can be paired by now."""
        if self._in_clock.began_s is None or self._out_clock.began_s is None:
            return None
        if self._captured:
            self._mic.push(self._in_resampler.process(np.concatenate(self._captured)))
            self._captured.clear()
        if self._handed:
            self._follow(self._out_clock.began_s + _HANDOVER_S - self._in_clock.began_s)
            self._reference.push(self._out_resampler.process(self._shift(np.concatenate(self._handed))))
            self._handed.clear()
        samples = min(len(self._mic), len(self._reference))
        return Block(self._mic.pop(samples), self._reference.pop(samples)) if samples else None

    def _follow(self, skew_s: float) -> None:
        if self._skew_s is None:
            self._shift_s = skew_s
        elif abs(skew_s - self._skew_s) > _STEP_S:
            # Shift by exactly what was lost, to keep the delay the same.
            self._shift_s += skew_s - self._skew_s
        elif abs(error_s := skew_s - self._shift_s) > _SLACK_S:
            # Drift: one sample for each callback.
            self._shift_s += math.copysign(len(self._handed) / self._out_rate, error_s)
        self._skew_s = skew_s

    def _shift(self, audio: Audio) -> Audio:
        samples = max(round(self._shift_s * self._out_rate) - self._shifted, -len(audio))
        self._shifted += samples
        if samples <= 0:
            return audio[-samples:]
        drift = samples < _STEP_S * self._out_rate  # otherwise the speaker really was silent
        return np.concatenate([np.full(samples, audio[0]) if drift else silence(samples), audio])
