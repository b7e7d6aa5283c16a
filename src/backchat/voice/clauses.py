"""Cuts a streaming reply into clauses, so that speech can start at the first comma.

Text is judged a word at a time, when the space after the word arrives, so how it was chunked cannot
matter. Most punctuation decides at once. Where it cannot ("9 a.m."), the next word does.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from backchat.language import Language, language_for
from backchat.language.en import ENGLISH
from backchat.language.writing import Doubt
from backchat.voice.markup import Control, MarkupFilter

# About twelve seconds of speech: with no punctuation by then, the next space will do.
LONG_CLAUSE_CHARS = 200
# Room for a long URL. Beyond it, text with no spaces is cut where it stands.
MAX_CLAUSE_CHARS = 600

EMOJI = (
    r"\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
    r"\u20e3\ufe0e\ufe0f\U000e0020-\U000e007f"  # keycaps, styles and regional flags
)
# Chinese and Japanese stops, commas, semicolon and colon, which no space follows.
_UNSPACED_MARKS = "\u3002\uff01\uff1f\uff61\uff0c\u3001\uff1b\uff1a"
# The ellipsis, then Arabic, Urdu, Devanagari, Armenian, Ethiopic, Greek, Burmese and Khmer marks.
_SPACED_MARKS = ",;:.!?\u2026\u060c\u061b\u061f\u06d4\u0964\u0965\u0589\u1362\u1363\u1367\u037e\u104b\u17d4"
MARKS = _SPACED_MARKS + _UNSPACED_MARKS
_WIDE_CLOSERS = "\u201d\u2019\u300d\u300f\uff09\u3011\u300b"
_OPENERS = "\"'([{*_`~\u201c\u2018\u00ab"

_LINE_BREAKS = "\n\r\v\f\x85\u2028\u2029"
_PIECE = re.compile(rf"\s|[{_UNSPACED_MARKS}{_WIDE_CLOSERS}]|[^\s{_UNSPACED_MARKS}{_WIDE_CLOSERS}]+")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u200b\ufeff]")
# Matched against a reversed word, which keeps the search for its end linear.
_CLOSERS = re.compile(rf"""["')\]}}*_`~\u00bb\u00ab\u201c{_WIDE_CLOSERS}{EMOJI}]*""")
_ITEM_NUMBER = re.compile(r"(?:[#>*+-]+ )?[*_]*\d{1,2}\.[*_]*")
_TABLE_RULE = re.compile(r"[|:]*-[-|:]*")


@dataclass(frozen=True)
class Clause:
    """A clause as written: trimmed, on one line."""

    text: str


def _is_item_number(word: str) -> bool:
    return bool(_ITEM_NUMBER.fullmatch(word))


class ClauseSplitter:
    """Raw model output in, clauses and allowed tool calls out, in order.

    `allow` holds patterns for whole tool calls, in which `*` is any run.
    """

    def __init__(self, allow: Sequence[str] = (), language: Language | bool = ENGLISH) -> None:
        self._markup = MarkupFilter(allow)
        if isinstance(language, bool):
            language = language_for("en" if language else "und")
        self._writing = language.writing
        self._words = ""  # the clause's finished words, each with its space
        self._word = ""
        self._doubt: Doubt | None = None  # whether the clause ended before `_word`
        self._after_unspaced_mark = False
        self._opens_line = True
        self._ready: list[Clause | Control] = []

    @property
    def pending(self) -> str:
        """The visible text not yet given out. After an abbreviation it can run a word past its clause."""
        return (self._words + self._word).rstrip()

    def feed(self, text: str) -> list[Clause | Control]:
        self._read(self._markup.feed(text))
        return self._take()

    def finish(self) -> list[Clause | Control]:
        """Ends the reply, and is ready for another."""
        self._read([*self._markup.finish(), "\n"])
        return self._take()

    def _take(self) -> list[Clause | Control]:
        ready, self._ready = self._ready, []
        return ready

    def _read(self, parts: list[str | Control]) -> None:
        for part in parts:
            if isinstance(part, Control):
                self._end_line()
                self._ready.append(part)
                continue
            for piece in _PIECE.findall(_UNPRINTABLE.sub("", part)):
                if piece in _LINE_BREAKS:
                    self._end_line()
                elif piece.isspace():
                    self._end_word()
                else:
                    self._extend_word(piece)

    def _extend_word(self, piece: str) -> None:
        if self._after_unspaced_mark and piece not in _UNSPACED_MARKS and piece not in _WIDE_CLOSERS:
            self._end_word()
        start = 0
        while len(piece) - start > (room := MAX_CLAUSE_CHARS - len(self._words) - len(self._word)):
            self._word += piece[start : start + room]
            self._end_clause()
            start += room
        self._word += piece[start:]
        if piece in _UNSPACED_MARKS:
            self._after_unspaced_mark = True

    def _end_word(self) -> None:
        word, self._word = self._word, ""
        if not word:
            return
        if self._doubt and self._doubt(word):
            self._end_clause()
        ends = self._after_unspaced_mark or (not word[-1].isalnum() and self._ends_clause(word))
        self._words += word + " "
        self._doubt = ends if callable(ends) else None
        # A number is kept with what follows it, which may be its unit.
        is_long = len(self._words) > LONG_CLAUSE_CHARS * (2 if word[-1].isdigit() else 1)
        if ends is True or is_long:
            self._end_clause()

    def _end_line(self) -> None:
        self._end_word()
        self._end_clause()
        self._opens_line = True

    def _end_clause(self) -> None:
        if text := self.pending:
            self._ready.append(Clause(text))
        self._words = self._word = ""
        self._doubt = None
        self._after_unspaced_mark = self._opens_line = False

    def _ends_clause(self, word: str) -> bool | Doubt:
        closers = _CLOSERS.match(word[::-1])
        bare = word[: len(word) - closers.end()] if closers else word
        if not bare or bare[-1] not in MARKS or _TABLE_RULE.fullmatch(bare):
            return False
        if bare[-1] == ",":
            return self._writing.comma_ends_clause(self._words + word)
        if bare[-1] != ".":
            return True
        if self._opens_line and _ITEM_NUMBER.fullmatch(self._words + word):
            return _is_item_number  # as it is when the model counts
        stem = bare[:-1].lstrip(_OPENERS)
        return self._writing.stop_ends_clause(stem, before=self._words[:-1].rpartition(" ")[2])
