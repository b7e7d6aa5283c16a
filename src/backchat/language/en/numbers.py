"""Written numbers as English words. What a number means in its sentence is for `quantities` to say."""

import re
from functools import lru_cache

# Nobody can follow the name of a number beyond the trillions, so its digits are read out instead.
MAX_NAMED_DIGITS = 15


@lru_cache(maxsize=2048)
def cardinal(value: int) -> str:
    return _named(value, "cardinal")


@lru_cache(maxsize=256)
def ordinal(value: int) -> str:
    return _named(value, "ordinal")


def _named(value: int, kind: str) -> str:
    from num2words import num2words  # imported late, because it loads fifty languages

    words: str = num2words(value, to=kind)
    # A comma would be a pause in mid-number.
    return words.replace(",", "").replace(" and ", " ")


def digits(written: str) -> str:
    return " ".join(cardinal(int(digit)) for digit in written if digit.isdecimal())


def number(written: str) -> str:
    """Reads "1,200", "3.14", ".5" or "007"."""
    whole, _, decimals = written.replace(",", "").partition(".")
    if not whole or whole.startswith("0") or len(whole) > MAX_NAMED_DIGITS:
        words = digits(whole)
    else:
        words = cardinal(int(whole))
    return f"{words} point {digits(decimals)}".lstrip() if decimals else words


def two_digits(value: int) -> str:
    """The minutes of a time, or the second half of a year."""
    return f"oh {cardinal(value)}" if value < 10 else cardinal(value)


def year(value: int) -> str:
    century, rest = divmod(value, 100)
    if value < 100 or value % 1000 < 10:
        return cardinal(value)
    return f"{cardinal(century)} {two_digits(rest) if rest else 'hundred'}"


def plural(words: str) -> str:
    return re.sub(r"y$", "ie", words) + "s"


def fraction(top: int, bottom: int) -> str:
    if bottom == 2:
        name = "half" if top == 1 else "halves"
    else:
        name = "quarter" if bottom == 4 else ordinal(bottom).removeprefix("one ")
        name += "" if top == 1 else "s"
    return f"{cardinal(top)} {name}"
