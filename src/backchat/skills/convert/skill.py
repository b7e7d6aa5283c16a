"""Requests to convert between units. The answer says the amount back, so that a mishearing shows."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import msgspec

from backchat.errors import BackchatError
from backchat.skills.convert.requests import (
    Amount,
    Conversion,
    ingredient_in,
    read_conversion,
    read_wanted,
    settled,
)
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.parsing.measures import (
    DEGREES,
    GRAMS_PER_CUP,
    MEASURE_NAMED,
    SMALLER_UNITS,
    Dimension,
    Measure,
)
from backchat.skills.parsing.words import as_answer, has, is_question, tidy
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import number_words, sentence
from backchat.tools.tool import Effects

_NAME = "convert"
_say = answering(_NAME)
_DECIMALS, _EXACT_DECIMALS, _GIVEN_DECIMALS = 2, 4, 6
_LARGEST = 10**30
# If one of these is left over, what was read is not what was asked.
_CHANGES_THE_ANSWER = (
    r"\d\S*|half|quarter|double|twice|few|couple|square|cubic|imperial|uk|metric|australian|troy|dry|long|"
    r"leap|work\w*|warmer|colder|hotter|below|above|plus|minus|times|more|less|each"
)
_OF_UNEVEN_LENGTH = ("month", "year", "decade", "century")


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    amount: float
    unit: str
    to: str


class ConvertSkill:
    name = _NAME

    def __init__(self) -> None:
        self.tools = [typed_tool("convert.units", "Convert between units.", _Asked, _convert, Effects.NONE)]

    def vocabulary(self) -> Sequence[str]:
        return ("convert", "Celsius", "Fahrenheit", "ounces", "grams", "teaspoons", "tablespoons", "liters")

    def plan(self, request: Request) -> Plan | None:
        text = tidy(request.text)
        conversion = read_conversion(text)
        if not conversion:
            return None
        is_meant = request.is_about(_NAME)
        if not conversion.wanted:
            asks_to_convert = has("convert", text) and not conversion.stray_words
            return _say("Into what unit?", partial(_hear_unit, conversion)) if asks_to_convert else None
        is_same_unit = tuple(amount.measure for amount in conversion.given) == conversion.wanted
        if is_same_unit or has("^what (?:day|month|year|week)", text):
            return None
        if not conversion.stray_words:
            is_alike = conversion.given[0].measure.dimension is conversion.wanted[0].dimension
            return _answer(conversion) if is_meant or is_alike or conversion.ingredient else None
        if not is_meant:
            return None
        if has(_CHANGES_THE_ANSWER, conversion.stray_words):
            return _say("I couldn't follow that. Can you say just the amount and the two units?")
        is_comparable = _are_comparable(conversion.given[0].measure, conversion.wanted[0])
        is_about_time = conversion.wanted[0].dimension is Dimension.TIME
        return _answer(conversion) if conversion.has_count and is_comparable and not is_about_time else None


def _convert(asked: _Asked) -> str:
    conversion = read_conversion(tidy(f"{asked.amount:.12f} {asked.unit[:50]} into {asked.to[:50]}"))
    if not conversion or not conversion.wanted or conversion.stray_words:
        raise BackchatError("I don't know those units.")
    return _answer(conversion).say or ""


def _are_comparable(given: Measure, wanted: Measure) -> bool:
    dimensions = {given.dimension, wanted.dimension}
    return len(dimensions) == 1 or dimensions == {Dimension.VOLUME, Dimension.WEIGHT}


def _answer(conversion: Conversion) -> Plan:
    given, wanted = conversion.given[0].measure, conversion.wanted[0]
    hear_unit = partial(_hear_unit, conversion)
    if not _are_comparable(given, wanted):
        kinds = (
            f"{given.plural} measure {given.dimension.value}, and {wanted.plural} {wanted.dimension.value}"
        )
        return _say(f"I can't convert those: {kinds}.", hear_unit)
    if DEGREES in (given, wanted):
        return _say("I need to know which is Celsius, Fahrenheit or kelvins. Can you say it again?")
    base = sum((amount.count * amount.measure.size for amount in conversion.given), given.zero)
    if base and not Fraction(1, _LARGEST) < abs(base) < _LARGEST:
        return _say("That amount is out of my range.")
    is_exact = wanted.dimension is not Dimension.TIME or _has_exact_length(conversion)
    source = " ".join(_amount_words(amount, _GIVEN_DECIMALS) for amount in conversion.given)
    if given.dimension is not wanted.dimension:
        is_butter = "stick" in (given.singular, wanted.singular)
        ingredient = conversion.ingredient or ("butter" if is_butter else "")
        if not ingredient:
            question = "That depends on what it is. Flour, sugar, butter, water, or something else?"
            return _say(question, partial(_hear_ingredient, conversion))
        grams_per_ml = GRAMS_PER_CUP[ingredient] / MEASURE_NAMED["cup"].size
        base = base * grams_per_ml if given.dimension is Dimension.VOLUME else base / grams_per_ml
        is_exact = False
        source += f" of {ingredient}"
    result = _result_words(base, conversion.wanted, is_exact)
    return _say(sentence(f"{source} is {result}"), hear_unit)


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


def _hear_unit(conversion: Conversion, request: Request) -> Plan | None:
    """Such as "and in grams?" or "what about 3 cups?"."""
    text = as_answer(tidy(request.text))
    if wanted := read_wanted(text):
        return _answer(settled(replace(conversion, wanted=wanted)))
    if not conversion.wanted:
        return None
    other = read_conversion(text) or read_conversion(f"{text} {conversion.given[0].measure.plural.lower()}")
    if not other or other.wanted or other.stray_words or not has(r"\d\S*|half", text):
        return None
    asked = settled(
        replace(conversion, given=other.given, ingredient=other.ingredient or conversion.ingredient)
    )
    return _answer(asked) if _are_comparable(asked.given[0].measure, asked.wanted[0]) else None


def _hear_ingredient(conversion: Conversion, request: Request) -> Plan | None:
    text = as_answer(tidy(request.text))
    if len(text.split()) > 4 or is_question(text):
        return None
    if ingredient := ingredient_in(text):
        return _answer(replace(conversion, ingredient=ingredient))
    return (
        _say("I don't know what a cup of that weighs.")
        if len(text.split()) == 1 and text not in ("no", "thanks")
        else None
    )
