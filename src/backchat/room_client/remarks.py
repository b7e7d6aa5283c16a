"""Notices, with no model, that someone has said something short. It cannot tell what, or to whom.

A remark is a sound between two silences that is about as long as a request, and that has a voice's pitch,
which moves. A bang has no pitch, a beep's stands still, a snore's jumps about,
and a broadcast goes on for too long.
"""

from collections import deque
from itertools import pairwise

import numpy as np

from backchat.audio.samples import Audio, from_db, rms, silence
from backchat.wire.live import RATE

_HOP_SAMPLES = RATE // 50  # 20 ms
_FRAME_SAMPLES = 2 * _HOP_SAMPLES  # three periods of a low voice
_FLOOR_HOPS = 150  # the room's noise is the quietest of these; speech has a pause at least this often
_ABOVE_FLOOR = from_db(10)
_QUIETEST = from_db(-60)  # below this is a digital silence's dither
_PAUSE_HOPS = 40  # longer than the pause after a wake phrase
_LONGEST_HOPS = 400
_LAGS = slice(RATE // 450, RATE // 70)  # a child's pitch to a low man's
_BAND_HZ = (150, 2000)  # where a voice's harmonics stand clear of rumble and hiss
_VOICED_CORRELATION = 0.3
_VOWEL_HOPS = 5  # that of "stop" is hardly longer
_MOST_STEP = 0.08  # of a vowel's pitch in one hop; a snore's jumps about
_LEAST_GLIDE = 0.03  # of its pitch over the whole vowel; a note holds stiller

_WINDOW = np.hanning(_FRAME_SAMPLES)
_HZ = np.fft.rfftfreq(2 * _FRAME_SAMPLES, 1 / RATE)
_IN_BAND = (_BAND_HZ[0] <= _HZ) & (_BAND_HZ[1] >= _HZ)
_WINDOW_CORRELATION = np.fft.irfft(np.abs(np.fft.rfft(_WINDOW, 2 * _FRAME_SAMPLES)) ** 2)


class RemarkDetector:
    def __init__(self) -> None:
        self._unframed = silence(0)
        self._levels: deque[float] = deque(maxlen=_FLOOR_HOPS)
        self._periods: list[int] = []  # at each hop of the sound so far; 0 where it has no pitch
        self._quiet_hops = 0

    def hear(self, audio: Audio) -> bool:
        """Whether a remark has just ended."""
        self._unframed = np.concatenate([self._unframed, audio])
        has_ended = False
        while len(self._unframed) >= _FRAME_SAMPLES:
            has_ended |= self._hear_frame(self._unframed[:_FRAME_SAMPLES])
            self._unframed = self._unframed[_HOP_SAMPLES:]
        return has_ended

    def drop_sound(self) -> None:
        """What it was hearing does not count."""
        self._periods.clear()

    def _hear_frame(self, frame: Audio) -> bool:
        frame = frame - frame.mean()
        level = rms(frame)
        self._levels.append(level)
        is_loud = level > max(min(self._levels) * _ABOVE_FLOOR, _QUIETEST)
        self._quiet_hops = 0 if is_loud else self._quiet_hops + 1
        if (is_loud or self._periods) and len(self._periods) <= _LONGEST_HOPS:
            self._periods.append(_period(frame) if is_loud else 0)
        if self._quiet_hops < _PAUSE_HOPS or not self._periods:
            return False
        periods, self._periods = self._periods, []
        return len(periods) <= _LONGEST_HOPS and any(map(_is_a_vowel, _smooth_runs(periods)))


def _period(frame: Audio) -> int:
    """In samples, or 0 if there is no pitch. It correlates magnitudes, as powers let one resonance decide."""
    magnitudes = np.abs(np.fft.rfft(frame * _WINDOW, 2 * _FRAME_SAMPLES))
    correlation = np.fft.irfft(magnitudes * _IN_BAND)
    lag = _LAGS.start + int(correlation[_LAGS].argmax())
    expected = correlation[0] * _WINDOW_CORRELATION[lag] / _WINDOW_CORRELATION[0]  # of a perfect repeat
    return lag if correlation[lag] > _VOICED_CORRELATION * expected else 0


def _smooth_runs(periods: list[int]) -> list[list[int]]:
    runs: list[list[int]] = []
    for before, period in pairwise([0, *periods]):
        if before and abs(period / before - 1) <= _MOST_STEP:
            runs[-1].append(period)
        elif period:
            runs.append([period])
    return runs


def _is_a_vowel(run: list[int]) -> bool:
    return len(run) >= _VOWEL_HOPS and max(run) / min(run) - 1 >= _LEAST_GLIDE
