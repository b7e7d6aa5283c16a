"""How a sound compares with the user's own voice."""

from bisect import insort

_FAINT = 0.3  # 10 dB below the user's last turn is more likely the next table than the same person
_DISTANT = 0.09  # 21 dB below does not even disturb a reply
_TRAILING = 1 / 35  # a last consonant can be 31 dB below the vowel
_CLATTER = 6.0  # a busy room's cups and voices stand up to 16 dB above its hum
# A voice's peaks stand about this far above three quarters of its hops. Anything higher is a bang.
_USUAL_SHARE = 0.75
_CREST = 2.5


class VoiceLevel:
    """The peak level of one utterance's speech, as RMS over a hop."""

    def __init__(self) -> None:
        self._levels: list[float] = []  # in rising order

    @property
    def peak(self) -> float:
        if not self._levels:
            return 0.0
        usual = self._levels[int(_USUAL_SHARE * len(self._levels))]
        return min(self._levels[-1], usual * _CREST)

    def add(self, level: float) -> None:
        insort(self._levels, level)

    def join(self, other: "VoiceLevel") -> None:
        self._levels = sorted(self._levels + other._levels)

    def is_clatter(self, level: float, room_level: float) -> bool:
        return level < min(self.peak * _FAINT, room_level * _CLATTER)

    def is_distant(self, level: float) -> bool:
        return level < self.peak * _DISTANT

    def may_end_in(self, level: float) -> bool:
        return level > self.peak * _TRAILING

    def is_faint_beside(self, earlier: "VoiceLevel") -> bool:
        return self.peak < earlier.peak * _FAINT
