"""How the skills write numbers, lengths of time, times of day and lists in English."""

import math
from collections.abc import Sequence
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction

from backchat.skills.parsing.durations import DAY_S, HOUR_S, MINUTE_S
from backchat.skills.parsing.numbers import ordinal

# `strftime` would follow the process's locale.
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
    "November", "December",
)  # fmt: skip
ONLY_FOR_NOW = "I'll keep it only until this conversation ends."  # of a list or a note that is not saved
_SECOND_PERSON = {"my": "your", "me": "you", "i": "you", "myself": "yourself", "i'm": "you're", "our": "your"}
# Past these, a number is easier to follow as a power of ten.
_MOST_DIGITS, _MOST_ZEROS = 21, 9
_FLOAT_DIGITS = 12  # an inexact number has no more that can be trusted


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], last_joiner: str = "and") -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} {last_joiner} {items[-1]}"


def sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def said_back(words: str) -> str:
    """The user's "call my mum" is the assistant's "call your mum"."""
    words = f" {words} ".replace(" i am ", " you are ")
    return " ".join(_SECOND_PERSON.get(word, word) for word in words.split())


def duration_parts(seconds: float) -> list[tuple[int, str]]:
    left_s = math.ceil(seconds)
    parts = []
    for unit, unit_s in (("day", DAY_S), ("hour", HOUR_S), ("minute", MINUTE_S), ("second", 1)):
        count, left_s = divmod(left_s, unit_s)
        if count:
            parts.append((count, unit))
    return parts or [(0, "second")]


def duration_words(seconds: float) -> str:
    return listed([counted(count, unit) for count, unit in duration_parts(seconds)])


def time_words(moment: time | datetime) -> str:
    hour = moment.hour % 12 or 12
    return f"{hour}:{moment.minute:02} {'AM' if moment.hour < 12 else 'PM'}"


def which_half_words(clock: time) -> str:
    return f"{clock.hour % 12 or 12}:{clock.minute:02} AM or PM?"


def date_words(day: date, with_year: bool = False) -> str:
    words = f"{WEEKDAYS[day.weekday()]}, {MONTHS[day.month - 1]} {ordinal(day.day)}"
    return f"{words}, {day.year}" if with_year else words


def day_words(day: date, today: date) -> str:
    """Such as "tomorrow", "on Friday", or the date."""
    days = (day - today).days
    if near := {-1: "yesterday", 0: "today", 1: "tomorrow"}.get(days):
        return near
    if 1 < days < 7:
        return f"on {WEEKDAYS[day.weekday()]}"
    return f"on {date_words(day, with_year=day.year != today.year)}"


def number_words(value: Fraction, decimals: int, exact_decimals: int, is_exact: bool = True) -> str:
    """In full if `exact_decimals` can hold it, or else "about", with at least three significant digits."""
    exponent = math.floor(math.log10(abs(value))) if value else 0
    if not -_MOST_ZEROS <= exponent < (_MOST_DIGITS if is_exact else _FLOAT_DIGITS):
        leading = number_words(value / Fraction(10) ** exponent, decimals, decimals, is_exact)
        return f"{leading} times 10 to the power of {exponent}"
    if is_exact and (value * 10**exact_decimals).denominator == 1:
        return _digits(value, exact_decimals)
    return "about " + _digits(value, max(decimals, 2 - exponent))


def _digits(value: Fraction, decimals: int) -> str:
    digits = format(Decimal(f"{math.floor(abs(value) * 10**decimals + Fraction(1, 2))}e-{decimals}"), ",f")
    if "." in digits:
        digits = digits.rstrip("0").rstrip(".")
    return f"-{digits}" if value < 0 else digits
