"""A sum of one or more steps, and its answer, which says the sum back so that a mishearing shows."""

import re
from dataclasses import replace
from fractions import Fraction

from backchat.skills.maths.phrasing import exact_words
from backchat.skills.maths.sums import NotASum, Worked, work_out
from backchat.skills.parsing.measures import MEASURE_NAMED
from backchat.skills.wording import counted, number_words, sentence

_DECIMALS, _EXACT_DECIMALS = 4, 8
_LARGEST_DENOMINATOR = 100  # a finer fraction is harder to follow than its decimal
_OPERATORS = r"plus|minus|times|divided|over|multiplied|[-+*/x]|squared|cubed|to the"
_NEXT_STEP = re.compile(r" (?:and then|then|and(?= (?:add|subtract|multiply|divide|double) )|all(?= [dt])) ")
# A later step of a sum, as in "2 plus 3, then double it", and the operation that it is.
_STEPS = [
    (rf"(?:(?:what is )?(?:that|it|this) )?((?:{_OPERATORS}) ?.*)", r"\1"),
    (r"add (.+?)(?: tip| tax)?(?: to (?:that|it))?", r"plus \1"),
    (r"(?:subtract|take away|take off) (.+?)(?: from (?:that|it))?", r"minus \1"),
    (r"(?:multiply|times) (?:that |it )?by (.+)", r"times \1"),
    (r"divide (?:that |it )?by (.+)", r"divided by \1"),
    (r"double (?:that|it)", "times 2"),
    (r"hal(?:f|ve) (?:of )?(?:that|it)", "divided by 2"),
    (r"square (?:that|it)", "squared"),
]  # fmt: skip


def in_steps(text: str) -> Worked:
    """Reads "2 plus 3, then times 4" as 20."""
    first, *steps = _NEXT_STEP.split(text)
    worked = work_out(first)
    for step in steps:
        after = next_step(worked, step)
        worked = replace(after, words=f"{answer_words(worked)[:-1]}, and {after.words}")
    return worked


def next_step(last: Worked, text: str) -> Worked:
    steps = (match.expand(form) for pattern, form in _STEPS if (match := re.fullmatch(pattern, text)))
    step = next(steps, None)
    if not step or last.is_percentage:
        raise NotASum
    worked = work_out(f"( {last.value.numerator} divided by {last.value.denominator} ) {step}")
    if worked.measure and worked.measure != last.measure:
        raise NotASum
    start = _number_words(last).removeprefix("about ")
    return replace(
        last,
        value=worked.value,
        words=start + worked.words.partition(")")[2],
        is_exact=worked.is_exact and last.is_exact,
    )


def answer_words(worked: Worked) -> str:
    value = _value_words(worked)
    is_a_fraction = (
        worked.is_exact and not worked.is_percentage and 1 < worked.value.denominator <= _LARGEST_DENOMINATOR
    )
    if "/" in worked.words and is_a_fraction and abs(worked.value) < 1:  # it was asked in fractions
        if worked.measure:
            article = "an" if worked.measure.singular.startswith(("a", "i", "o", "hour")) else "a"
            value = f"{worked.value} of {article} {worked.measure.singular}{_in_spoons(worked)}"
        else:
            value = f"{worked.value}, or {value}"
    elif "/" in worked.words and is_a_fraction and worked.measure and worked.value > 1:
        whole, part = divmod(worked.value, 1)
        value = f"{whole:,} and {part} {worked.measure.plural}"
    return sentence(f"{worked.words} is {value}")


def result_words(worked: Worked) -> str:
    """The result, for a later request to start from. A third stays exact."""
    if worked.is_percentage or worked.currency:
        return _value_words(worked).removeprefix("about ")
    if worked.is_exact and worked.value.denominator <= _LARGEST_DENOMINATOR:
        number = exact_words(worked.value, as_fraction="/" in worked.words)
    else:
        number = _number_words(worked).removeprefix("about ").replace("-", "negative ", worked.value < 0)
    return _with_measure(number, worked)


def _value_words(worked: Worked) -> str:
    if worked.is_percentage:
        return f"{number_words(worked.value * 100, 2, _DECIMALS, worked.is_exact)} percent"
    if worked.currency and 1 < abs(worked.value) < 10**9:
        amount = number_words(worked.value, 2, 2, worked.is_exact)
        return re.sub(r"\.\d$", r"\g<0>0", amount) + f" {worked.currency}s"
    return _with_measure(_number_words(worked), worked)


def _number_words(worked: Worked) -> str:
    return number_words(worked.value, _DECIMALS, _EXACT_DECIMALS, worked.is_exact)


def _with_measure(number: str, worked: Worked) -> str:
    if not worked.measure:
        return number
    return f"{number} {worked.measure.singular if worked.value == 1 else worked.measure.plural}"


def _in_spoons(worked: Worked) -> str:
    """No kitchen has a measure for 3/8 of a cup."""
    if worked.measure != MEASURE_NAMED["cup"] or worked.value.denominator <= 4:
        return ""
    for spoon in ("tablespoon", "teaspoon"):
        count: Fraction = worked.value * MEASURE_NAMED["cup"].size / MEASURE_NAMED[spoon].size
        if count.denominator == 1:
            return f", or {counted(int(count), spoon)}"
    return ""
