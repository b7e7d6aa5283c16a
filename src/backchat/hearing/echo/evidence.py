"""The features from which a network tells a talker from the echo.

In any room, an echo holds only frequencies that were played recently, and at a steady gain. So the linear
filter's output is compared with the reply and with the predicted echo, frequency by frequency. Only ratios
are used, so that the microphone's gain does not matter.
"""

from collections import deque

import numpy as np

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio
from backchat.hearing.echo.linear import PARTITIONS, power
from backchat.system.network import Floats

_WINDOWS = (320, 1024)  # 20 ms shows an onset quickly, and 64 ms separates the harmonics of a low voice
_LOWEST_HZ, _HIGHEST_HZ = 100, 5000
# Each bound is a decaying peak of a spectrum, and keeps this share of itself at each hop. The three are the
# predicted echo, the reply just now, and the reply over a longer time.
_HOLDS = np.array([[0.8], [0.8], [0.96]], np.float32)
_SPREAD = 0.003  # this share of a bound's mean is added to every frequency, for a small speaker's distortion
_MARGINS_NATS = np.array([[[2.3]], [[4.6]], [[6.9]]], np.float32)  # 10, 20 and 30 dB over the usual gain
_GAIN_FALL_NATS = 0.02  # how much the highest gain decays at each hop
_EARLIER_HOPS = 20  # the gain from this long ago is used, since a word that has just begun has not raised it
_UNKNOWN_GAINS = np.full(len(_HOLDS), 3, np.float32)  # the echo may be 13 dB louder than the reply
_QUIET_RISE = 1.01  # the noise floor can rise by this factor at each hop, which is 4 dB a second
_ABOVE_QUIET = 8  # in power; a steady noise stays within 9 dB of its lowest
# Smoothing rates: none, a syllable, a word, a second.
_PACES = np.array([[1], [0.3], [0.05], [0.01]], np.float32)
_MOST_NATS = 12
_SETTLED_HOPS = 300
_TINY = 1e-10


class Comparison:
    """Compares the spectra at one window size."""

    def __init__(self, window_samples: int) -> None:
        self._window = np.hanning(window_samples).astype(np.float32)
        self._bins = slice(*(window_samples * hz // HEARING_RATE for hz in (_LOWEST_HZ, _HIGHEST_HZ)))
        self._bounds = np.zeros((len(_HOLDS), self._bins.stop - self._bins.start), np.float32)
        self._highest_gains = np.full(len(_HOLDS), -_MOST_NATS, np.float32)
        self._earlier_gains: deque[Floats] = deque(maxlen=_EARLIER_HOPS)

    def measures(self, recent: Floats, is_sound: bool, has_echo_come: bool) -> list[Floats]:
        """`recent` has a row each for what is left, the predicted echo and what was played."""
        spectra = power(np.fft.rfft(recent[:, -len(self._window) :] * self._window)[:, self._bins])
        left = spectra[0] + _TINY
        self._bounds = np.maximum(spectra[[1, 2, 2]], self._bounds * _HOLDS)
        totals = self._bounds.sum(axis=1) + _TINY
        bounds = self._bounds + totals[:, None] * (_SPREAD / len(left))
        ratios = np.log(left / bounds)
        # The mean is weighted toward the bound's strongest frequencies, where a talker hardly moves it.
        gains = (ratios * bounds).sum(axis=1) / totals
        self._highest_gains = self._highest_gains - _GAIN_FALL_NATS
        if is_sound:  # otherwise, during a reply's faint start, the room's noise would look like a loud echo
            self._highest_gains = np.maximum(gains, self._highest_gains)
        self._highest_gains = self._highest_gains.clip(-_MOST_NATS, _MOST_NATS)
        shares = left / left.sum()
        unexplained = (ratios > self._highest_gains[:, None] + _MARGINS_NATS) @ shares
        excesses = ratios @ shares
        levels = np.log(np.append(totals, spectra[2].sum() + _TINY) / left.sum())
        if has_echo_come:
            self._earlier_gains.append(self._highest_gains)
        known_gains = self._earlier_gains[0] if has_echo_come else _UNKNOWN_GAINS
        surprises = (ratios > known_gains[:, None] + _MARGINS_NATS) @ shares
        rises = [excesses - gains, self._highest_gains - gains, (excesses - known_gains) / 2]
        return [gains, *rises, known_gains, levels, 5 * unexplained.ravel(), 5 * surprises.ravel()]


class TalkEvidence:
    """Follows one pair of 16 kHz streams, a hop at a time."""

    def __init__(self) -> None:
        self._recent = np.zeros((3, max(_WINDOWS)), np.float32)
        self._comparisons = [Comparison(samples) for samples in _WINDOWS]
        self._memories: Floats = np.zeros((len(_PACES), 1), np.float32)  # widened by the first measures
        self._level = self._quiet = 1.0  # the smoothed power of what is left, and its recent minimum
        self._hops = 0

    def listen(self, left: Audio) -> None:
        """Learn the room's noise. While there can be no echo, this is all the work that a hop needs."""
        self._level = (self._level + float(left @ left)) / 2 + _TINY
        self._quiet = min(self._level, self._quiet * _QUIET_RISE)

    def resume(self) -> None:
        """Called when a reply begins after a silence.

        Keep what is known of the room, and forget the talker.
        """
        self._recent[:] = 0
        self._memories[:-1] = 0

    def features(self, mic: Audio, echo: Audio, reference: Audio) -> Floats:
        """Each measure as it is now, and as it has been over three lengths of time."""
        left = mic - echo
        self.listen(left)
        self._hops = min(self._hops + 1, _SETTLED_HOPS)
        self._recent = np.concatenate([self._recent[:, HOP_SAMPLES:], [left, echo, reference]], axis=1)
        cancelled = (float(mic @ mic) + _TINY) / (float(left @ left) + _TINY)
        overall = np.log(np.array([cancelled, self._level / self._quiet, self._hops], np.float32))
        is_sound = self._level > _ABOVE_QUIET * self._quiet
        has_echo_come = self._hops > PARTITIONS  # long enough for the echo to have arrived, if there is one
        short, long = (each.measures(self._recent, is_sound, has_echo_come) for each in self._comparisons)
        measures = np.concatenate([overall, *short, *long]).clip(-_MOST_NATS, _MOST_NATS)
        self._memories = self._memories + _PACES * (measures - self._memories)
        features: Floats = self._memories.ravel()
        return features
