"""How a language is written: which of its marks end a clause, and how its shorthand is read aloud."""

import re
from collections.abc import Callable, Mapping

# Given the next word, says whether the clause ended before it.
Doubt = Callable[[str], bool]

DOTTED = re.compile(r"(?:[^\W\d_]{1,2}\.)+[^\W\d_]")  # "U.S" or "z.B", without the last stop


def is_capitalised(word: str) -> bool:
    return re.sub(r"^\W+", "", word)[:1].isupper()


class Writing:
    """Rules that suit most languages. Numbers are left to the synthesiser, which reads them in its own.

    Both arguments map abbreviations, written with their full stops, to their words. No sentence ends on
    a `leading` one ("z. B."), but one may end on a `trailing` one ("usw.").
    """

    def __init__(
        self, leading: Mapping[str, str] | None = None, trailing: Mapping[str, str] | None = None
    ) -> None:
        self._leading = leading or {}
        self._trailing = trailing or {}
        self._words = {
            short.replace(" ", ""): words for short, words in {**self._leading, **self._trailing}.items()
        }
        longest_first = sorted((*self._leading, *self._trailing), key=len, reverse=True)
        self._first_halves = {short.split()[0] for short in longest_first if " " in short}
        spellings = "|".join(" ?".join(map(re.escape, short.split())) for short in longest_first)
        self._abbreviation = rf"(?<![\w.°])(?:{spellings})(?!\w)" if spellings else None

    def stop_ends_clause(self, stem: str, before: str) -> bool | Doubt:
        """Whether the full stop after the word `stem` ends the clause. `before` is the word before it."""
        spellings = (f"{stem}.", f"{before} {stem}.")
        if any(spelling in self._trailing for spelling in spellings):
            return is_capitalised
        if any(spelling in self._leading for spelling in spellings):
            return False
        if f"{stem}." in self._first_halves:
            return False
        # Initials, "z. B." and ordinals ("3. Mai") have such a stop. Missing a real end only delays the
        # speech.
        is_letter = len(stem) == 1 and stem.lower() != stem.upper()
        is_ordinal = stem.isdigit() and len(stem) <= 2
        return not (is_letter or is_ordinal or DOTTED.fullmatch(stem))

    def comma_ends_clause(self, text: str) -> bool | Doubt:
        """Whether the comma that `text` ends in ends the clause."""
        return True

    def is_read_as_written(self, text: str) -> bool:
        """Whether `in_words` would leave `text` unchanged. `text` holds only letters and a closing mark."""
        return not (self._abbreviation and text.endswith("."))

    def host_in_words(self, host: str) -> str:
        """The name of a web site, as it is read aloud."""
        return host

    def in_words(self, text: str) -> str:
        """A clause with its abbreviations spelt out, since the synthesiser would pause at each full stop."""
        return re.sub(self._abbreviation, self._spelt_out, text) if self._abbreviation else text

    def _spelt_out(self, abbreviation: re.Match[str]) -> str:
        words = self._words[abbreviation[0].replace(" ", "")]
        ends_clause = abbreviation.end() == len(abbreviation.string)
        return f"{words}." if ends_clause else words
