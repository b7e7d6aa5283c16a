"""The places in a question about the time or the date, and whatever else it says."""

import re
from dataclasses import dataclass

from backchat.skills.parsing.places import Place, place_like, place_named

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


@dataclass(frozen=True)
class Whereabouts:
    places: tuple[Place, ...] = ()
    unknown_place: str = ""  # words that stand where a place would
    stray_words: str = ""

    @property
    def is_understood(self) -> bool:
        return not self.unknown_place and not self.stray_words


def read_whereabouts(text: str) -> Whereabouts:
    text = re.sub(r"\b(?:tell|give|let|show) us\b", "", text)
    text = re.sub(r"\b([lu]) ([as])(?: a)?\b", r"\1\2", text)
    # These names have an "of" or an "and" of their own.
    joined = re.sub(r"\b(isle|republic|states|district|trinidad|bosnia) (of|and) ", r"\1_\2_", text)
    places, unknown, stray = [], [], []
    for run in _BETWEEN_NAMES.split(joined):
        words = run.replace("_", " ").strip()
        if not words:
            continue
        follows_in = re.search(rf"\b(?:in|zone (?:for|of|is)) (?:the )?{re.escape(words)}", text)
        if place := place_named(words) or (place_like(words) if follows_in else None):
            places.append(place)
        elif follows_in:
            unknown.append(words)
        else:
            stray.append(words)
    return Whereabouts(tuple(places), " ".join(unknown), " ".join(stray))
