"""Requests for a sum. The answer says the sum back, so that a mishearing shows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated

import msgspec

from backchat.errors import BackchatError
from backchat.skills.convert.requests import read_conversion
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.maths.sums import ImpossibleSum, NotASum, Worked, work_out
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.words import MOST_CHARACTERS, as_answer, has, tidy
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import number_words, sentence
from backchat.tools.tool import Effects

_NAME = "maths"
_say = answering(_NAME)
_DECIMALS, _EXACT_DECIMALS = 4, 8
_OPERATORS = r"plus|minus|times|divided|over|multiplied|[-+*/x]|squared|cubed|to the"
_NEXT_STEP = re.compile(r" (?:and then|then|and(?= (?:add|subtract|multiply|divide|double) )|all(?= [dt])) ")
_NAMES = re.compile(r"[a-z ]*(?:9/11|24/7|50 - 50|7 (?:- )?11|20/20)")  # they only look like sums
_MAYBE_A_DATE = re.compile(r"(?:what is )?[\d /-]+")  # or a score, or a phone number
_SOUND_ALIKE = [{f"1{digit}", f"{digit}0"} for digit in range(3, 10)]
# How a request carries on from the last answer, and the sum that it then is.
_STEPS = [
    (rf"(?:(?:what is )?(?:that|it|this) )?((?:{_OPERATORS}) ?.*)", r"\1"),
    (r"add (.+?)(?: to (?:that|it))?", r"plus \1"),
    (r"(?:subtract|take away|take off) (.+?)(?: from (?:that|it))?", r"minus \1"),
    (r"(?:multiply|times) (?:that |it )?by (.+)", r"times \1"),
    (r"divide (?:that |it )?by (.+)", r"divided by \1"),
    (r"double (?:that|it)", "times 2"),
    (r"hal(?:f|ve) (?:of )?(?:that|it)", "divided by 2"),
    (r"square (?:that|it)", "squared"),
]  # fmt: skip


class _Sum(msgspec.Struct, forbid_unknown_fields=True):
    expression: Annotated[str, msgspec.Meta(max_length=MOST_CHARACTERS, description="such as (2 + 3) * 4")]


class MathsSkill:
    name = _NAME

    def __init__(self) -> None:
        self.tools = [
            typed_tool("maths.calculate", "Work out a sum exactly.", _Sum, _calculate, Effects.NONE)
        ]

    def vocabulary(self) -> Sequence[str]:
        return ("plus", "minus", "times", "divided by", "percent of", "square root", "squared")

    def plan(self, request: Request) -> Plan | None:
        text = tidy(request.text)
        is_meant = request.is_about(_NAME)
        is_spaced = " - " in request.text
        if _NAMES.fullmatch(text) or (_MAYBE_A_DATE.fullmatch(text) and not is_meant and not is_spaced):
            return None
        if has(r"\d+|pi|half .+|too?", text) and (plan := _answer(text)):
            return plan
        if not is_meant or read_conversion(text):
            return None
        if has(r"\d+", text):
            return _say("I couldn't follow that sum. Can you say just its numbers and operations?")
        wants_help = has("maths?|calculat(?:e|ion|or)|sum|arithmetic|equation", text)
        return _say("What's the sum?") if wants_help and has("help|solve|do", text) else None


def _calculate(asked: _Sum) -> str:
    try:
        return _words(_in_steps(tidy(asked.expression)))
    except ImpossibleSum as error:
        raise BackchatError(str(error)) from None
    except NotASum:
        raise BackchatError("That is not a sum of numbers.") from None


def _answer(text: str, last: Worked | None = None) -> Plan | None:
    try:
        worked = _step(last, text) if last else _in_steps(text)
    except ImpossibleSum as error:
        return _say(str(error))
    except NotASum:
        return None
    return _say(_words(worked), partial(_hear_more, text, last, worked))


def _in_steps(text: str) -> Worked:
    """Reads "2 plus 3, then times 4" as 20."""
    first, *steps = _NEXT_STEP.split(text)
    worked = work_out(first)
    for step in steps:
        after = _step(worked, step)
        worked = replace(after, words=f"{_words(worked)[:-1]}, and {after.words}")
    return worked


def _step(last: Worked, text: str) -> Worked:
    steps = (match.expand(form) for pattern, form in _STEPS if (match := re.fullmatch(pattern, text)))
    step = next(steps, None)
    if not step or last.is_percentage:
        raise NotASum
    exact = f"( {last.value.numerator} divided by {last.value.denominator} )"
    worked = work_out(f"{exact} {step}")
    words = _value_words(replace(last, currency="")).removeprefix("about ") + worked.words.partition(")")[2]
    return replace(worked, words=words, is_exact=worked.is_exact and last.is_exact, currency=last.currency)


def _hear_more(text: str, before: Worked | None, worked: Worked, request: Request) -> Plan | None:
    """Another step, or a correction such as "no, 50" to the sum in `text`."""
    said = tidy(request.text)
    answer = as_answer(said)
    numbers = list(re.finditer(NUMBER, text))
    if not re.fullmatch(NUMBER, answer) or answer == said or not numbers:
        return _answer(answer, worked)
    # Fifteen and fifty are heard for each other. Any other slip is likeliest in the last number.
    alike = (number for number in numbers if {number[0], answer} in _SOUND_ALIKE)
    slip = next(alike, numbers[-1])
    return _answer(text[: slip.start()] + answer + text[slip.end() :], before)


def _words(worked: Worked) -> str:
    value = _value_words(worked)
    is_a_fraction = worked.is_exact and not worked.is_percentage and 1 < worked.value.denominator <= 100
    if "/" in worked.words and is_a_fraction and abs(worked.value) < 1:  # it was asked in fractions
        value = f"{worked.value}, or {value}"
    return sentence(f"{worked.words} is {value}")


def _value_words(worked: Worked) -> str:
    if worked.is_percentage:
        return f"{number_words(worked.value * 100, 2, _DECIMALS, worked.is_exact)} percent"
    if worked.currency and 1 < abs(worked.value) < 10**9:
        amount = number_words(worked.value, 2, 2, worked.is_exact)
        return re.sub(r"\.\d$", r"\g<0>0", amount) + f" {worked.currency}s"
    return number_words(worked.value, _DECIMALS, _EXACT_DECIMALS, worked.is_exact)
