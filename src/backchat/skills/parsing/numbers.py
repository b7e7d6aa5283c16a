"""Numbers, from words to digits and from digits to exact values."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction

# A number in tidy text: "12", "2.5" or "3/4".
NUMBER = r"\d+(?:\.\d+|/0*[1-9]\d*)?"
AMOUNT_WORDS = {"a": "1", "an": "1", "half": "1/2", "quarter": "1/4"}  # which stay words in tidy text

_UP_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_SMALL = {word: value for value, word in enumerate(_UP_TO_NINETEEN.split())} | {"nought": 0}
_TENS = {
    "twenty": 20, "thirty": 30, "forty": 40, "fourty": 40, "fifty": 50, "sixty": 60, "seventy": 70,
    "eighty": 80, "ninety": 90,
}  # fmt: skip
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
# "Second" is left to the readers, since it is also a unit of time.
_ORDINALS = {
    "first": 1, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8, "ninth": 9,
    "tenth": 10, "eleventh": 11, "twelfth": 12, "thirteenth": 13, "fourteenth": 14, "fifteenth": 15,
    "sixteenth": 16, "seventeenth": 17, "eighteenth": 18, "nineteenth": 19, "twentieth": 20, "thirtieth": 30,
    "hundredth": 100,
}  # fmt: skip
_PARTS = {"half": 2, "halve": 2, "quarter": 4} | {word: n for word, n in _ORDINALS.items() if n > 1}
_PART = "|".join(_PARTS)
_DIGITS = re.compile(r"\d+(\.\d+)?")


def in_digits(text: str) -> str:
    """Writes "two and a half thousand" as "2500", "seven oh five" as "7 05", "twenty first" as "21st"."""
    words = text.split()
    written: list[str] = []
    at = 0
    while at < len(words):
        number, at = _next_number(words, at)
        written.append(number)
    text = " ".join(written)
    text = re.sub(r"\b(?:oh|o|0) ([1-9])\b(?![./:])", r"0\1", text)
    text = _with_fractions(re.sub(r"(?<=\d) and half\b(?! past)", " and a half", text))
    text = re.sub(r"\b([23])0 (first|third|fourth|fifth|sixth|seventh|eighth|ninth)\b", _late_ordinal, text)
    return " ".join(ordinal(_ORDINALS[word]) if word in _ORDINALS else word for word in text.split())


def ordinal(number: int) -> str:
    if number % 100 in (11, 12, 13):
        return f"{number}th"
    return str(number) + {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")


def _late_ordinal(match: re.Match[str]) -> str:
    return ordinal(int(match[1]) * 10 + _ORDINALS[match[2]])


def _next_number(words: Sequence[str], at: int) -> tuple[str, int]:
    """The number that starts at `at`, or else the word there; and where the text goes on."""
    total = Fraction(0)
    end = at
    last_scale = 10**15
    while group := _group(words, end if end == at else _past_joiner(words, end)):
        value, after = group
        if words[after : after + 3] == ["and", "a", "half"] and _word(words, after + 3) in _SCALES:
            value, after = value + Fraction(1, 2), after + 3
        scale = _SCALES.get(_word(words, after), 1)
        if value * scale >= last_scale and end > at:
            break
        total += value * scale
        last_scale = scale
        end = after if scale == 1 else after + 1
        if scale == 1:
            break
    is_already_digits = end == at + 1 and words[at][0].isdigit()
    if end == at or is_already_digits:
        return words[at], at + 1
    return _written(total), end


def _group(words: Sequence[str], at: int) -> tuple[Fraction, int] | None:
    """A number that needs no word larger than "hundred"."""
    word, following = _word(words, at), _word(words, at + 1)
    multipliers = {"hundred", "dozen", *_SCALES}
    if _DIGITS.fullmatch(word):
        value, end = Fraction(word), at + 1
    elif word == "a" and following in multipliers:
        value, end = Fraction(1), at + 1
    elif word in multipliers:
        value, end = Fraction(1), at
    elif small := _below_hundred(words, at):
        value, end = Fraction(small[0]), small[1]
    elif word == "point" and _decimals(words, at):
        value, end = Fraction(0), at
    else:
        return None
    if _word(words, end) == "dozen":
        return value * 12, end + 1
    if _word(words, end) == "hundred":
        value, end = value * 100, end + 1
        if rest := _below_hundred(words, _past_joiner(words, end)):
            value, end = value + rest[0], rest[1]
    if decimals := _decimals(words, end):
        value, end = value + decimals[0], decimals[1]
    return value, end


def _below_hundred(words: Sequence[str], at: int) -> tuple[int, int] | None:
    word = _word(words, at)
    if word in _SMALL:
        return _SMALL[word], at + 1
    if word not in _TENS:
        return None
    units = _SMALL.get(_word(words, at + 1), 0)
    return (_TENS[word] + units, at + 2) if 1 <= units <= 9 else (_TENS[word], at + 1)


def _decimals(words: Sequence[str], at: int) -> tuple[Fraction, int] | None:
    """Such as "point oh five", or "point twenty five"."""
    if _word(words, at) != "point":
        return None
    digits = ""
    end = at + 1
    while True:
        word = _word(words, end)
        if word in ("oh", "o"):
            digits, end = digits + "0", end + 1
        elif word.isdecimal():
            digits, end = digits + word, end + 1
        elif small := _below_hundred(words, end):
            digits, end = digits + str(small[0]), small[1]
        else:
            return (Fraction("0." + digits), end) if digits else None


def _past_joiner(words: Sequence[str], at: int) -> int:
    return at + 1 if _word(words, at) in ("and", ",") else at


def _word(words: Sequence[str], at: int) -> str:
    return words[at] if at < len(words) else ""


def _with_fractions(text: str) -> str:
    """A lone "half" or "quarter" stays a word, as in "half past 7"."""

    def fraction(match: re.Match[str]) -> str:
        count = match["count"]
        return f"{count if count.isdigit() else 1}/{_PARTS[match['part']]}"

    def mixed(match: re.Match[str]) -> str:
        part = Fraction(match[2])
        return _written(int(match[1]) + part) if part < 1 else match[0]

    text = re.sub(rf"(?<![\d./:])\b(?P<count>\d+) (?P<part>{_PART})s\b", fraction, text)
    not_a_part = r"(?! (?:timer|alarm|reminder|1|past|to \d|after|till?|before)\b)"
    text = re.sub(rf"(?<![\d./:])\b(?P<count>an?|1) (?P<part>{_PART})\b{not_a_part}", fraction, text)
    return re.sub(r"(?<![\d./:])\b(\d+) (?:and )?(\d/[1-9]\d?)\b(?![./:])", mixed, text)


def _written(value: Fraction) -> str:
    decimal = Decimal(value.numerator) / value.denominator
    return format(decimal, "f") if decimal == value else str(value)
