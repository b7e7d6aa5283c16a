"""Works a conversion out. The answer says the amount back, so that a mishearing shows."""

from collections.abc import Sequence
from fractions import Fraction

from backchat.skills.convert.requests import Conversion
from backchat.skills.parsing.measures import (
    DEGREES,
    GRAMS_PER_CUP,
    MEASURE_NAMED,
    SMALLER_UNITS,
    Dimension,
    Measure,
)
from backchat.skills.parsing.quantities import Amount
from backchat.skills.skill import Answer, Kind, Question, Refusal, Subject
from backchat.skills.wording import number_words, sentence

_DECIMALS, _EXACT_DECIMALS, _GIVEN_DECIMALS = 2, 4, 6
_LARGEST = 10**30
_OF_UNEVEN_LENGTH = ("month", "year", "decade", "century")


def are_comparable(given: Measure, wanted: Measure) -> bool:
    dimensions = {given.dimension, wanted.dimension}
    return len(dimensions) == 1 or dimensions == {Dimension.VOLUME, Dimension.WEIGHT}


def in_base_units(amounts: Sequence[Amount]) -> Fraction:
    return sum((amount.count * amount.measure.size for amount in amounts), amounts[0].measure.zero)


def is_in_range(base: Fraction) -> bool:
    return not base or Fraction(1, _LARGEST) < abs(base) < _LARGEST


def quantity_words(amounts: Sequence[Amount], ingredient: str = "") -> str:
    words = " ".join(_amount_words(amount, _GIVEN_DECIMALS) for amount in amounts)
    return f"{words} of {ingredient}" if ingredient else words


def answer(conversion: Conversion) -> Answer | Question | Refusal:
    given, wanted = conversion.given[0].measure, conversion.wanted[0]
    if not are_comparable(given, wanted):
        kinds = (
            f"{given.plural} measure {given.dimension.value}, and {wanted.plural} {wanted.dimension.value}"
        )
        return Refusal(f"I can't convert those: {kinds}.")
    if DEGREES in (given, wanted):
        return Refusal("I need to know which is Celsius, Fahrenheit or kelvins.")
    base = in_base_units(conversion.given)
    if not is_in_range(base):
        return Refusal("That amount is out of my range.")
    is_exact = wanted.dimension is not Dimension.TIME or _has_exact_length(conversion)
    source = quantity_words(conversion.given)
    if tuple(amount.measure for amount in conversion.given) == conversion.wanted:
        return Answer(f"That's {source}.", subjects=[Subject(source, Kind.QUANTITY)])
    if given.dimension is not wanted.dimension:
        is_butter = "stick" in (given.singular, wanted.singular)
        ingredient = conversion.ingredient or ("butter" if is_butter else "")
        if not ingredient:
            return Question("That depends on what it is. Flour, sugar, butter, water, or something else?")
        if ingredient not in GRAMS_PER_CUP:
            return Refusal("I don't know what a cup of that weighs.")
        grams_per_ml = GRAMS_PER_CUP[ingredient] / MEASURE_NAMED["cup"].size
        base = base * grams_per_ml if given.dimension is Dimension.VOLUME else base / grams_per_ml
        is_exact = False
        source = quantity_words(conversion.given, ingredient)
    result = _result_words(base, conversion.wanted, is_exact)
    # Converting a rounded result again would show its error, so then "that" stands for what was given.
    is_reusable = "about" not in result and " or " not in result
    subject = Subject(result if is_reusable else source, Kind.QUANTITY)
    return Answer(sentence(f"{source} is {result}"), subjects=[subject])


def _has_exact_length(conversion: Conversion) -> bool:
    """A year is exactly 12 months, and one year 365 days, but 3 months are only about 13 weeks."""
    given, wanted = conversion.given[0], conversion.wanted[0]
    uneven = [measure for measure in (given.measure, wanted) if measure.singular in _OF_UNEVEN_LENGTH]
    return len(uneven) != 1 or (given.measure.singular == "year" and given.count == 1)


def _result_words(base: Fraction, wanted: Sequence[Measure], is_exact: bool) -> str:
    if len(wanted) > 1 and [SMALLER_UNITS.get(wanted[0].singular)] != [each.singular for each in wanted[1:]]:
        return ", or ".join(_result_words(base, [measure], is_exact) for measure in wanted)
    last = Amount((base - wanted[-1].zero) / wanted[-1].size, wanted[-1])
    if len(wanted) == 1 or base < wanted[0].size:
        return _amount_words(last, _EXACT_DECIMALS, is_exact)
    # It is rounded before it is divided up, or 182.87 cm would be 5 feet and 12 inches.
    rounded = round(last.count, 1)
    whole, rest = divmod(rounded, wanted[0].size / last.measure.size)
    parts = [Amount(Fraction(whole), wanted[0]), Amount(rest, last.measure)]
    words = " and ".join(_amount_words(part, 1) for part in parts if part.count)
    return words if is_exact and rounded == last.count else f"about {words}"


def _amount_words(amount: Amount, exact_decimals: int, is_exact: bool = True) -> str:
    number = number_words(amount.count, _DECIMALS, exact_decimals, is_exact)
    if is_exact and amount.count in (Fraction(1, 3), Fraction(2, 3)):
        return f"{amount.count} {amount.measure.singular}"
    return f"{number} {amount.measure.singular if number in ('1', 'about 1') else amount.measure.plural}"
