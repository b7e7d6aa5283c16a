"""The part of the echo that a linear filter can predict."""

import numpy as np

from backchat.audio.samples import HOP_SAMPLES, Audio, silence

# Each is one hop long; together they cover a device's delay and a living room's reverberation.
PARTITIONS = 36
_BINS = HOP_SAMPLES + 1
_FIRST_UNCERTAINTY = 0.12 * 0.9 ** np.arange(PARTITIONS)[:, None]  # a later echo is a fainter one
_DRIFT = 2e-3  # how much of the room is expected to change in a hop
# Constraining every partition at each hop converges no faster, and costs twice as much.
_CONSTRAINED_PER_HOP = 4


class LinearEcho:
    """A Kalman filter for each frequency and delay, so it learns fast and double talk does not upset it."""

    def __init__(self) -> None:
        shape = PARTITIONS, _BINS
        self._played = np.zeros(shape, np.complex64)
        self._played_power = np.zeros(shape, np.float32)
        self._room = np.zeros(shape, np.complex64)
        self._uncertainty = np.full(shape, _FIRST_UNCERTAINTY, np.float32)
        self._noise_power = np.zeros(_BINS, np.float32)
        self._last = silence(HOP_SAMPLES)
        self._next = 0

    def echo(self, mic: Audio, reference: Audio) -> Audio:
        """The echo in one hop of the microphone."""
        self._played[1:], self._played_power[1:] = self._played[:-1], self._played_power[:-1]
        self._played[0] = np.fft.rfft(np.concatenate([self._last, reference]))
        self._played_power[0], self._last = power(self._played[0]), reference
        echo = np.fft.irfft((self._room * self._played).sum(axis=0))[HOP_SAMPLES:].astype(np.float32)
        error = np.fft.rfft(np.concatenate([silence(HOP_SAMPLES), mic - echo]))
        self._noise_power[:] = (self._noise_power + power(error)) / 2
        doubt = self._uncertainty * self._played_power
        inverse = 1 / (doubt.sum(axis=0) + 2 * self._noise_power + 1e-9)
        self._room += self._uncertainty * self._played.conj() * (error * inverse)
        self._uncertainty *= 1 - _DRIFT - 0.25 * doubt * inverse
        self._uncertainty += _DRIFT * (power(self._room) + 1e-3)
        some = slice(self._next, self._next + _CONSTRAINED_PER_HOP)
        self._room[some] = np.fft.rfft(np.fft.irfft(self._room[some])[:, :HOP_SAMPLES], 2 * HOP_SAMPLES)
        self._next = some.stop % PARTITIONS
        return echo


def power(spectrum: np.ndarray) -> Audio:
    squared: Audio = spectrum.real**2 + spectrum.imag**2
    return squared
