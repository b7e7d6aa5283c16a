"""The levels that are not the user's: the room's noise, and what the canceller leaves of the echo."""

from collections import deque

from backchat.audio.percentile import Percentile

QUIETEST_RMS = 2e-4  # -74 dBFS; no microphone's speech is fainter

_USUAL_SHARE = 0.85  # the percentile of a noise that counts as its level
_ROOM_HOPS = 200
_LULL_HOPS = 10  # long enough to even out a noise, and short enough to fit between words
_LULLS = 15  # how many stretches of that length are remembered
_ABOVE_LULL = 5.0  # even a café's usual level is within 14 dB of its lulls
# A lower limit at first, when one click could dominate the little that has been heard.
_FIRST_ABOVE_LULL = 2.0

_PLAYING_RMS = 1e-3
_ECHO_HOPS = 30  # a speaker's delay and the first of the room's reverberation
_FIRST_LEAK = 0.02  # what AEC3 lets through of the reference before it has learned the room
_FIRST_LEAK_DECAY = 0.997  # at each hop, so that this first guess fades after a few seconds of a reply
_MOST_LEAK = 0.1  # a level above this share of the reference is the user, not the echo
_LEAK_HOPS = 500


class RoomFloor:
    """The usual level of the room while nobody speaks.

    A click, a chime or a word that the voice detector missed could be mistaken for room noise, and softer
    words after it would then go unheard. So the level is never allowed far above the quietest recent stretch.
    """

    def __init__(self) -> None:
        self.level = QUIETEST_RMS
        self._usual = Percentile(_ROOM_HOPS, _USUAL_SHARE, QUIETEST_RMS)
        self._unvoiced_hops = 0
        self._stretch: list[float] = []
        self._stretch_levels: deque[float] = deque(maxlen=_LULLS)

    def add(self, level: float, voiced: bool) -> None:
        """One hop."""
        if not voiced:
            self._usual.add(level)
            self._unvoiced_hops += 1
        self._stretch.append(level)
        if len(self._stretch) < _LULL_HOPS:
            return
        self._stretch_levels.append(sum(self._stretch) / _LULL_HOPS)
        self._stretch.clear()
        is_known = self._unvoiced_hops >= _ROOM_HOPS * 3 // 4
        highest = min(self._stretch_levels) * (_ABOVE_LULL if is_known else _FIRST_ABOVE_LULL)
        # Fluent speech has no quiet stretch to measure, so while there is a voice the level may only fall.
        self.level = min(self.level if voiced else self._usual.value, highest)


class EchoFloor:
    """Learns how much of what is played survives the canceller."""

    def __init__(self) -> None:
        self._reference: deque[float] = deque(maxlen=_ECHO_HOPS)
        self._leak = Percentile(_LEAK_HOPS, _USUAL_SHARE, _FIRST_LEAK)
        self._first_leak = _FIRST_LEAK

    def expected(self, reference_level: float, level: float) -> float | None:
        """The level of the remaining echo, or None when nothing has been played lately."""
        self._reference.append(reference_level)
        played = max(self._reference)
        if played < _PLAYING_RMS:
            return None
        expected = played * max(self._first_leak, min(self._leak.value, _MOST_LEAK))
        if reference_level > played / 4:  # the gaps between the reply's words say nothing of the leak
            self._leak.add(level / played, suspect=level > 3 * expected)
            self._first_leak *= _FIRST_LEAK_DECAY
        return expected
