"""Cuts a streaming reply into clauses, so that speech can start at the first comma.

Text is judged a word at a time, when the space after the word arrives, so how it was chunked cannot
matter. Most punctuation decides at once. Where it cannot ("9 a.m."), the next word does.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from backchat.language import Language
from backchat.language.en import ENGLISH
from backchat.language.punctuation import MARKS, UNSPACED_MARKS, WIDE_CLOSERS, stem_of, without_closers
from backchat.language.writing import Doubt
from backchat.voice.markup import Control, MarkupFilter
from backchat.voice.plumbing import unspeakable
from backchat.wire.printable import printable

# About twelve seconds of speech: with no punctuation by then, the next space will do.
LONG_CLAUSE_CHARS = 200
# Room for a long URL. Beyond it, text with no spaces is cut where it stands.
MAX_CLAUSE_CHARS = 600

_LINE_BREAKS = str.maketrans(dict.fromkeys("\r\v\f\x85\u2028\u2029", "\n"))
_PIECE = re.compile(rf"\s|[{UNSPACED_MARKS}{WIDE_CLOSERS}]|[^\s{UNSPACED_MARKS}{WIDE_CLOSERS}]+")
_ZERO_WIDTH = str.maketrans("", "", "\u200b\ufeff")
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

    def __init__(
        self, allow: Sequence[str] = (), language: Language = ENGLISH, notes: Sequence[str] = ()
    ) -> None:
        self._markup = MarkupFilter(allow, unspeakable(notes))
        self._writing = language.writing
        self._words = ""  # the clause's finished words, each with its space
        self._word = ""
        # If set, the next word will decide whether the clause ended before it.
        self._doubt: Doubt | None = None
        self._after_unspaced_mark = False
        self._opens_line = True
        self._ready: list[Clause | Control] = []

    @property
    def pending(self) -> str:
        """The visible text not yet given out. After an abbreviation it can run a word past its clause."""
        return (self._words + self._word).rstrip()

    @property
    def pending_as_written(self) -> str:
        """Like `pending`, but with the space after the last word, if that has arrived."""
        return self._words + self._word

    def end_word(self) -> list[Clause | Control]:
        """Acts as if a space had come."""
        self._end_word()
        return self._take()

    def feed(self, text: str) -> list[Clause | Control]:
        text = printable(text.translate(_LINE_BREAKS)).translate(_ZERO_WIDTH)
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
            for piece in _PIECE.findall(part):
                if piece == "\n":
                    self._end_line()
                elif piece.isspace():
                    self._end_word()
                else:
                    self._extend_word(piece)

    def _extend_word(self, piece: str) -> None:
        if self._after_unspaced_mark and piece not in UNSPACED_MARKS and piece not in WIDE_CLOSERS:
            self._end_word()
        start = 0
        while len(piece) - start > (room := MAX_CLAUSE_CHARS - len(self._words) - len(self._word)):
            self._word += piece[start : start + room]
            self._end_clause()
            start += room
        self._word += piece[start:]
        if piece in UNSPACED_MARKS:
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
        bare = without_closers(word)
        if not bare or bare[-1] not in MARKS or _TABLE_RULE.fullmatch(bare):
            return False
        if bare[-1] == ",":
            return self._writing.comma_ends_clause(self._words + word)
        if bare[-1] != ".":
            return True
        if self._opens_line and _ITEM_NUMBER.fullmatch(self._words + word):
            return _is_item_number  # "1." opens a list item, unless the model is counting and "2." follows
        return self._writing.stop_ends_clause(stem_of(word), before=self._words[:-1].rpartition(" ")[2])
