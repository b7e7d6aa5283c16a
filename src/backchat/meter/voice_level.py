"""How loud a lane's own speaker is, and so how loud a sound must be to pass for that speaker.

Silero hears speech in an echo and in a voice across the room. Their level gives them away.
"""

from collections import deque

import numpy as np

from backchat.audio.samples import Audio, from_db
from backchat.meter.speech import SURE
from backchat.meter.timeline import Span

_MEMORY_S = 120  # after this long, a speaker who has moved away or been turned down is learnt afresh
_MOST_PHRASES = 20
# These are relative to the peak of the speaker's louder phrases.
_SOFTEST = from_db(-27)  # a short word that is mumbled may be nearly this far under it
_SOFTEST_OVER_OTHER = from_db(-18)  # people seldom mumble when they talk over someone
_SOFTEST_OVER_ECHO = from_db(-10)  # the same, in a lane that has been heard to echo
_NEARLY_AS_LOUD = from_db(-10)  # the short words of ordinary talk
_LOUDEST_BACKGROUND = from_db(-10)  # what is louder than this cannot be told from the speaker by its level
_LOUDEST_ECHO = from_db(-10)  # this is of the other lane's level; `crosstalk` finds a louder echo
_FAIRLY_SURE = 0.6  # Silero often gives a lone, clipped word no more than this
_VERY_SURE = 0.9  # it passes this for longer speech, and seldom for music, laughter or a crowd
_ONE_WORD_S = 0.6


class VoiceLevel:
    """The peaks of the lane's recent phrases."""

    def __init__(self) -> None:
        self.has_echoed = False
        self._peaks: deque[tuple[float, float]] = deque(maxlen=_MOST_PHRASES)

    def hear(self, at_s: float, peak: float) -> None:
        self._peaks.append((at_s, peak))

    def usual(self, at_s: float) -> float:
        """The upper quartile, which neither one shout nor several mumbles move. It is 0 before any speech."""
        peaks = sorted(peak for heard_s, peak in self._peaks if heard_s > at_s - _MEMORY_S)
        return peaks[3 * len(peaks) // 4] if peaks else 0.0

    def least_sureness(self, sound: Span, peak: float) -> float:
        """How sure Silero must be that a sound is speech. Being as loud as the speaker is evidence too."""
        if not (usual := self.usual(sound.start_s)):
            return SURE
        is_loud = peak > usual * _NEARLY_AS_LOUD
        if sound.length_s < _ONE_WORD_S:
            return _FAIRLY_SURE if is_loud else SURE
        return SURE if is_loud else _VERY_SURE

    def softest(self, at_s: float) -> float:
        """The peak of the softest phrase that may be the speaker's."""
        return self.usual(at_s) * _SOFTEST

    def loudest_echo(self, at_s: float, other_lane: Audio) -> Audio:
        """What may be an echo in each window, given how loud the other lane has just been."""
        softest = _SOFTEST_OVER_ECHO if self.has_echoed else _SOFTEST_OVER_OTHER
        echo: Audio = np.minimum(other_lane * _LOUDEST_ECHO, self.usual(at_s) * softest)
        return echo

    def loudest_background(self, at_s: float) -> float:
        return self.usual(at_s) * _LOUDEST_BACKGROUND
