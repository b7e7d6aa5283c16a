"""Requests for a sum."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import msgspec

from backchat.errors import BackchatError
from backchat.skills.maths.steps import answer_words, in_steps, next_step, result_words
from backchat.skills.maths.sums import ImpossibleSum, NotASum, Worked
from backchat.skills.maths.whole_numbers import answer_about
from backchat.skills.parsing.durations import find_durations
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.quantities import find_quantities
from backchat.skills.parsing.words import MOST_CHARACTERS, has, tidy
from backchat.skills.skill import Answer, Kind, Link, Plan, Question, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import typed_tool
from backchat.tools.tool import Effects

_NAMES = re.compile(r"[a-z ]*(?:9/11|24/7|50 - 50|7 (?:- )?11|20/20)")  # they only look like sums
_MAYBE_A_DATE = re.compile(r"(?:what is )?[\d /-]+")  # or a score, or a phone number
_SOUND_ALIKE = [{f"1{digit}", f"{digit}0"} for digit in range(3, 10)]
_MAY_BE_A_SUM = r"\d+|pi|half .+|too?|double|triple|halve|squared?|cubed?|root|prime"
_MISSING_NUMBER = re.compile(r"\b(?:that|it|this)\b(?: number)?")
_LONE_NUMBER = re.compile(rf"(?<![\w.:/])(?<!- ){NUMBER}(?![\w.:/])(?: percent| dollars| euros)?")


@dataclass(frozen=True)
class SumRequest:
    expression: Annotated[str, "numbers and operators, such as (2 + 3) * 4"]
    lacks_number: bool = False  # the expression has a "that" where a number belongs
    before: Worked | None = None  # the result that the expression carries on from, if it is only a step
    result: Worked | None = None


class _Sum(msgspec.Struct, forbid_unknown_fields=True):
    expression: Annotated[str, msgspec.Meta(max_length=MOST_CHARACTERS, description="such as (2 + 3) * 4")]


def make(surroundings: Surroundings) -> "MathsSkill | None":
    return MathsSkill() if surroundings.settings.lang == "en" else None


class MathsSkill(Skill[SumRequest]):
    name = "maths"
    ability = "do sums"
    request_type = SumRequest

    def __init__(self) -> None:
        self.tools = [
            typed_tool("maths.calculate", "Work out a sum exactly.", _Sum, _calculate, Effects.NONE)
        ]

    def vocabulary(self) -> Sequence[str]:
        return ("plus", "minus", "times", "divided by", "percent of", "square root", "squared")

    def read(self, sentence: Sentence) -> SumRequest | None:
        text = sentence.tidy
        is_spaced = " - " in sentence.text
        if _NAMES.fullmatch(text) or (
            _MAYBE_A_DATE.fullmatch(text) and not sentence.is_meant and not is_spaced
        ):
            return None
        if not has(_MAY_BE_A_SUM, text):
            wants_help = has("maths?|calculation|sum|arithmetic|equation", text) and has(
                "help|solve|do", text
            )
            return SumRequest("", lacks_number=True) if wants_help and sentence.is_meant else None
        with_number, missing = _MISSING_NUMBER.subn("2", text, count=1)
        if missing and _answer(SumRequest(with_number)):
            return SumRequest(text, lacks_number=True)
        return SumRequest(text)

    def read_fragment(self, fragment: Sentence, earlier: SumRequest) -> SumRequest | None:
        text = fragment.tidy
        is_number = re.fullmatch(rf"({NUMBER})(?: percent)?", text)
        if earlier.lacks_number:  # a whole sum is read as a request of its own
            return (
                SumRequest(_MISSING_NUMBER.sub(text, earlier.expression, count=1))
                if is_number and earlier.expression
                else None
            )
        if has("remainder$", text):
            return SumRequest(f"{earlier.expression} {text}")
        if is_number and fragment.link is not Link.NONE:
            return SumRequest(_with_other_number(earlier.expression, text))
        return SumRequest(text, before=earlier.result) if earlier.result and not is_number else None

    def plan(self, request: SumRequest) -> Plan | None:
        if request.lacks_number and not request.expression:
            return Question("What's the sum?")
        if request.lacks_number and _MISSING_NUMBER.search(request.expression):
            return Question("Which number do you mean?")
        return _answer(
            replace(request, expression=tidy(request.expression[:MOST_CHARACTERS]), lacks_number=False)
        )

    def subjects_in(self, text: str) -> Sequence[Subject]:
        """A number, if it is the only one. With a unit, it is another skill's to notice."""
        text = tidy(text[:MOST_CHARACTERS])
        numbers = _LONE_NUMBER.findall(text)
        if (
            len(numbers) != 1
            or len(re.findall(NUMBER, text)) != 1
            or numbers == ["1"]
            or find_durations(text)
        ):
            return ()
        has_unit = any(each[0].count is not None and not each[0].is_article for each in find_quantities(text))
        return (
            ()
            if has_unit or has("am|pm|oclock|minus|negative", text)
            else [Subject(numbers[0], Kind.QUANTITY, only_for=self.name)]
        )


def _answer(request: SumRequest) -> Plan | None:
    text = request.expression
    try:
        if told := answer_about(text):
            words, number = told
            subjects = [] if number is None else [Subject(str(number), Kind.QUANTITY)]
            return Answer(words, subjects=subjects, settled=SumRequest(text))
        worked = next_step(request.before, text) if request.before else in_steps(text)
    except ImpossibleSum as error:
        return Refusal(str(error))
    except NotASum:
        return None
    subject = Subject(result_words(worked), Kind.QUANTITY)
    return Answer(answer_words(worked), subjects=[subject], settled=replace(request, result=worked))


def _with_other_number(expression: str, said: str) -> str:
    """Fifteen and fifty are heard for each other. Any other slip is likeliest in the last number."""
    numbers = list(re.finditer(rf"{NUMBER} percent" if "percent" in said else NUMBER, expression))
    if not numbers:
        return said
    slip = next((number for number in numbers if {number[0], said} in _SOUND_ALIKE), numbers[-1])
    return expression[: slip.start()] + said + expression[slip.end() :]


def _calculate(asked: _Sum) -> str:
    plan = _answer(SumRequest(tidy(asked.expression)))
    if not isinstance(plan, Answer):
        raise BackchatError(plan.words if isinstance(plan, Refusal) else "That is not a sum of numbers.")
    return plan.words
