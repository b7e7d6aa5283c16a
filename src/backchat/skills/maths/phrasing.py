"""The many ways to say a sum, rewritten as one: operands with their operators between them."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from backchat.skills.parsing.measures import GRAMS_PER_CUP, Measure
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.quantities import find_quantities
from backchat.skills.parsing.words import has, without

_N = rf"(?:minus |negative |- )?(?:{NUMBER}|pi)"
_SHARE = rf"{_N}(?: percent)?"
_LIST = rf"{_N}(?: (?:and )?{_N})+"
_OPERATOR = r"plus|minus|times|divided by|over|multiplied by"
_AFTER_OPERATOR = r"(?:(?<=plus )|(?<=minus )|(?<=times )|(?<=by ))"
_TO_THE = r"\b(?:raised )?to the"
_SYNONYMS = [
    (r"\b(?:divided?|devided|divide it|dividing) (?:by|buy|bye|bi)\b", "divided by"),
    (r"\b(?:multipl(?:y|ied)|times(?:ed)?) (?:by|buy|with)\b", "times"),
    (r"(?<=[\d)]) (?:x|time|tines|lots of|multiply|multiplied)(?= (?:[\d(-]|minus|negative|pi))", " times"),
    (r"(?<=\d) (?:add|added to|pluss)(?= \d)", " plus"),
    (r"(?<=\d) (?:take away|takeaway|subtract|less|subtracted by)(?= \d)", " minus"),
    (r"(?<=\d) (?:divide|divided)(?= \d)", " divided by"),
    # A transcriber writes "two" and "four" as the commoner words that sound the same.
    (rf"\btoo?(?= (?:{_OPERATOR})\b)|{_AFTER_OPERATOR}too?$", "2"),
    (rf"\bfor(?= (?:{_OPERATOR}) )|{_AFTER_OPERATOR}for$", "4"),
    (r"\b(?:subract|substract)\b", "subtract"),
    (r"\bsome of\b", "sum of"),
    (r"\bpie\b", "pi"),
    (r"\bsquared? (?:root|route|roots)\b|\bsqrt\b", "square root"),
    (r"\b(?:cubed?|cubic) (?:root|route)", "cube root"),
    (rf"{_TO_THE} ([2-9])0 second\b", r"to the \g<1>2nd"),
    (rf"{_TO_THE} second(?: power)?\b", "squared"),
    (rf"{_TO_THE} (?:power (?:of )?)?((?:minus |negative )?\d+)(?:st|nd|rd|th| power)\b(?: power)?", r"^ \1"),
    (rf"\b(?:raised )?to (?:the )?power(?: of)?\b|\braised to\b|{_TO_THE}(?= {_N})", "power"),
    (rf"\b(square|cube)(?: of)? ({_N})", r"\2 \1d"),
    (r"\bfactorial(?: of)? (\d[\d.]*)", r"\1 factorial"),
    (r"\bmod(?:ulo)?\b", "modulo"),
    (r"\bopen (?:bracket|paren\w*)", "("),
    (r"\bclosed? (?:bracket|paren\w*)", ")"),
    (r"\b(?:half|1/2) an?(?= \d)|\bhalf(?: of)?(?= \d| negative)", "1/2 of"),
    (r"\bhalf\b", "1/2"),
    (r"\bpercentage\b", "percent"),
]
_FILLING = (
    r"what|is|are|was|the|a|an|does|do|you|i|me|we|it|get|if|when|how much|how many|equal to|equals?|makes?|"
    r"be|would|will|tell|give|know|need|want|calculate|calculation|compute|solve|work out|figure out|"
    r"find(?: out)?|answer(?: to| for)?|(?:result|value|total)(?: of)?|solution(?: to)?|sum of|help|with|"
    r"comes? (?:out )?to|exactly|again|this|that|maths?|problem|question|equation|let|like|number|for|"
    r"to(?= know|$)|as a decimal|in decimal|together|up|have|can|got|wondering|about|approximately"
)
_NOT_THINGS = r"plus|minus|times|tines|ways|parts|equals|makes|does|less|lots|goes|comes"
_THINGS = re.compile(rf"(?<=\d )(?!(?:{_NOT_THINGS})\b)(?:dollar|pound|quid|euro|[a-z]{{3,}}(?=s\b))")


def _joined(operator: str, numbers: str) -> str:
    return f" {operator} ".join(re.findall(_N, numbers))


def _mean(match: re.Match[str]) -> str:
    return f"( {_joined('plus', match[1])} ) divided by {len(re.findall(_N, match[1]))}"


def _difference(match: re.Match[str]) -> str:
    return " minus ".join(sorted(match.groups(), key=Fraction, reverse=True))


# Sums whose verb comes first, and sums that are told as a story.
_FORMS: list[tuple[str, str | Callable[[re.Match[str]], str]]] = [
    (rf"\b(?:add(?:ing)?(?: up| together)?|sum(?: of)?|total of) ({_LIST})", lambda m: _joined("plus", m[1])),
    (rf"\b(?:multiply(?:ing)?|product of) ({_LIST})", lambda m: _joined("times", m[1])),
    (rf"\b(?:average|mean) of ({_LIST})", _mean),
    (rf"\bdifference (?:between|of) ({NUMBER}) and ({NUMBER})", _difference),
    (rf"\badd(?:ing)? ({_SHARE}) (?:to|onto|on to|with) ({_N})", r"\2 plus \1"),
    (rf"\b(?:subtract(?:ing)?|take(?: away)?|deduct) ({_SHARE}) (?:away )?(?:from|off(?: of)?) ({_N})",
     r"\2 minus \1"),
    (rf"({_SHARE}) (?:subtracted from|taken (?:away )?from|less than) ({_N})", r"\2 minus \1"),
    (rf"({_SHARE}) more than ({_N})", r"\2 plus \1"),
    (rf"\b(?:multiply(?:ing)?|^times) ({_N}) (?:by|with|times) ({_N})", r"\1 times \2"),
    (rf"\bdivid(?:e|ing) ({_N}) (?:by|divided by) ({_N})(?: \w+)?$", r"\1 divided by \2"),
    (rf"(?:\b(?:split|divide|share) (?:a )?)?({_N})(?: bill)?(?: split| divided| shared)?"
     r"(?: evenly| equally)? "
     rf"(?:(?:between|among) ({_N})(?: \w+)?$|(?:into |in |by )?({_N}) (?:equal )?(?:ways|parts|people))",
     r"\1 divided by \2\3"),
    (rf"\bhow many times (?:does|can|will|would) ({_N}) (?:go|fit) (?:in ?to|in) ({_N})",
     r"\2 divided by \1"),
    (rf"\bremainder (?:of|when|if) (?:you )?({_N}) (?:is )?divided by ({_N})", r"\1 modulo \2"),
    (rf"(?:\b(?:increase|raise) ({_N})|({_N}) increased) by ({_SHARE})", r"\1\2 plus \3"),
    (rf"(?:\b(?:decrease|reduce) ({_N})|({_N}) (?:decreased|reduced)) by ({_SHARE})", r"\1\2 minus \3"),
    (rf"({_N}) percent (?:off(?: of)?|discount (?:on|off|of|from)) (?:an? )?({_N})", r"\2 minus \1 percent"),
    (rf"({_N}) with (?:an? )?({_N}) percent (?:off|discount)", r"\1 minus \2 percent"),
    (rf"({_N}) (?:with|plus) (?:an? )?({_N}) percent (?:tip|tax|vat)", r"\1 plus \2 percent"),
    (rf"({_N}) percent (?:tip|tax|vat) (?:be )?(?:on|for|of) (?:an? )?(?:bill of )?({_N})(?: bill)?",
     r"\1 percent of \2"),
    (rf"\barea of an? ({_N}) (?:by|times) ({_N}) (?:room|rectangle|square)", r"\1 times \2"),
    (rf"\b(?:double|twice)(?: of)? ({_N})|({_N}) doubled", r"2 times \1\2"),
    (rf"\btriple(?: of)? ({_N})|({_N}) tripled", r"3 times \1\2"),
    (rf"\bhalve ({_N})|({_N}) halved", r"1/2 of \1\2"),
    (rf"\b(?:is|does) ({NUMBER}) and ({NUMBER})(?: make| equal)?$", r"\1 plus \2"),
    # These ask for the answer as a percentage.
    (rf"\bwhat percent of ({_N}) is ({_N})$", r"\2 out of \1"),
    (rf"\bwhat percent is ({_N}) (?:out )?of ({_N})$", r"\1 out of \2"),
    (rf"({_N}) (?:is what|as a) percent of ({_N})$", r"\1 out of \2"),
    (rf"({_N})(?: out of | over | of |/)({_N}) (?:as a|in|to a|to|is what) percent$", r"\1 out of \2"),
]  # fmt: skip
_TOKEN = re.compile(rf"{NUMBER}|divided by|out of|(?:square|cube) root|[a-z']+|\S")
_SYMBOLS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by", "over": "divided by", "^": "power"}


def sum_tokens(text: str) -> list[str]:
    """Words that are neither a sum's nor filling stay among them, so that reading it fails."""
    text = _without_things_counted(text)
    for pattern, synonym in _SYNONYMS:
        text = re.sub(pattern, synonym, text)
    for pattern, form in _FORMS:
        match = re.search(pattern, text)
        # With more numbers around it, as in "the sum of 3 and 4 times 2", nobody can tell where it ends.
        if match and not has(r"\d\S*|pi|squared|cubed", text[: match.start()] + text[match.end() :]):
            text = re.sub(pattern, form, text)
            break
    text = without(_FILLING, text.replace("=", " "))
    # In "2^3/4" and "8/2/2" the stroke is an operator like any other, and not part of a fraction.
    if re.search(r"\^|/\S+/|\d/\d+ /|/ \d+/", text):
        text = text.replace("/", " / ")
    return [_SYMBOLS.get(token, token) for token in _TOKEN.findall(text)]


def without_measure(text: str) -> tuple[str, Measure | None, list[str]]:
    """Writes each quantity as a bare number of the smallest unit. Also gives that unit and those numbers.

    Units that cannot be brought to one stay in the text, so that reading it fails.
    """
    quantities = find_quantities(text)
    mentions = [mention for quantity in quantities for mention in quantity]
    # "Twice a day" and "3 times a week" are not sums.
    is_a_rate = any(
        each.is_article and not has("(?:of|double|triple)$", text[: each.start].strip()) for each in mentions
    )
    if is_a_rate or any(each.count is None for each in mentions):
        return text, None, []
    if len({(each.measure.dimension, each.measure.zero) for each in mentions}) != 1:
        return text, None, []
    measure = min((each.measure for each in mentions), key=lambda measure: measure.size)
    numbers: list[str] = []
    for quantity in reversed(quantities):
        start, end = quantity[0].start, quantity[-1].end
        count = sum(((each.count or 0) * each.measure.size for each in quantity), Fraction(0)) / measure.size
        number = exact_words(count, as_fraction="." not in text[start:end])
        numbers.insert(0, number)
        share = f"{number} of 1" if " of 1 " in text[start:end] else number
        text = text[:start] + share + text[end:]
    return without(f"of (?:{'|'.join(GRAMS_PER_CUP)})", text), measure, numbers


def exact_words(value: Fraction, as_fraction: bool = False) -> str:
    """The value as a sum could give it again: "negative 14", "2.5" or "1/3"."""
    size = abs(value)
    decimal = Decimal(size.numerator) / size.denominator
    is_decimal = decimal == size and not (as_fraction and size < 1)
    return ("negative " if value < 0 else "") + (format(decimal, "f") if is_decimal else str(size))


def _without_things_counted(text: str) -> str:
    """Apples plus apples is a sum. Apples plus pears keeps its words, and is not."""
    things = set(_THINGS.findall(text))
    return without(f"{things.pop()}s?", text) if len(things) == 1 else text
