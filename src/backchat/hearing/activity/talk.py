"""How loud the talk of the last few seconds has been, and whether some of it is background talk."""

from collections import deque

import numpy as np

_PEAK_DECAY, _UNVOICED_PEAK_DECAY = 0.997, 0.98  # at each hop, which is 2.6 and 17 dB a second
_BELOW_PEAK = 1 / 35  # fainter than this is a word's reverberation or a breath
_ABOVE_USUAL = 2.0  # a voice peaks within 6 dB of its loud syllables; more is a bang
_LOUD_PERCENTILE = 90
_FEWEST_HOPS = 40  # this many voiced hops are needed before the voice's level is known
_REVIEW_HOPS = 10

_BREAK_HOPS = 100  # after this long with no voice, whoever speaks next starts afresh
_EARLIER_HOPS, _LATEST_HOPS = 300, 150  # the two stretches of voiced hops that are compared
_FEWEST_EARLIER_HOPS = 120  # a shorter stretch may only be the user starting softly
_NEW_TALKER = 3.2  # 10 dB over the earlier talk is someone nearer
# It must be that loud for this much of the latest stretch; a bang or a stressed word is shorter.
_NEW_TALKER_HOPS = 30
_BEHIND_PERCENTILE, _ABOVE_BEHIND = 95, 2.5
_TRAILING_HOPS = 100  # how long fainter talk may still be the user trailing off


class RecentTalk:
    """Follows one stream, a hop at a time.

    When the user starts to talk over a television or other people, that background must not keep the turn
    open. Talk that is wrongly classed as background goes unheard, so it takes several louder syllables to
    decide.
    """

    def __init__(self) -> None:
        self.peak = 0.0
        self._highest_peak = np.inf
        self._levels: deque[float] = deque(maxlen=_EARLIER_HOPS + _LATEST_HOPS)  # of voiced hops
        self._voiced_hops = 0
        self._hops_since_voice = 0
        self._behind_level = 0.0  # background talk stays below this level
        self._hops_since_user = 0

    @property
    def faintest(self) -> float:
        """The least level that is still this voice."""
        return self.peak * _BELOW_PEAK

    @property
    def is_behind_user(self) -> bool:
        return self._hops_since_user > _TRAILING_HOPS

    def add(self, level: float, voiced: bool) -> None:
        if voiced:
            self._add_voiced(level)
        else:
            self._add_unvoiced()
        if self._behind_level and level < self._behind_level:
            self._hops_since_user += 1
        else:
            self._hops_since_user = 0

    def _add_voiced(self, level: float) -> None:
        self._hops_since_voice = 0
        self._levels.append(level)
        self._voiced_hops += 1
        if self._voiced_hops % _REVIEW_HOPS == 0 and len(self._levels) >= _FEWEST_HOPS:
            self._review(np.array(self._levels))
        self.peak = min(max(level, self.peak * _PEAK_DECAY), self._highest_peak)

    def _add_unvoiced(self) -> None:
        self.peak *= _UNVOICED_PEAK_DECAY
        self._hops_since_voice += 1
        if self._hops_since_voice == _BREAK_HOPS:
            self._levels.clear()
            self._behind_level = 0.0
            self._highest_peak = np.inf

    def _review(self, levels: np.ndarray) -> None:
        self._highest_peak = float(np.percentile(levels, _LOUD_PERCENTILE)) * _ABOVE_USUAL
        earlier, latest = levels[:-_LATEST_HOPS], levels[-_LATEST_HOPS:]
        if self._behind_level or len(earlier) < _FEWEST_EARLIER_HOPS:
            return
        earlier_level = float(np.percentile(earlier, _BEHIND_PERCENTILE))
        if np.count_nonzero(latest > earlier_level * _NEW_TALKER) >= _NEW_TALKER_HOPS:
            self._behind_level = earlier_level * _ABOVE_BEHIND
