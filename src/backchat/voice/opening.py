"""When, and with which words, a clause may start to sound before its end has been written."""

import re
import time
from collections import deque
from statistics import fmean, median

from backchat.language import Language
from backchat.voice.spoken import for_the_ear

# Speech takes about 250 ms a token. A brain less than twice as fast falls behind at the first rare word.
_SLOWEST_TOKEN_S = 0.125
# A stem gives the brain a start of several words, so it need only be a little faster than speech.
_SLOWEST_TOKEN_AFTER_STEM_S = 0.2
_REMEMBERED_GAPS = 12
_REMEMBERED_STEMS = 3  # the median of three ignores one unusual wait, and follows two
_FIRST_STEM_WAIT_S = 0.6  # a profile is picked only if it answers within this
_LONGEST_OPENING_CHARS = 200
_LONG_CLAUSE_CHARS = 30  # a shorter clause takes no longer to plan whole than its first words do
# A shorter word, such as "the", is pronounced according to the next.
_HEAD_END = re.compile(r"(?<=[^\W\d_]{4}) ")
# Of the clause; planning is about 40 times faster than speech, so saying this much lasts five times as long
# as planning the rest.
_HEAD_SHARE = 0.125

# How a number is read depends on the words after it. So an opening must end in two plain words, or be a
# single plain word.
_PLAIN_WORD = r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*"
_OPENING = re.compile(rf"(?:(?:.*\S )?(?P<before>{_PLAIN_WORD}) )?(?P<last>{_PLAIN_WORD})(?P<end> |[.!?]?$)")


class Pace:
    """How fast the brain writes.

    It is remembered between replies, so that a reply can start at its first token.
    """

    def __init__(self) -> None:
        self._gaps_s: deque[float] = deque(maxlen=_REMEMBERED_GAPS)
        self._last_at: float | None = None
        self._stem_waits_s: deque[float] = deque(maxlen=_REMEMBERED_STEMS)

    def note_token(self) -> None:
        now = time.monotonic()
        if self._last_at is not None:
            self._gaps_s.append(now - self._last_at)
        self._last_at = now

    def note_break(self) -> None:
        """Leave the wait for the next token out of the measurement, as at the start of a reply."""
        self._last_at = None

    def note_stem_wait(self, waited_s: float) -> None:
        self._stem_waits_s.append(waited_s)

    @property
    def stem_wait_s(self) -> float:
        """How long the brain should take, from being given a stem to writing the next word."""
        return median(self._stem_waits_s or [_FIRST_STEM_WAIT_S])

    @property
    def lags_speech(self) -> bool:
        """Whether the brain is too slow even to follow a stem. It is false until the brain has been timed."""
        return bool(self._gaps_s) and fmean(self._gaps_s) > _SLOWEST_TOKEN_AFTER_STEM_S

    @property
    def outruns_speech(self) -> bool:
        return bool(self._gaps_s) and fmean(self._gaps_s) <= _SLOWEST_TOKEN_S

    @property
    def next_word_s(self) -> float:
        """The longest that another word should take: two tokens, one of them slow."""
        return max(self._gaps_s) + fmean(self._gaps_s) if self._gaps_s else 0.0


def head_of(spoken: str) -> str:
    """The first words of a long clause, to be spoken while the rest is planned. Empty for a short clause."""
    if len(spoken) < _LONG_CLAUSE_CHARS:
        return ""
    word = _HEAD_END.search(spoken, round(len(spoken) * _HEAD_SHARE))
    return spoken[: word.end()] if word and word.end() < len(spoken) / 2 else ""


def opening_of(pending: str, language: Language) -> str:
    """The start of an unfinished clause, as far as later text cannot change how it is read. It may be empty.

    It ends in a letter if its last word may still grow, and otherwise in a space or a punctuation mark.
    """
    match = _OPENING.match(pending.lstrip()[:_LONGEST_OPENING_CHARS])
    if not match:
        return ""
    if match["end"] == ".":
        verdict = language.writing.stop_ends_clause(match["last"], match["before"] or "")
        if verdict is not True:  # it may be an abbreviation
            return match.string[: match.start("last")]
    return match[0]


def opening_for_the_ear(opening: str, language: Language) -> str:
    spoken = for_the_ear(opening.rstrip(), language)
    if opening.endswith(" "):
        # `for_the_ear` adds a full stop to a list item, but this item is not finished.
        return spoken.rstrip(".") + " "
    return spoken.rstrip(".") if opening[-1].isalpha() else spoken
