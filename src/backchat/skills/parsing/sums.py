"""Spoken arithmetic, worked out exactly.

A sentence is first rewritten with its operators between their operands, then read by recursive descent
with the usual precedence. Any word that is left over means that it was not understood.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.words import without

_LARGEST_EXPONENT_OF_TEN = 300  # within a float's range, and far past what anyone wants to hear
_MOST_EXACT_BITS = 4000  # a longer power is worked out in floating point
_MOST_FACTORIAL = 100
_MOST_DEPTH = 20


class NotASum(ValueError):
    pass


class ImpossibleSum(ValueError):
    """Its message is a sentence to speak."""


_TOO_BIG = "That number is too big for me to work out."


@dataclass(frozen=True)
class Worked:
    value: Fraction
    words: str  # the sum as it was understood, to be said back
    is_exact: bool = True
    is_percentage: bool = False
    currency: str = ""


_N = rf"(?:minus |negative |- )?(?:{NUMBER}|pi)"
_LIST = rf"{_N}(?: (?:and )?{_N})+"
_OPERATOR = r"plus|minus|times|divided by|over|multiplied by"
_SYNONYMS = [
    (r"\b(?:divided?|devided|divide it|dividing) (?:by|buy|bye|bi)\b", "divided by"),
    (r"\b(?:multipl(?:y|ied)|times(?:ed)?) (?:by|buy|with)\b", "times"),
    (r"(?<=[\d)]) (?:x|time|tines|lots of|multiply|multiplied)(?= (?:[\d(-]|minus|negative|pi))", " times"),
    (r"(?<=\d) (?:add|added to|pluss?|plus of)(?= \d)", " plus"),
    (r"(?<=\d) (?:take away|takeaway|subtract|less|subtracted by)(?= \d)", " minus"),
    (r"(?<=\d) (?:divide|divided)(?= \d)", " divided by"),
    (rf"\b(?:too?)(?= (?:{_OPERATOR})\b)|(?:(?<=plus )|(?<=minus )|(?<=times )|(?<=by ))too?$", "2"),
    (rf"\bfor(?= (?:{_OPERATOR}) )|(?:(?<=plus )|(?<=minus )|(?<=times )|(?<=by ))for$", "4"),
    (r"\b(?:subract|substract)\b", "subtract"),
    (r"\bsome of\b", "sum of"),
    (r"\b(?:square|squared) (?:root|route|roots)|\bsqrt\b", "square root"),
    (r"\bcubed? (?:root|route)|\bcubic root", "cube root"),
    (r"\bto the ([2-9])0 second\b", r"to the \g<1>2nd"),
    (r"\b(?:raised )?to the second(?: power)?\b", "squared"),
    (
        r"\b(?:raised )?to the (?:power (?:of )?)?((?:minus |negative )?\d+)(?:st|nd|rd|th)\b(?: power)?",
        r"power \1",
    ),
    (r"\b(?:raised )?to the (\d+) power\b", r"power \1"),
    (
        r"\b(?:raised )?to (?:the )?power(?: of)?\b|\braised to\b|\bto the(?= (?:minus |negative )?\d)",
        "power",
    ),
    (r"\bmod(?:ulo)?\b", "modulo"),
    (r"\bopen (?:bracket|paren\w*)", "("),
    (r"\bclosed? (?:bracket|paren\w*)", ")"),
    (r"\b(?:half|1/2) an?(?= \d)|\bhalf(?: of)?(?= \d)", "1/2 of"),
    (r"\bhalf\b", "1/2"),
    (r"\bpercentage\b", "percent"),
    (r"\bpie\b", "pi"),
]
_FILLING = (
    r"what|is|are|was|the|a|an|does|do|you|i|me|we|it|get|if|when|how much|how many|equals?|equal to|makes?|be|"
    r"would|will|tell|give|know|need|want|calculate|calculation|compute|solve|work out|figure out|find(?: out)?|"
    r"answer(?: to| for)?|result(?: of)?|value(?: of)?|solution(?: to)?|total(?: of)?|sum of|help(?: with)?|with|"
    r"comes? (?:out )?to|exactly|again|this|that|math|maths|problem|question|equation|let|like|number|"
    r"to(?= know|$)|for|as a decimal|in decimal|together|up|have|can|got|wondering|about|approximately"
)
_MONEY = r"dollars?|bucks|pounds?|quid|euros?"


def _joined(operator: str, numbers: str) -> str:
    return f" {operator} ".join(re.findall(_N, numbers))


def _mean(match: re.Match[str]) -> str:
    return f"( {_joined('plus', match[1])} ) divided by {len(re.findall(_N, match[1]))}"


# Sums whose verb comes first, and sums that are told as a story.
_FORMS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (rf"\b(?:add(?:ing)?(?: up| together)?|sum of|sum|total of) ({_LIST})", lambda match: _joined("plus", match[1])),
    (rf"\b(?:multiply(?:ing)?|product of) ({_LIST})", lambda match: _joined("times", match[1])),
    (rf"\b(?:average|mean) of ({_LIST})", _mean),
    (rf"\badd(?:ing)? ({_N}(?: percent)?) (?:to|onto|on to|with) ({_N})", r"\2 plus \1"),
    (rf"\b(?:subtract(?:ing)?|take(?: away)?|deduct) ({_N}(?: percent)?) (?:away )?(?:from|off(?: of)?) ({_N})", r"\2 minus \1"),
    (rf"({_N}) (?:subtracted from|taken (?:away )?from|less than) ({_N})", r"\2 minus \1"),
    (rf"({_N}(?: percent)?) more than ({_N})", r"\2 plus \1"),
    (rf"\b(?:multiply(?:ing)?|^times) ({_N}) (?:by|with|times) ({_N})", r"\1 times \2"),
    (rf"\bdivid(?:e|ing) ({_N}) (?:by|divided by) ({_N})", r"\1 divided by \2"),
    (rf"(?:\b(?:split|divide|share) (?:a )?)?({_N})(?: bill)? (?:(?:split|divided|shared) )?(?:evenly |equally )?"
     rf"(?:(?:between|among|amongst) ({_N})(?: \w+)?$|(?:into |in |by )?({_N}) (?:equal )?(?:ways|parts|people))",
     r"\1 divided by \2\3"),
    (rf"\bhow many times (?:does|can|will|would) ({_N}) (?:go|fit) (?:in ?to|in) ({_N})", r"\2 divided by \1"),
    (rf"\bremainder (?:of|when|if) (?:you )?({_N}) (?:is )?divided by ({_N})", r"\1 modulo \2"),
    (rf"\bdifference (?:between|of) ({NUMBER}) and ({NUMBER})",
     lambda match: " minus ".join(sorted(match.groups(), key=Fraction, reverse=True))),
    (rf"\b(?:increase|raise) ({_N}) by\b|({_N}) increased by\b", r"\1\2 plus"),
    (rf"\b(?:decrease|reduce) ({_N}) by\b|({_N}) (?:decreased|reduced) by\b", r"\1\2 minus"),
    (rf"({_N}) percent (?:off(?: of)?|discount (?:on|off|of|from)) (?:an? )?({_N})", r"\2 minus \1 percent"),
    (rf"({_N}) with (?:an? )?({_N}) percent (?:off|discount)", r"\1 minus \2 percent"),
    (rf"({_N}) (?:with|plus) (?:an? )?({_N}) percent (?:tip|tax|vat)", r"\1 plus \2 percent"),
    (rf"({_N}) percent (?:tip|tax|vat|gratuity) (?:be )?(?:on|for|of) (?:an? )?(?:bill of )?({_N})(?: bill| check| meal)?",
     r"\1 percent of \2"),
    (rf"\barea of an? ({_N}) (?:by|times) ({_N}) (?:room|rectangle|square)", r"\1 times \2"),
    (rf"\b(?:double|twice)(?: of)? ({_N})|({_N}) doubled", r"2 times \1\2"),
    (rf"\btriple(?: of)? ({_N})|({_N}) tripled", r"3 times \1\2"),
    (rf"\bhalve ({_N})|({_N}) halved", r"1/2 of \1\2"),
    (rf"\b(square|cube)(?: of)? ({_N})", r"\2 \1d"),
    (rf"\bfactorial(?: of)? ({_N})", r"\1 factorial"),
    (rf"\b(?:is|does) ({NUMBER}) and ({NUMBER})(?: make| equal)?$", r"\1 plus \2"),
]  # fmt: skip
_SHARES = [
    rf"\bwhat percent of (?P<whole>{_N}) is (?P<part>{_N})$",
    rf"(?P<part>{_N}) is what percent of (?P<whole>{_N})$",
    rf"\bwhat percent is (?P<part>{_N}) (?:out )?of (?P<whole>{_N})$",
    rf"(?P<part>{_N}) as a percent of (?P<whole>{_N})$",
    rf"(?P<part>{_N}) (?:out of|over|of) (?P<whole>{_N}) (?:as a|in|is what) percent$",
    r"(?P<part>\d+)/(?P<whole>\d+) (?:as a|in|to a|to) percent$",
]
_TOKEN = re.compile(rf"{NUMBER}|divided by|(?:square|cube) root(?: of)?|[a-z']+|\S")
_SYMBOLS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by", "over": "divided by", "^": "power"}


def work_out(text: str) -> Worked:
    """Raises `NotASum`, or `ImpossibleSum` for one such as a division by zero or a tower of powers."""
    said = text
    money = re.search(r"\b(?:dollar|euro)s?\b", text)
    text = _without_things_counted(text)
    for pattern, synonym in _SYNONYMS:
        text = re.sub(pattern, synonym, text)
    for pattern in _SHARES:
        if (share := re.search(pattern, text)) and not without(_FILLING, text[: share.start()]):
            return _share(share["part"], share["whole"])
    for pattern, form in _FORMS:
        text = re.sub(pattern, form, text)
    text = without(_FILLING, text.replace("=", " "))
    # In "2^3/4" and "8/2/2" the stroke is an operator like any other, not part of a fraction.
    if re.search(r"\^|/\S+/|\d/\d+ /|/ \d+/", text):
        text = text.replace("/", " / ")
    tokens = [_SYMBOLS.get(token, token) for token in _TOKEN.findall(text)]
    if re.fullmatch(r"(?:minus |negative |- )?[\d.]+(?: percent)?", text):
        raise NotASum
    worked = _Reader(tokens).whole()
    if worked.is_percentage:
        raise NotASum
    is_a_ratio = len(re.findall(_MONEY, said)) > 1 and "divided by" in tokens
    return replace(worked, currency=money[0].rstrip("s")) if money and not is_a_ratio else worked


def _without_things_counted(text: str) -> str:
    """ "3 apples plus 4 apples" is a sum. "3 feet plus 4 inches" is left with its words, and is not."""
    nouns = {noun.rstrip("s") for noun in re.findall(rf"(?<=\d )(?:{_MONEY}|[a-z]{{3,}}s)\b", text)}
    nouns -= {
        "plu",
        "minu",
        "time",
        "way",
        "part",
        "equal",
        "make",
        "doe",
        "le",
        "lot",
        "goe",
        "tine",
        "come",
    }
    return without(f"{nouns.pop()}s?", text) if len(nouns) == 1 else text


def _share(part_words: str, whole_words: str) -> Worked:
    part, whole = (
        _Reader([_SYMBOLS.get(word, word) for word in words.split()]).whole()
        for words in (part_words, whole_words)
    )
    return Worked(_divided(part.value, whole.value), f"{part.words} out of {whole.words}", is_percentage=True)


class _Reader:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]
        self._depth = 0

    def whole(self) -> Worked:
        worked = self._sum()
        if self._tokens:
            raise NotASum
        return worked

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else None

    def _sum(self) -> Worked:
        left = self._product()
        while operator := self._take("plus", "minus"):
            right = self._product()
            # "80 plus 15 percent" is 92, as on a calculator.
            amount = left.value * right.value if right.is_percentage else right.value
            if left.is_percentage:
                raise NotASum
            left = _combined(left, operator, right, left.value + (amount if operator == "plus" else -amount))
        return left

    def _product(self) -> Worked:
        left = self._portion()
        while operator := self._take("times", "divided by", "modulo"):
            right = self._portion()
            if operator == "times":
                value = left.value * right.value
            else:
                value = _divided(left.value, right.value)
                value = left.value % right.value if operator == "modulo" else value
            left = _combined(left, operator, right, value)
        return left

    def _portion(self) -> Worked:
        """ "15 percent of 80", or "3/4 of 18"."""
        left = self._power()
        if not self._take("of"):
            return left
        if not left.is_percentage and left.value.denominator == 1:  # "3 of 4" is no product
            raise NotASum
        right = self._nested(self._portion)
        return _combined(left, "of", right, left.value * right.value)

    def _power(self) -> Worked:
        if sign := self._take("minus", "negative"):
            inner = self._nested(self._power)
            if sign == "negative" and inner.words.endswith("squared"):
                return Worked(inner.value, f"negative {inner.words}", inner.is_exact)
            return Worked(-inner.value, f"{sign} {inner.words}", inner.is_exact, inner.is_percentage)
        base = self._operand()
        while suffix := self._take("squared", "cubed", "factorial", "percent"):
            base = _with_suffix(base, suffix)
        if not self._take("power"):
            return base
        exponent = self._nested(self._power)
        return _raised(
            base, exponent.value, f"{base.words} to the power of {exponent.words}", exponent.is_exact
        )

    def _operand(self) -> Worked:
        if not self._tokens:
            raise NotASum
        token = self._tokens.pop()
        if token == "(":
            inner = self._nested(self._sum)
            if not self._take(")"):
                raise NotASum
            return Worked(inner.value, f"({inner.words})", inner.is_exact)
        if token.startswith(("square root", "cube root", "root")):
            self._take("of")
            inner = self._nested(self._power)
            name, degree = ("cube", 3) if token.startswith("cube") else ("square", 2)
            return _raised(inner, Fraction(1, degree), f"the {name} root of {inner.words}")
        if token == "pi":
            return Worked(Fraction(math.pi), "pi", is_exact=False)
        if not re.fullmatch(NUMBER, token):
            raise NotASum
        value = _checked(Fraction(token))
        if token.isdecimal():
            return Worked(value, f"{int(token):,}")
        return Worked(value, token.replace("/", " over ") if value >= 1 else token)

    def _nested(self, read: Callable[[], Worked]) -> Worked:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise ImpossibleSum("That sum is too long for me to work out.")
        worked = read()
        self._depth -= 1
        return worked


def _combined(left: Worked, operator: str, right: Worked, value: Fraction) -> Worked:
    return Worked(_checked(value), f"{left.words} {operator} {right.words}", left.is_exact and right.is_exact)


def _divided(dividend: Fraction, divisor: Fraction) -> Fraction:
    if not divisor:
        raise ImpossibleSum("Nothing can be divided by zero.")
    return dividend / divisor


def _with_suffix(base: Worked, suffix: str) -> Worked:
    words = f"{base.words} {suffix}"
    if suffix == "percent":
        return Worked(base.value / 100, words, base.is_exact, is_percentage=True)
    if suffix != "factorial":
        return _raised(base, Fraction(2 if suffix == "squared" else 3), words)
    if base.value.denominator != 1 or base.value < 0:
        raise ImpossibleSum("Only a whole number from 0 up has a factorial.")
    if base.value > _MOST_FACTORIAL:
        raise ImpossibleSum(_TOO_BIG)
    return Worked(Fraction(math.factorial(int(base.value))), words)


def _raised(base: Worked, exponent: Fraction, words: str, is_exponent_exact: bool = True) -> Worked:
    is_exact = base.is_exact and is_exponent_exact
    if not base.value:
        if exponent <= 0:
            raise ImpossibleSum("That has no answer.")
        return Worked(Fraction(0), words, is_exact)
    if base.value < 0 and exponent.denominator % 2 == 0:
        raise ImpossibleSum("That has no answer among the real numbers.")
    # The size is checked before the power is worked out, which could otherwise take for ever.
    if abs(math.log10(abs(base.value)) * exponent) > _LARGEST_EXPONENT_OF_TEN:
        raise ImpossibleSum(_TOO_BIG)
    bits = max(base.value.numerator.bit_length(), base.value.denominator.bit_length())
    is_short = bits * max(abs(exponent.numerator), exponent.denominator) <= _MOST_EXACT_BITS
    if is_short and exponent.denominator == 1:
        return Worked(base.value**exponent.numerator, words, is_exact)
    sign = -1 if base.value < 0 and exponent.numerator % 2 else 1
    value = sign * Fraction(float(abs(base.value)) ** float(exponent))
    neat = value.limit_denominator(1000)
    if is_short and neat and neat**exponent.denominator == base.value**exponent.numerator:
        return Worked(neat, words, is_exact)
    return Worked(value, words, is_exact=False)


def _checked(value: Fraction) -> Fraction:
    if (
        value
        and abs(math.log10(abs(value.numerator)) - math.log10(value.denominator)) > _LARGEST_EXPONENT_OF_TEN
    ):
        raise ImpossibleSum(_TOO_BIG)
    return value
