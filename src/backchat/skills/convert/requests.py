"""What a sentence asks to convert: an amount in one or two units, and the unit that it wants."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction

from backchat.skills.parsing.measures import (
    CELSIUS,
    DEGREES,
    FAHRENHEIT,
    GRAMS_PER_CUP,
    LIQUIDS,
    MEASURE_NAMED,
    Dimension,
    Measure,
)
from backchat.skills.parsing.quantities import Amount, Mention, find_quantities
from backchat.skills.parsing.words import has, without

_FILLING = (
    r"what|how (?:many|much|long|far|hot|cold|warm|heavy|tall|fast|big)|how|is|are|there|in|into|to|from|of|"
    r"the|an?|do|does|i|you|me|it|that|this|those|would|will|be|can|convert(?:ed|ing)?|conversion|difference|"
    r"change|turn|translate|makes?|up|equals?|equivalent|same|as|and|for|between|tell|know|need|want|help|"
    r"give|get|go|goes|fit|per|exactly|about|weighs?|if|have|with|understand|way|easy|calculate|figure out|"
    r"work out|amount|number|temperature|oven|show|roughly|measurements?|units?|comes?|like|correct|proper|"
    r"formula|rate|ratio|find|out|use|should|let"
)
_REWORDINGS = [
    (r"(?<![\d./])\b([1-9]) ([1-9]\d) (?=degrees|fah?ren|cel[sc]ius|grams|f\b)", r"\1\2 "),  # "three fifty"
    (r"\b(\d+) (degrees? )?(\w+ )?below 0", r"minus \1 \2\3"),
    (r"\bu s\b", "us"),
    (r" =", ""),
]


@dataclass(frozen=True)
class Conversion:
    given: tuple[Amount, ...]  # "5 feet 10 inches" is two
    wanted: tuple[Measure, ...]  # and so is "feet and inches"; empty if it was not said
    ingredient: str
    has_count: bool = True  # it was not "convert miles to kilometers"
    stray_words: str = ""


def read_conversion(text: str) -> Conversion | None:
    """None unless it has one thing to convert and at most one way to convert it."""
    for pattern, replacement in _REWORDINGS:
        text = re.sub(pattern, replacement, text)
    groups = find_quantities(text)
    if not 1 <= len(groups) <= 2:
        return None
    rest = text
    for group in reversed(groups):
        rest = f"{rest[: group[0].start]} {rest[group[-1].end :]}"
    groups.sort(key=lambda group: _rank(group[0], text))
    given, wanted = groups[0], groups[1] if len(groups) == 2 else []
    if any(mention.count is not None and not mention.is_article for mention in wanted):
        return None
    if not wanted and given[0].count is None:
        return None
    ingredient = ingredient_in(rest)
    conversion = Conversion(
        tuple(Amount(Fraction(1) if each.count is None else each.count, each.measure) for each in given),
        tuple(mention.measure for mention in wanted),
        ingredient,
        given[0].count is not None,
        without(_FILLING, rest.replace(ingredient, "")),
    )
    if given[0].count is None:
        conversion = replace(conversion, given=conversion.given[:1])
    return settled(conversion)


def read_wanted(text: str) -> tuple[Measure, ...]:
    """The unit of "and in grams?"; empty if the text says anything more."""
    groups = find_quantities(text)
    if len(groups) != 1 or groups[0][0].count is not None:
        return ()
    rest = f"{text[: groups[0][0].start]} {text[groups[0][-1].end :]}"
    return () if without(_FILLING, rest) else tuple(mention.measure for mention in groups[0])


def ingredient_in(text: str) -> str:
    return next((name for name in GRAMS_PER_CUP if has(name, text)), "")


def settled(conversion: Conversion) -> Conversion:
    """With "ounces" and "degrees" read in the light of the other unit."""
    if not conversion.wanted:
        return conversion

    def meant(measure: Measure, other: Measure) -> Measure:
        is_poured = not conversion.ingredient or conversion.ingredient in LIQUIDS
        if measure.singular == "ounce" and other.dimension is Dimension.VOLUME and is_poured:
            return MEASURE_NAMED["imperial fluid ounce" if "imperial" in other.singular else "fluid ounce"]
        if measure is DEGREES and other in (CELSIUS, FAHRENHEIT):
            return CELSIUS if other is FAHRENHEIT else FAHRENHEIT
        if measure is CELSIUS and other.dimension is Dimension.VOLUME:  # a recipe's "2 c"
            return MEASURE_NAMED["cup"]
        if other.singular.endswith(" per hour"):  # "70 miles an hour in kilometers"
            return MEASURE_NAMED.get(f"{measure.singular} per hour", measure)
        return measure

    given = tuple(
        replace(amount, measure=meant(amount.measure, conversion.wanted[0])) for amount in conversion.given
    )
    wanted = tuple(meant(measure, conversion.given[0].measure) for measure in conversion.wanted)
    return replace(conversion, given=given, wanted=wanted)


def _rank(mention: Mention, text: str) -> tuple[bool, bool, bool]:
    """Sorts the unit that is asked for after the one that is given."""
    follows_how_many = bool(re.search(r"\b(?:how (?:many|much)(?: of)?|number of) $", text[: mention.start]))
    return follows_how_many, mention.count is None, mention.is_article
