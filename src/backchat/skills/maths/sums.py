"""A sum, worked out exactly by recursive descent with the usual precedence.

Any word that is left over means that it was not understood.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from backchat.skills.maths.phrasing import sum_tokens, without_measure
from backchat.skills.parsing.measures import Measure
from backchat.skills.parsing.numbers import NUMBER

_LARGEST_EXPONENT_OF_TEN = 300  # within a float's range, and far past what anyone wants to hear
_MOST_EXACT_BITS = 4000  # a longer power is worked out in floating point
_MOST_FACTORIAL = 100
_MOST_DEPTH = 20
_TOO_BIG = "That number is too big for me to work out."


class NotASum(ValueError):
    pass


class ImpossibleSum(ValueError):
    """Its message is a sentence to speak."""


@dataclass(frozen=True)
class Worked:
    value: Fraction
    words: str  # the sum as it was understood, to be said back
    is_exact: bool = True
    is_percentage: bool = False
    currency: str = ""
    measure: Measure | None = None


def work_out(text: str) -> Worked:
    """Raises `NotASum`, or `ImpossibleSum` for one such as a division by zero or a tower of powers."""
    text, measure, measured_numbers = without_measure(text)
    tokens = sum_tokens(text)
    lone_number = (
        NUMBER if measure else r"[\d.]+"
    )  # "what is 3/4?" asks for a decimal, "3/4 of a cup" does not
    if re.fullmatch(rf"(?:minus |negative )?(?:{lone_number})|pi", " ".join(tokens)):
        raise NotASum
    if "out of" in tokens and "percent" in text:
        split = tokens.index("out of")
        part, whole = _Reader(tokens[:split]).whole(), _Reader(tokens[split + 1 :]).whole()
        share = _combined(part, "out of", whole, _divided(part.value, whole.value))
        return replace(share, is_percentage=True)
    worked = _Reader(tokens).whole()
    if worked.is_percentage:
        raise NotASum
    if measure:
        return replace(worked, measure=_unit_of_result(tokens, measure, measured_numbers))
    currencies = re.findall(r"\b(dollar|euro)s?\b", text)
    is_a_ratio = len(currencies) > 1 and "divided by" in tokens
    return replace(worked, currency=currencies[0]) if currencies and not is_a_ratio else worked


def _unit_of_result(tokens: list[str], measure: Measure, measured_numbers: list[str]) -> Measure | None:
    """Raises `NotASum` where it would be another unit, as for feet times feet."""
    operators = set(tokens) & {"times", "divided by", "modulo", "power", "squared", "cubed", "square root"}
    is_divisor = tokens[-2:] == ["divided by", measured_numbers[-1]]
    if len(measured_numbers) == 2 and len(tokens) == 3 and is_divisor:
        return None
    may_scale = len(measured_numbers) == 1 and not is_divisor
    if operators - ({"times", "divided by"} if may_scale else set()):
        raise NotASum
    return measure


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
        """Such as "15 percent of 80", or "3/4 of 18"."""
        left = self._power()
        if not self._take("of"):
            return left
        if not left.is_percentage and left.value.denominator == 1:  # "3 of 4" is no product
            raise NotASum
        right = self._nested(self._portion)
        return _combined(left, "of", right, left.value * right.value)

    def _power(self) -> Worked:
        if self._take("minus"):
            inner = self._nested(self._power)
            return Worked(-inner.value, f"minus {inner.words}", inner.is_exact, inner.is_percentage)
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
        if token == "negative":  # it is a part of the number's name, so "negative 3 squared" is 9
            inner = self._nested(self._operand)
            return Worked(-inner.value, f"negative {inner.words}", inner.is_exact)
        if token == "(":
            inner = self._nested(self._sum)
            if not self._take(")"):
                raise NotASum
            return Worked(inner.value, f"({inner.words})", inner.is_exact)
        if token in ("square root", "cube root", "root"):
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
    if abs(_exponent_of_ten(base.value) * exponent) > _LARGEST_EXPONENT_OF_TEN:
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


def _exponent_of_ten(value: Fraction) -> Fraction:
    return Fraction(math.log10(abs(value.numerator)) - math.log10(value.denominator))


def _checked(value: Fraction) -> Fraction:
    if value and abs(_exponent_of_ten(value)) > _LARGEST_EXPONENT_OF_TEN:
        raise ImpossibleSum(_TOO_BIG)
    return value
