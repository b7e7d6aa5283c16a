"""A question about the time or the date, and the places that one names."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated

from backchat.skills.parsing.places import is_known, place_like, place_named
from backchat.skills.parsing.times import SpokenTime

# The words that any such question may have.
FILLING = (
    r"what|which|when|is|it|it'd|the|a|an|be|will|would|was|were|are|we|we're|i am|i|i'm|me|my|you|your|"
    r"do|does|did|have|has|got|tell(?:ing)?|give|let|know|need|want|to|get|show|say|read|check|look up|"
    r"find(?: out)?|of|for|on|and|now|right|current(?:ly)?|present|exact(?:ly)?|precise|correct|actual|"
    r"local|full|moment|at|this|that|gonna|going|again|information|info|about|happen|idea|any|just|there|"
    r"here|over|like|falls?|lands?|in|can|could|if|wonder(?:ing)?|remind|forgot|calend[ae]r|today's|see|"
    r"so|then|hear|how|with|given"
)
TIME_WORDS = r"time(?: of (?:the )?day)?|hour|clock|oclock|watch|late|early"
ZONE_WORDS = r"(?:standard |daylight )?(?:time ?zones?|zone)|(?:standard|daylight)(?: time)?"
_COMPARING = r"differen(?:ce|t)|between|ahead|behind|apart|many|hours|far|from|today"
_BETWEEN_NAMES = re.compile(rf"(?<![\w'])(?:{ZONE_WORDS}|{TIME_WORDS}|{_COMPARING}|{FILLING})(?![\w'])")
# These stand in a request for the user's own place, and for a place or a day that has to be asked for.
HERE, THERE, THEN = "here", "there", "then"


class Asks(StrEnum):
    TIME = "time"
    DATE = "date"
    BOTH = "both"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"
    ZONE = "zone"
    DIFFERENCE = "difference"
    CHANGE = "change"  # when the clocks next go forward or back
    COUNTRY = "country"
    COUNTDOWN = "countdown"


@dataclass(frozen=True)
class ClockRequest:
    asks: Annotated[Asks, "what is asked for"]
    places: Annotated[tuple[str, ...], "cities or countries, if not here"] = ()
    day: Annotated[str, "the day as it was said, if not today"] = ""
    looks_back: bool = False  # a day with no year is the last such day, and not the next
    first_day: str = ""  # where a countdown starts, if not today
    unit: str = ""  # of a countdown, in the plural
    time: SpokenTime | None = None  # to count down to, or to convert from `origin`
    origin: str = ""
    way: str = ""  # "forward" or "back", if only that change of the clocks is asked about
    is_24_hour: bool = False
    shift_s: float = 0.0  # of "what time will it be in an hour?"


@dataclass(frozen=True)
class Whereabouts:
    places: tuple[str, ...] = ()
    unknown_place: str = ""  # words that stand where a place would
    stray_words: str = ""

    @property
    def is_understood(self) -> bool:
        return not self.unknown_place and not self.stray_words


def read_whereabouts(text: str) -> Whereabouts:
    text = re.sub(r"\b(?:tell|give|let|show|behind|ahead of|from|for) us\b", "", text)
    text = re.sub(r"\b([lu]) ([as])(?: a)?\b", r"\1\2", text)
    text, pointers = re.subn(r"(?<!^)\bthere\b(?! is\b)|\bthat (?:city|town|place|country)\b", "", text)
    # These names have an "of" or an "and" of their own.
    joined = re.sub(r"\b(isle|republic|states|district|trinidad|bosnia) (of|and) ", r"\1_\2_", text)
    places, unknown, stray = [], [], []
    for run in _BETWEEN_NAMES.split(joined):
        words = run.replace("_", " ").strip()
        if not words:
            continue
        follows_in = re.search(rf"\b(?:in|zone (?:for|of|is)) (?:the )?{re.escape(words)}", text)
        # An unknown town has its region's time, but only "in" tells such a town from "invade Iraq".
        if (place_named(words) or place_like(words)) if follows_in else is_known(words):
            places.append(words)
        elif follows_in:
            unknown.append(words)
        else:
            stray.append(words)
    if pointers and (not places or "between" in text):
        places.append(THERE)
    return Whereabouts(tuple(places), " ".join(unknown), " ".join(stray))
