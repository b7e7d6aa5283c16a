"""Requests to convert between units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated

import msgspec

from backchat.errors import BackchatError
from backchat.skills.convert.answers import answer, are_comparable, in_base_units, is_in_range, quantity_words
from backchat.skills.convert.requests import Conversion, ingredient_in, read_conversion, read_wanted, settled
from backchat.skills.parsing.measures import Dimension, Measure
from backchat.skills.parsing.quantities import Amount, find_quantities
from backchat.skills.parsing.words import MOST_CHARACTERS, has, tidy
from backchat.skills.skill import Kind, Link, Plan, Question, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import typed_tool
from backchat.tools.tool import Effects

# If one of these is left over, what was read is not what was asked.
_CHANGES_THE_ANSWER = (
    r"\d\S*|half|quarter|double|twice|few|couple|square|cubic|imperial|uk|metric|australian|troy|dry|long|"
    r"leap|work\w*|warmer|colder|hotter|below|above|plus|minus|times|more|less|each"
)
_ASKS_OF_NO_AMOUNT = r"(?:that|it|this|those) (?:be )?(?:in|into|to)|^how many .+ (?:is|are) (?:that|those)$"
# "8,849 meters (29,000 feet)" is one height. People round the second figure by up to this share.
_SAME_QUANTITY = Fraction(3, 100)


@dataclass(frozen=True)
class ConvertRequest:
    words: Annotated[str, "such as: 2 cups of flour in grams"] = ""  # from a brain, and yet to be read
    given: tuple[Amount, ...] = ()
    wanted: tuple[Measure, ...] = ()
    ingredient: str = ""


class _Asked(msgspec.Struct, forbid_unknown_fields=True):
    amount: float
    unit: str
    to: str


def make(surroundings: Surroundings) -> "ConvertSkill | None":
    return ConvertSkill() if surroundings.settings.lang == "en" else None


class ConvertSkill(Skill[ConvertRequest]):
    name = "convert"
    ability = "convert units"
    request_type = ConvertRequest

    def __init__(self) -> None:
        self.tools = [typed_tool("convert.units", "Convert between units.", _Asked, _convert, Effects.NONE)]

    def vocabulary(self) -> Sequence[str]:
        return ("convert", "Celsius", "Fahrenheit", "ounces", "grams", "teaspoons", "tablespoons", "liters")

    def read(self, sentence: Sentence) -> ConvertRequest | None:
        text = sentence.tidy
        if conversion := read_conversion(text):
            return _request(conversion) if _is_asked_for(conversion, text, sentence.is_meant) else None
        wanted = read_wanted(text) if has(_ASKS_OF_NO_AMOUNT, text) else ()
        return ConvertRequest(wanted=wanted) if wanted else None

    def read_fragment(self, fragment: Sentence, earlier: ConvertRequest) -> ConvertRequest | None:
        text = fragment.tidy
        if wanted := read_wanted(text):
            return ConvertRequest(wanted=wanted)
        other = read_conversion(text)
        if not other and earlier.given and fragment.link is not Link.NONE:  # a bare number keeps its unit
            other = read_conversion(f"{text} {earlier.given[0].measure.plural.lower()}")
        if (
            other
            and earlier.wanted
            and not other.wanted
            and not other.stray_words
            and has(r"\d\S*|half|an?", text)
        ):
            fits = are_comparable(other.given[0].measure, earlier.wanted[0])
            return _request(other) if fits else None
        name = re.sub(r"^(?:of|for|it is) ", "", text)
        is_one_word_answer = (
            fragment.link is Link.ANSWER and name.isalpha() and bool(earlier.given and earlier.wanted)
        )
        ingredient = ingredient_in(name) if len(name.split()) <= 3 and fragment.link is not Link.NONE else ""
        return ConvertRequest(ingredient=ingredient or name) if ingredient or is_one_word_answer else None

    def plan(self, request: ConvertRequest) -> Plan | None:
        if request.words:
            conversion = _read_strictly(request.words)
            return replace(answer(conversion), settled=_request(conversion)) if conversion else None
        if not request.wanted:
            return Question("Into what unit?") if request.given else None
        if not request.given:
            return Question(f"What amount do you want in {request.wanted[0].plural}?")
        return answer(settled(Conversion(request.given, request.wanted, request.ingredient)))

    def subjects_in(self, text: str) -> Sequence[Subject]:
        """Lengths of time are the timer's to notice."""
        text = tidy(text[:MOST_CHARACTERS])
        noticed: list[list[Amount]] = []
        subjects = []
        for mentions in find_quantities(text):
            # "A bit" and "a stone" are seldom amounts.
            amounts = [
                Amount(each.count, each.measure)
                for each in mentions
                if each.count is not None and not each.is_article
            ]
            if not amounts or amounts[0].measure.dimension is Dimension.TIME:
                continue
            if is_in_range(in_base_units(amounts)) and not any(
                _are_the_same(amounts, other) for other in noticed
            ):
                noticed.append(amounts)
                of_what = re.match(r" of (?:[a-z]+ ?){1,3}", text[mentions[-1].end :])
                subjects.append(
                    Subject(
                        quantity_words(amounts, ingredient_in(of_what[0]) if of_what else ""), Kind.QUANTITY
                    )
                )
        return subjects


def _request(conversion: Conversion) -> ConvertRequest:
    return ConvertRequest(given=conversion.given, wanted=conversion.wanted, ingredient=conversion.ingredient)


def _is_asked_for(conversion: Conversion, text: str, is_meant: bool) -> bool:
    if not conversion.wanted:
        return has("convert", text) and not conversion.stray_words
    given, wanted = conversion.given[0].measure, conversion.wanted[0]
    is_same_unit = tuple(amount.measure for amount in conversion.given) == conversion.wanted
    is_about_time = wanted.dimension is Dimension.TIME
    if has("^what (?:day|month|year|week)", text) or (
        is_same_unit and (is_about_time or not conversion.has_count)
    ):
        return False
    if not conversion.stray_words:
        is_weighed = are_comparable(given, wanted) and has("^(?:what|how|convert)", text)
        return is_meant or is_weighed or given.dimension is wanted.dimension or bool(conversion.ingredient)
    if not is_meant or is_same_unit or has(_CHANGES_THE_ANSWER, conversion.stray_words):
        return False
    return conversion.has_count and are_comparable(given, wanted) and not is_about_time


def _are_the_same(first: Sequence[Amount], second: Sequence[Amount]) -> bool:
    gap = abs(in_base_units(first) - in_base_units(second))
    is_close = gap <= _SAME_QUANTITY * abs(in_base_units(first) - first[0].measure.zero)
    return first[0].measure.dimension is second[0].measure.dimension and is_close


def _read_strictly(words: str) -> Conversion | None:
    conversion = read_conversion(tidy(words[:MOST_CHARACTERS]))
    return conversion if conversion and conversion.wanted and not conversion.stray_words else None


def _convert(asked: _Asked) -> str:
    conversion = _read_strictly(f"{asked.amount:.12f} {asked.unit[:50]} into {asked.to[:50]}")
    if not conversion:
        raise BackchatError("I don't know those units.")
    return answer(conversion).words
