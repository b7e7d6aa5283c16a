"""Where an English clause ends, given its abbreviations and dates."""

import re

from backchat.language.en import abbreviations as short
from backchat.language.writing import DOTTED, Doubt, Writing

_MERIDIEM = re.compile(r"[\d:]*[ap]\.m", re.IGNORECASE)
_MONTH_AND_DAY = re.compile(
    rf"\b(?:{'|'.join((*short.MONTHS, *short.SHORT_MONTHS))})\.? \d\d?(?:st|nd|rd|th)?,$"
)
_AFTER_A_TIME = {*short.WEEKDAYS, *short.MONTHS, "Eastern", "Central", "Mountain", "Pacific"}

_LONGEST_DATE_CHARS = 20
# Words that look plain, but that `in_words` would rewrite.
_NOT_PLAIN = {*short.LEADING, *short.TRAILING, *short.TITLE_OR_STREET, *short.ROMAN, "War"} - {"I"}


class EnglishWriting(Writing):
    def stop_ends_clause(self, stem: str, before: str) -> bool | Doubt:
        if stem in short.LEADING:
            return False
        if stem in short.BEFORE_NUMBER and before:  # a bare "No." is an answer, and must not wait
            return _is_not_number
        unit = stem.lstrip("0123456789./")
        if (
            stem == "etc"
            or _MERIDIEM.fullmatch(stem)
            or unit in short.DOTTED_UNITS
            or (stem == "in" and before[-1:].isdigit())
        ):
            return _follows_as_sentence
        tables = (short.TRAILING, short.TITLE_OR_STREET, short.SHORT_MONTHS, short.SHORT_WEEKDAYS)
        is_initial = (
            len(stem) == 1 and stem.isupper() and stem != "I" and before.lower() not in short.LETTERED
        )
        if is_initial or stem == "v" or DOTTED.fullmatch(stem) or any(stem in table for table in tables):
            return short.opens_sentence
        return True

    def comma_ends_clause(self, text: str) -> bool | Doubt:
        return _is_not_year if _MONTH_AND_DAY.search(text[-_LONGEST_DATE_CHARS:]) else True

    def is_read_as_written(self, text: str) -> bool:
        return _NOT_PLAIN.isdisjoint(text.rstrip(",;:.!?").split())

    def host_in_words(self, host: str) -> str:
        return host.replace(".", " dot ")

    def in_words(self, text: str) -> str:
        # Imported late, because it compiles a hundred patterns that only a voice needs.
        from backchat.language.en.reading import in_words

        return in_words(text)


def _is_not_number(word: str) -> bool:
    return not word[0].isdigit()


def _is_not_year(word: str) -> bool:
    return not re.match(r"\d{4}\b", word)


def _follows_as_sentence(word: str) -> bool:
    """Whether a capital after "9 a.m." opens a sentence, rather than a day or a time zone."""
    first = short.FIRST_WORD.findall(word)[0][0]
    is_time_zone = len(first) > 1 and first.isupper()
    return first[:1].isupper() and first not in _AFTER_A_TIME and not is_time_zone
