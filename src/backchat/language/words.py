"""A transcript as words, and the set expressions that words can make up."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_ASIDE = re.compile(r"\[[^]]*]|\([^)]*\)|\*[^*]*\*")  # how transcribers note music or applause
# `\w` does not match the vowel signs of Indic scripts and Thai, so they are added to keep words whole.
_LETTER = r"(?:[^\W_]|[\u0900-\u0963\u0966-\u0df3\u0e31-\u0e3a\u0e47-\u0e4e])"
_WORD = re.compile(rf"{_LETTER}+(?:'{_LETTER}+)?")


def words_of(text: str) -> list[str]:
    """The words in lower case, without punctuation or the transcriber's own remarks."""
    text = unicodedata.normalize("NFC", _ASIDE.sub(" ", text))
    return _WORD.findall(text.lower().replace("\u2019", "'"))


class Expressions:
    """The ways to say one thing, such as "stop". Both arguments list expressions, separated by commas.

    Those in `polite` may stand around the others, but mean nothing alone.
    """

    def __init__(self, meant: str = "", polite: str = "") -> None:
        self._meant = _listed(meant)
        self._known = self._meant | _listed(polite)
        self._most_words = max(map(len, self._known), default=0)

    def make_up(self, words: Sequence[str], is_filler: Callable[[str], bool]) -> bool:
        """Whether `words` say this and nothing else."""
        is_meant = False
        position = 0
        while position < len(words):
            if expression := self._longest_at(words, position):
                is_meant = is_meant or expression in self._meant
                position += len(expression)
            elif is_filler(words[position]):
                position += 1
            else:
                return False
        return is_meant

    def _longest_at(self, words: Sequence[str], position: int) -> tuple[str, ...]:
        for count in range(self._most_words, 0, -1):
            expression = tuple(words[position : position + count])
            if expression in self._known:
                return expression
        return ()


def _listed(expressions: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(words_of(expression)) for expression in expressions.split(",") if expression)
