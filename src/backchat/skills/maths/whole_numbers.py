"""Questions about whole numbers: remainders, primes and factors."""

import math
import re
from collections.abc import Callable
from functools import lru_cache

from backchat.skills.maths.sums import ImpossibleSum
from backchat.skills.wording import listed

_LARGEST = 10**9  # trial division of this takes about 2 ms
_MOST_FACTORS_SPOKEN = 24
_PRIME = r"(?:an? )?prime(?: number)?"
_LEAD = r"(?:(?:tell me|do you know|check|give me|find|list|what (?:is|are)|the|if|whether|number|all) )*"
_REMAINDER = r"(?:(?:with|and|as|including|give me|what is|the|an?) )+remainders?"

Told = tuple[str, int | None]  # the answer, and the number that a later "that" stands for


def answer_about(text: str) -> Told | None:
    """Raises `ImpossibleSum`."""
    for pattern, tell in _QUESTIONS:
        if match := pattern.fullmatch(text):
            numbers = [int(number) for number in match.groups() if number]
            if max(numbers) > _LARGEST:
                raise ImpossibleSum("That number is too big for me to work out.")
            return tell(*numbers)
    return None


@lru_cache(maxsize=16)
def _prime_factors(number: int) -> tuple[int, ...]:
    for divisor in range(2, math.isqrt(number) + 1):
        if number % divisor == 0:
            return (divisor, *_prime_factors(number // divisor))
    return (number,) if number > 1 else ()


def _is_prime(number: int) -> bool:
    return len(_prime_factors(number)) == 1


def _remainder(dividend: int, divisor: int) -> Told:
    if not divisor:
        raise ImpossibleSum("Nothing can be divided by zero.")
    quotient, remainder = divmod(dividend, divisor)
    rest = f"remainder {remainder:,}" if remainder else "with no remainder"
    return f"{dividend:,} divided by {divisor:,} is {quotient:,}, {rest}.", None


def _divisible(dividend: int, divisor: int) -> Told:
    words, _ = _remainder(dividend, divisor)
    return f"{'No' if dividend % divisor else 'Yes'}, {words}", dividend


def _parity(number: int) -> Told:
    return f"{number:,} is {'odd' if number % 2 else 'even'}.", number


def _primality(number: int) -> Told:
    if number < 2:
        return f"No, {number} is not prime. Primes start at 2.", number
    if _is_prime(number):
        return f"Yes, {number:,} is prime.", number
    least = _prime_factors(number)[0]
    return f"No, {number:,} is not prime. It's {least:,} times {number // least:,}.", number


def _next_prime(number: int) -> Told:
    prime = number + 1
    while not _is_prime(prime):
        prime += 1
    return f"The next prime after {number:,} is {prime:,}.", prime


def _factorised(number: int) -> Told:
    factors = _prime_factors(number)
    if len(factors) < 2:
        return f"{number:,} {'is prime' if factors else 'has no prime factors'}.", number
    return f"{number:,} is {' times '.join(f'{factor:,}' for factor in factors)}.", number


def _factors(number: int) -> Told:
    if not number:
        return "Every whole number is a factor of 0.", number
    factors = {1}
    for prime in _prime_factors(number):
        factors |= {factor * prime for factor in factors}
    if len(factors) > _MOST_FACTORS_SPOKEN:
        return f"There are {len(factors):,} of them. {_factorised(number)[0]}", number
    return f"{number:,} divides by {listed([f'{factor:,}' for factor in sorted(factors)])}.", number


def _common_factor(first: int, second: int) -> Told:
    factor = math.gcd(first, second)
    return f"The greatest common factor of {first:,} and {second:,} is {factor:,}.", factor


def _common_multiple(first: int, second: int) -> Told:
    multiple = math.lcm(first, second)
    return f"The least common multiple of {first:,} and {second:,} is {multiple:,}.", multiple


_DIVISION = r"(?:divide )?(\d+)(?: is)?(?: divided by | by | over | ?/ ?)(\d+)"
_FORMS: list[tuple[str, Callable[..., Told]]] = [
    (rf"{_DIVISION} {_REMAINDER}", _remainder),
    (rf"(?:remainder|left over) (?:of|when|if|from|for) (?:you |i )?{_DIVISION}", _remainder),
    (r"is (\d+) (?:(?:evenly )?divisible by|a multiple of) (\d+)", _divisible),
    (rf"is (?:the number )?(\d+) {_PRIME}(?: or not| or composite)?|(?<=[fr] )(\d+) is {_PRIME}", _primality),
    (r"is (\d+) (?:an )?(?:odd|even)(?: or (?:an )?(?:odd|even))?(?: number)?", _parity),
    (r"(?:next|1st) prime(?: number)? (?:after|above) (\d+)", _next_prime),
    (r"(?:prime factor(?:s|i[sz]ation) of|factori[sz]e|factor) (\d+)", _factorised),
    (r"(?:factors|divisors) of (\d+)", _factors),
    (r"(?:(?:greatest|highest) common (?:factor|divisor)|gc[df]|hcf) of (\d+) and (\d+)", _common_factor),
    (r"(?:(?:least|lowest) common multiple|lcm) of (\d+) and (\d+)", _common_multiple),
]
_QUESTIONS = [(re.compile(f"{_LEAD}(?:{pattern})"), tell) for pattern, tell in _FORMS]
