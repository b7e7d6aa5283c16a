"""Gives back the speech that AEC3 takes away while both sides talk.

AEC3 mutes whatever it is unsure of, which is most of the first word of an interruption. A plain linear
filter leaves that word whole, with a little echo. So its output is used while, and only while, it holds a
sound that the echo cannot explain.
"""

from collections import deque
from enum import Enum, auto

import numpy as np

from backchat.audio.percentile import Percentile
from backchat.audio.samples import HOP_SAMPLES, Audio, silence

_PARTITIONS = 36  # of one hop: a device's delay and a living room's reverberation
_BINS = HOP_SAMPLES + 1
_FIRST_UNCERTAINTY = 0.12 * 0.9 ** np.arange(_PARTITIONS)[:, None]  # a later echo is a fainter one
_DRIFT = 2e-3  # how much of the room is expected to change in a hop
_CONSTRAINED_PER_HOP = 4  # all of them at once converges no faster, and costs twice as much
_PLAYING_PEAK = 1e-3
_WINDOW = np.hanning(2 * HOP_SAMPLES).astype(np.float32)
_SPEECH_BINS = slice(3, 100)  # 150 Hz to 5 kHz

_ECHO_HOLD = 0.8  # a hop; about as fast as a room dies away
_ABOVE_ECHO = 4.0  # a moved speaker leaves at most twice the old echo's amplitude
_OPENING_SHARE = 0.25
_OPENING_HOPS = 2
_HOLD_HOPS = 12  # bridges the gap between syllables
_ABOVE_RESIDUE, _WITHIN_RESIDUE = 6.0, 3.0  # times its upper quartile
_LONGEST_DELAY_HOPS = 32  # a Bluetooth speaker's, and the first of its sound
_FIRST_RESIDUES = 10  # the filter has converged a good deal by the last of them
_LEARNING_HOPS = 500
_LEARNED_RESIDUE = 0.004  # of the power played
_PLAYED_HOLD, _UNLEARNED_HOLD = 0.9, 0.97  # until it is learned, the echo may be late


class Verdict(Enum):
    TALK = auto()
    ECHO = auto()  # only said in the first seconds, when AEC3 lets syllables of the reply through
    UNSURE = auto()


class LinearEcho:
    """A Kalman filter for each frequency and delay, so it learns fast and double talk does not upset it."""

    def __init__(self) -> None:
        shape = _PARTITIONS, _BINS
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
        self._played_power[0], self._last = _power(self._played[0]), reference
        echo = np.fft.irfft((self._room * self._played).sum(axis=0))[HOP_SAMPLES:].astype(np.float32)
        error = np.fft.rfft(np.concatenate([silence(HOP_SAMPLES), mic - echo]))
        self._noise_power[:] = (self._noise_power + _power(error)) / 2
        doubt = self._uncertainty * self._played_power
        inverse = 1 / (doubt.sum(axis=0) + 2 * self._noise_power + 1e-9)
        self._room += self._uncertainty * self._played.conj() * (error * inverse)
        self._uncertainty *= 1 - _DRIFT - 0.25 * doubt * inverse
        self._uncertainty += _DRIFT * (_power(self._room) + 1e-3)
        some = slice(self._next, self._next + _CONSTRAINED_PER_HOP)
        self._room[some] = np.fft.rfft(np.fft.irfft(self._room[some])[:, :HOP_SAMPLES], 2 * HOP_SAMPLES)
        self._next = some.stop % _PARTITIONS
        return echo


class DoubleTalk:
    """Follows one pair of 16 kHz streams, a hop at a time."""

    def __init__(self) -> None:
        self._filter = LinearEcho()
        self._recent = np.zeros((3, 2 * HOP_SAMPLES), np.float32)  # what is left, the echo, what was played
        self._echo_power = self._played_power = np.zeros(_BINS, np.float32)[_SPEECH_BINS]
        self._noise = Percentile(300, 0.3, 1.0)
        self._residue = Percentile(100, 0.75, 1.0)  # the share of the power played that the filter leaves
        self._first_residues: deque[float] | None = deque(maxlen=_FIRST_RESIDUES)
        self._played_hops = self._ringing_hops = self._unexplained_hops = self._open_hops = 0

    @property
    def leaves_little_echo(self) -> bool:
        """Nothing has been played lately, or the filter has learned the room."""
        return not self._ringing_hops or self._residue.value < _LEARNED_RESIDUE

    def process(self, mic: Audio, reference: Audio) -> tuple[Audio, Verdict]:
        """The microphone less the linear echo, and what that holds."""
        playing = np.abs(reference).max() > _PLAYING_PEAK
        self._ringing_hops = _PARTITIONS if playing else max(0, self._ringing_hops - 1)
        if not self._ringing_hops:
            self._open_hops = 0
            return mic, Verdict.UNSURE
        echo = self._filter.echo(mic, reference)
        left = mic - echo
        self._recent = np.concatenate([self._recent[:, HOP_SAMPLES:], [left, echo, reference]], axis=1)
        left_power, echo_power, played_power = _power(np.fft.rfft(self._recent * _WINDOW))[:, _SPEECH_BINS]
        residue = self._residue.value
        hold = _PLAYED_HOLD if residue < _LEARNED_RESIDUE else _UNLEARNED_HOLD
        self._echo_power = np.maximum(echo_power, self._echo_power * _ECHO_HOLD)
        self._played_power = np.maximum(played_power, self._played_power * hold)
        total, played = float(left_power.sum()), float(self._played_power.sum()) + 1e-9
        loud = total > _ABOVE_RESIDUE * (residue * played + self._noise.value)
        self._noise.add(total, suspect=self._open_hops > 0)
        explained = _ABOVE_ECHO * (self._echo_power + 4 * residue * self._played_power)
        unexplained = loud and left_power[left_power > explained].sum() > _OPENING_SHARE * total
        self._unexplained_hops = self._unexplained_hops + 1 if unexplained else 0
        if self._unexplained_hops >= _OPENING_HOPS or (self._open_hops and unexplained):
            self._open_hops = _HOLD_HOPS
        elif self._open_hops:
            self._open_hops -= 1
        self._played_hops += 1
        if played_power.sum() > played / 4:  # the gaps between the reply's words say nothing of the echo
            self._learn(total / played, suspect=loud)
        if self._open_hops:
            return left, Verdict.TALK
        learning = residue < 1 and self._played_hops < _LEARNING_HOPS
        return (
            left,
            Verdict.ECHO if learning and total < _WITHIN_RESIDUE * residue * played else Verdict.UNSURE,
        )

    def _learn(self, residue: float, suspect: bool) -> None:
        """Until the longest delay has passed, no echo so far does not mean that there is none.

        The worst of the latest hops then serves at once, so that a user who goes on talking into the first
        reply is not learned as its echo.
        """
        if self._first_residues is None:
            self._residue.add(residue, suspect)
            return
        self._first_residues.append(residue)
        if self._played_hops > _LONGEST_DELAY_HOPS:
            self._residue.value = min(1.0, max(self._first_residues) / 2)  # about their upper quartile
            self._first_residues = None


def _power(spectrum: np.ndarray) -> Audio:
    power: Audio = spectrum.real**2 + spectrum.imag**2
    return power
