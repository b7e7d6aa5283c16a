"""The name of a new alarm, and whether any other words of the request are unexplained."""

import re
from dataclasses import dataclass

from backchat.skills.parsing.words import has, without

_NAMING = re.compile(
    r"\b(?:called|named|titled|labell?ed|(?:with|in|under) (?:the |a )?name(?: of)?|name (?:to be|to|is)|"
    r"(?:call|name|rename|title|label)(?:ing)? (?:it|(?:the|my) (?:new )?(?:alarm|reminder))(?: as| to)?) "
    r"(?P<label>.+?)(?= and (?:set|make|put|have)\b| (?:can|could) you\b|(?: (?:for|the|time|at|and))*$)"
)
# Where a name can stand without being called one, the surest first.
_PLACES = [
    re.compile(pattern)
    for pattern in (
        r"\b(?:alarms?|wake|up)\b.*? to (?!go off|be\b|ring|sound|set\b|get up|wake|have\b)(?P<label>.+)",
        r"\b(?:alarms?|wake|up)\b.* for (?:my |the |an? |our )?(?P<label>(?:\S+ ){0,3}\S+)$",
        r"\b(?:alarms?|wake|up)\b for (?:my |the |an? |our )?(?P<label>(?:\S+ ){0,2}\S+)(?= set\b)",
        r"(?:^| )(?:an?|my|the|new|set|create|make|add) (?!an? |my |the |new |up |me )"
        r"(?P<label>(?:\S+ ){0,2}\S+) alarms?\b",
    )
]
# Such a word says something about the time that was not understood.
_OF_TIME = r"each|every|while|until|till|during|except|unless|snooze|start of|top of|week\w*"


@dataclass(frozen=True)
class Labelled:
    label: str
    rest: str  # the other words


def named(text: str) -> Labelled:
    """By "call it" or the like."""
    match = _NAMING.search(text)
    if not match:
        return Labelled("", text)
    return Labelled(match["label"], " ".join(f"{text[: match.start()]} {text[match.end() :]}".split()))


def labelled(text: str, explained: str) -> Labelled:
    """`explained` matches the words of a request that are no name."""
    if (found := named(text)).label:
        return found
    for match in filter(None, (place.search(text) for place in _PLACES)):
        if without(rf"{explained}|\d", match["label"]) and not has(_OF_TIME, match["label"]):
            return Labelled(match["label"], text[: match.start("label")] + text[match.end("label") :])
    return found


def is_all_explained(rest: str, explained: str) -> bool:
    return not has(_OF_TIME, rest) and not without(explained, rest)
