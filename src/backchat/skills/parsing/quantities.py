"""Amounts with their units in tidy text: "5895 meters", "3/4 of a cup", "5 foot 10"."""

import re
from dataclasses import dataclass
from fractions import Fraction

from backchat.skills.parsing.measures import MEASURE_NAMED, MEASURES, SMALLER_UNITS, Measure
from backchat.skills.parsing.numbers import AMOUNT_WORDS, NUMBER

_UNIT = re.compile("|".join(rf"(?<!')\b({measure.spellings})\b" for measure in MEASURES))
_AMOUNT = re.compile(
    r"(?:(?<![\d.:/])\b(?P<sign>minus |negative )?|(?<!\d )(?P<dash>- ))(?:an? )?"
    rf"(?P<amount>{NUMBER}|{'|'.join(AMOUNT_WORDS)})(?: of)?(?: an?| 1)? $"
)


@dataclass(frozen=True)
class Amount:
    count: Fraction
    measure: Measure


@dataclass(frozen=True)
class Mention:
    measure: Measure
    count: Fraction | None
    is_article: bool  # its count is only "a"
    start: int
    end: int


def find_quantities(text: str) -> list[list[Mention]]:
    """Each one as the units that it is said in: "5 feet 10 inches" has two, as has "feet and inches"."""
    return _grouped(_mentions(text), text)


def _mentions(text: str) -> list[Mention]:
    mentions: list[Mention] = []
    for unit in _UNIT.finditer(text):
        measure = MEASURES[(unit.lastindex or 1) - 1]
        free_from = mentions[-1].end if mentions else 0
        amount = _AMOUNT.search(text[: unit.start()], free_from)
        if not amount:
            mentions.append(Mention(measure, None, False, *unit.span()))
            continue
        count = Fraction(AMOUNT_WORDS.get(amount["amount"], amount["amount"]))
        end = unit.end()
        if extra := re.match(r" and (\d/[1-9])\b(?! (?:of )?(?:an? )?(?:inch|ounce))", text[end:]):
            count, end = count + Fraction(extra[1]), end + extra.end()
        count = -count if amount["sign"] or amount["dash"] else count
        mentions.append(Mention(measure, count, amount["amount"] in ("a", "an"), amount.start(), end))
        # The inches go unsaid in "5 foot 10".
        unsaid = re.match(rf" ({NUMBER})(?= (?:in|to|into|is)\b(?! (?:to|in|into) )|$)", text[end:])
        if unsaid and measure.singular in SMALLER_UNITS:
            smaller = MEASURE_NAMED[SMALLER_UNITS[measure.singular]]
            mentions.append(Mention(smaller, Fraction(unsaid[1]), False, end + 1, end + unsaid.end()))
    return mentions


def _grouped(mentions: list[Mention], text: str) -> list[list[Mention]]:
    groups: list[list[Mention]] = []
    for mention in mentions:
        last = groups[-1][-1] if groups else None
        continues = (
            last
            and text[last.end : mention.start] in (" ", " and ")
            and last.measure.dimension is mention.measure.dimension
            and last.measure.size > mention.measure.size
            and (last.count is None) == (mention.count is None)
            and (len(mentions) > 2 or mention.count is not None)
        )
        if continues:
            groups[-1].append(mention)
        else:
            groups.append([mention])
    return groups
