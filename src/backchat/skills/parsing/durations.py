"""Lengths of time: "an hour and a half", "90 seconds", "2 minutes 30"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from backchat.skills.parsing.numbers import AMOUNT_WORDS, NUMBER

MINUTE_S, HOUR_S, DAY_S, WEEK_S = 60, 3600, 86400, 604800
_UNITS_S = {"s": 1, "m": MINUTE_S, "h": HOUR_S, "d": DAY_S, "w": WEEK_S}  # by their first letters
_UNIT_WORDS = {1: "seconds", MINUTE_S: "minutes", HOUR_S: "hours", DAY_S: "days", WEEK_S: "weeks"}
_UNIT = r"seconds?|secs?|minutes?|mins?|minuets?|minuts?|hours?|hrs?|days?|weeks?|(?<=\d )[smh]"
_WORDED = AMOUNT_WORDS | {"another": "1", "couple": "2"}
_LIKE_A_CLOCK = r"\d+\.(?:[1-5]0|[134]5) "  # "2.30 minutes" may be two and a half
_PART = re.compile(
    rf"(?<![\d.:/])\b(?!{_LIKE_A_CLOCK})(?:a (?=couple))?"
    rf"(?P<amount>{NUMBER}|{'|'.join(_WORDED)})(?: of)?(?: an?)?"
    rf"(?: more| extra| additional| whole| full)? (?P<unit>{_UNIT})\b"
    rf"(?: and (?P<fraction>\d/[1-9]|half)\b(?! (?:of )?(?:an? )?(?:{_UNIT})\b))?"
)
# "An hour and 15" leaves out its last unit. A 1 there is a pronoun: "the 5 minute one".
_REMAINDER = re.compile(
    rf" (?:and )?(?!1\b)([0-5]?\d)(?![\d.:/])\b(?! (?:{_UNIT}|am|pm|oclock|more|and|\d+)\b)"
)
# A transcriber writes "two" and "four" as the commoner words that sound the same.
_HOMOPHONES = [
    (re.compile(rf"\b(for|add|another) too? (?=(?:more )?(?:{_UNIT})\b)"), r"\1 2 "),
    (re.compile(rf"\b(for|add|another) for (?=(?:more )?(?:{_UNIT})\b)"), r"\1 4 "),
]


@dataclass(frozen=True)
class Duration:
    seconds: Fraction
    unit_s: int | None  # its only unit, which a correction such as "no, five" keeps; None if it has several
    start: int  # where it is in the text
    end: int

    @property
    def unit(self) -> str:
        """The word for `unit_s`, or nothing."""
        return _UNIT_WORDS.get(self.unit_s or 0, "")


def mended(text: str) -> str:
    """With the numbers that were misheard before a unit of time put right."""
    for pattern, replacement in _HOMOPHONES:
        text = pattern.sub(replacement, text)
    return text


def find_durations(text: str) -> list[Duration]:
    """Each separate one, in order. Parts join while their units get smaller."""
    found: list[Duration] = []
    last_unit_s = 0
    for part in _PART.finditer(text):
        if re.match(r"(?:a|another) second (?:timer|alarm|reminder|\d)", text[part.start() :]):
            continue
        unit_s = _UNITS_S[part["unit"][0]]
        amount = _amount(part["amount"]) + _amount(part["fraction"] or "0")
        duration = Duration(amount * unit_s, unit_s, part.start(), part.end())
        remainder = _REMAINDER.match(text, part.end())
        if remainder and unit_s in (MINUTE_S, HOUR_S):
            seconds = duration.seconds + int(remainder[1]) * unit_s // 60
            duration = Duration(seconds, None, part.start(), remainder.end())
        if unit_s < last_unit_s and text[found[-1].end : part.start()] in (" ", " and ", " plus "):
            earlier = found.pop()
            duration = Duration(earlier.seconds + duration.seconds, None, earlier.start, duration.end)
        found.append(duration)
        last_unit_s = unit_s
    return found


def _amount(word: str) -> Fraction:
    return Fraction(_WORDED.get(word, word))


def without_durations(text: str, durations: Sequence[Duration]) -> str:
    for duration in reversed(durations):
        text = text[: duration.start] + text[duration.end :]
    return " ".join(text.split())
