"""One lane's voice, heard faintly in the other: a loudspeaker in the microphone, or a telephone line's echo.

A leak is speech, so Silero cannot reject it. It shows as a level that follows the other lane's, at a fixed
delay and gain. Once one is found, a sound must be louder than it to count, so interruptions are still heard.
The other lane's turns also show this lane's background, because its own speaker is then mostly silent.
"""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from backchat.audio.samples import Audio, from_db, silence
from backchat.meter.band import WINDOW_S, band
from backchat.meter.trace import LevelTrace

# These are in windows of 10 ms.
_STRETCH, _HOP = 200, 100  # each stretch of the other lane's speech gives one vote
_LONGEST_DELAY = 60  # a Bluetooth speaker, or a long telephone line
_DELAY_SPREAD = 4  # how far the votes for one leak differ
_LEAST_SPOKEN = 20
_AROUND_SPEECH = 15  # the quiet beside the speech shows whether the leak starts and stops with it
_NEAR = 1000
_KEPT = 6000  # a recording is heard this far ahead of its detection, at most

_VOTES = 15
_LEAST_VOTES = 3
_FOLLOWS = 0.6  # the correlation of the two levels; a reverberant room gives 0.7, and two talkers under 0.5
_COPIES = 0.95  # the same for one sound alone, which may follow another talker closely by chance
_LEAST_COPIED = 25  # windows; any two single syllables rise and fall alike
_LOUDEST_GAIN = from_db(-6)  # any louder, and either lane might be the source
_AUDIBLE = from_db(-75)  # no threshold is lower, so a fainter leak does no harm
_OVER_NOISE = from_db(8)
_SPOKEN_RANGE = from_db(-20)  # under the loudest moment of the stretch
_MARGIN = from_db(8)  # a room passes some pitches this much better than others
_BACKGROUND_SECONDS = 20  # of the other lane's turns
_LONGEST_CLICK = 10  # keys and dishes are loud for less of each second than this, and Silero rejects them
_OVER_BACKGROUND = from_db(5)  # its louder seconds are this far over its median one
# How a sound lingers, window by window: in full for 0.15 s, then as in a room that rings for a second.
_LINGERING = (10 ** (-3 * WINDOW_S * np.maximum(0, np.arange(80) - 15))).astype(np.float32)


class Coupling(NamedTuple):
    gain: float
    delay_windows: int


class LevelLog:
    """A lane's recent levels in the speech band, in exact steps of 10 ms whatever its rate."""

    def __init__(self, rate: int) -> None:
        self.end = 0
        self._trace, self._band = LevelTrace(rate, 0.0), band(rate, speech_only=True)
        self._levels = silence(0)
        self._measured = 0

    def add(self, audio: Audio) -> None:
        trace = self._trace
        windows = range(self._measured, trace.add_audio(audio).stop)
        if not windows:
            return
        end = round(trace.seconds(windows.stop) / WINDOW_S)
        nearest = np.linspace(0, len(windows), end - self.end, endpoint=False).astype(np.intp)
        self._levels = np.concatenate([self._levels[-_KEPT:], trace.levels(windows, self._band)[nearest]])
        self._measured, self.end = windows.stop, end
        trace.forget_before(windows.stop - self._band.memory_windows)

    def between(self, first: int, end: int) -> Audio:
        """Silent outside what is kept."""
        places = np.arange(first, end) - (self.end - len(self._levels))
        known = (places >= 0) & (places < len(self._levels))
        levels = silence(len(places))
        levels[known] = self._levels[places[known]]
        return levels


class LeakFinder:
    """Watches for the voice of `source` in `victim`."""

    def __init__(self, source: LevelLog, victim: LevelLog) -> None:
        self.coupling: Coupling | None = None
        self._source, self._victim = source, victim
        self._votes: deque[Coupling | None] = deque(maxlen=_VOTES)
        self._next = _HOP - _STRETCH
        self._listening: deque[int] = deque(maxlen=_BACKGROUND_SECONDS)  # where each such second begins
        self._peaks: list[float] = []  # of the victim, in each of them

    def update(self, ended: bool = False) -> None:
        """Take in what the two logs have gained."""
        heard = min(self._source.end, self._victim.end)
        while self._next + (_HOP if ended else _STRETCH + _LONGEST_DELAY) <= heard:
            self._vote(self._next)
            self._next += _HOP

    def ceiling(self, moments_s: NDArray[np.float64]) -> Audio:
        """The level that the leak stays under, at each of these moments."""
        if not self.coupling:
            return silence(len(moments_s))
        causes = np.rint(moments_s / WINDOW_S).astype(np.intp) - self.coupling.delay_windows + _DELAY_SPREAD
        source = self._source.between(causes[0] - len(_LINGERING) + 1, causes[-1] + 1)
        lingering = (sliding_window_view(source, len(_LINGERING)) * _LINGERING[::-1]).max(axis=1)
        ceiling: Audio = lingering[causes - causes[0]] * np.float32(self.coupling.gain * _MARGIN)
        return ceiling

    def source_peaks(self, moments_s: NDArray[np.float64]) -> Audio:
        """The loudest that the source has been within an echo's delay before each of these moments."""
        windows = np.rint(moments_s / WINDOW_S).astype(np.intp) + _DELAY_SPREAD
        source = self._source.between(windows[0] - _LONGEST_DELAY + 1, windows[-1] + 1)
        peaks: Audio = sliding_window_view(source, _LONGEST_DELAY).max(axis=1)[windows - windows[0]]
        return peaks

    def is_copy(self, start_s: float, levels: Audio) -> bool:
        """Whether one sound is a fainter copy of the source's, as an echo is that comes and goes."""
        if len(levels) < _LEAST_COPIED:
            return False
        first = round(start_s / WINDOW_S)
        earlier = sliding_window_view(
            self._source.between(first - _LONGEST_DELAY, first + len(levels)), len(levels)
        )
        louder = earlier[earlier.max(axis=1) * _LOUDEST_GAIN > levels.max()]
        return bool(_correlations(levels, louder).max(initial=0) > _COPIES)

    def background(self, loudest: float) -> float:
        """What the victim's lane reaches while its speaker is listening: music, a café, a television.

        A second that is louder than `loudest` holds the speaker, and is left out.
        """
        peaks = sorted(peak for peak in self._peaks if peak < loudest)
        if len(peaks) < _LEAST_VOTES:
            return 0.0
        return min(peaks[len(peaks) // 2] * _OVER_BACKGROUND, loudest)

    def _peak_beside_leak(self, first: int) -> float:
        victim = self._victim.between(first, first + _HOP)
        leak = self.ceiling(np.arange(first, first + _HOP, dtype=np.float64) * WINDOW_S)
        return float(np.sort(victim * (victim > leak))[-_LONGEST_CLICK])

    def _vote(self, first: int) -> None:
        source = self._source.between(first, first + _STRETCH)
        victim = self._victim.between(first, first + _STRETCH + _LONGEST_DELAY)
        spoken = source > _SPOKEN_RANGE * source.max()
        # The lane's own speech is near the loudest that it holds. A faint sound leaves no leak to be seen.
        its_voice = source.max() > _SPOKEN_RANGE * self._source.between(first - _NEAR, first + _NEAR).max()
        steady = source.max() < _OVER_NOISE * source.min()
        others_turn = victim.max() > source.max()
        if not its_voice or steady or others_turn or spoken.sum() < _LEAST_SPOKEN:
            return
        self._votes.append(_coupling(source, victim, spoken))
        self.coupling = _majority(self._votes)
        self._listening.append(first + _HOP // 2)
        self._peaks = [self._peak_beside_leak(second) for second in self._listening]


def _coupling(source: Audio, victim: Audio, spoken: NDArray[np.bool_]) -> Coupling | None:
    """How the victim follows the source in one stretch, if it does."""
    if victim.max() < max(_AUDIBLE, _OVER_NOISE * float(np.sort(victim)[len(victim) // 10])):
        return None
    near = np.convolve(spoken, np.ones(2 * _AROUND_SPEECH + 1), "same") > 0
    delayed = sliding_window_view(victim, len(source))[:, near]
    correlations = _correlations(source[near], delayed)
    delay = int(correlations.argmax())
    gain = float(delayed[delay].max() / source.max())
    return Coupling(gain, delay) if correlations[delay] > _FOLLOWS and gain < _LOUDEST_GAIN else None


def _correlations(levels: Audio, rows: Audio) -> Audio:
    """How closely each row follows the levels. Square roots keep the loudest syllable from deciding alone."""
    levels, rows = np.sqrt(levels), np.sqrt(rows)
    levels, rows = levels - levels.mean(), rows - rows.mean(axis=1, keepdims=True)
    correlations: Audio = rows @ levels / (np.linalg.norm(rows, axis=1) * np.linalg.norm(levels) + 1e-12)
    return correlations


def _majority(votes: deque[Coupling | None]) -> Coupling | None:
    """Double talk spoils some votes, so a third is enough if they agree on the delay."""
    found = [vote for vote in votes if vote]
    if not found:
        return None
    delay = sorted(vote.delay_windows for vote in found)[len(found) // 2]
    gains = sorted(vote.gain for vote in found if abs(vote.delay_windows - delay) <= _DELAY_SPREAD)
    if len(gains) < max(_LEAST_VOTES, len(votes) / 3):
        return None
    return Coupling(gains[len(gains) // 2], delay)
