"""Reads a sentence that names a list in a form that no pattern has, from its verb and its leftover words.

Grammar and the words for talking about lists are closed classes. Whatever else is said is the item.
"""

import re

from backchat.skills.lists import patterns
from backchat.skills.lists.mentions import MARK
from backchat.skills.lists.patterns import Verb
from backchat.skills.parsing.words import has

_VERBS: dict[Verb, str] = {
    "add": r"add(?:ed|ing)?|put(?:ting)?|includ(?:e|ed|ing)|writ(?:e|ten)|jot|insert|append|stick|"
    r"(?:should|must|needs? to) (?:have|be|go)|(?<!^)list|goes|(?<=\W )needs",
    "tick": r"(?:cross|tick|check|mark)(?:ed)?(?=.* (?:off|out|done|complete))",
    "remove": r"remov(?:e|ed|ing)|delet(?:e|ed|ing)|eras(?:e|ed|ing)|tak(?:e|en)(?=.* off)|drop|rid|scratch|"
    r"strike|eliminate|(?:don't|do not|no longer) (?:need|want)|come(?=.* off)|"
    r"^(?:discard|trash|scrap|toss|dump|ditch|destroy|abolish|kill|cancel|exclude|omit)",
    "clear": r"clear(?:ed)?|empt(?:y|ied)|wiped?|blank|reset|purge|"
    r"clean(?= (?:up |out )?\W)|start (?:over|afresh)",
}
_GRAMMAR = (
    r"i|i'm|i've|i'd|you|we|we're|we've|me|my|our|us|it|"
    r"it's|its|them|they|that|this|these|those|there|the|an?|"
    r"couple|few|several|bunch|"
    r"some|any|more|all|every\w+|anything|something|is|are|am|was|were|be|been|do|does|did|have|has|had|"
    r"\w+n't|not|no|can|could|will|would|should|must|to|of|on|onto|in|into|at|for|from|with|off|out|down|up|"
    r"about|and|or|but|so|if|whether|unless|because|cause|since|as|when|what|what's|which|how|also|too|well|"
    r"just|already|still|yet|now|currently|again|any ?more|longer|please|today|tonight|tomorrow|ahead|go|"
    r"need\w*|want\w*|like|know|see|look|tell|let|make|sure|"
    r"help|get|gets|got|ran|run|running|low|remember|remind|"
    r"forg[eo]t|bought|done|finished|completed?|items?|things?|tasks?|entry|listed|contains?|consists?|check"
)
_BREAK = re.compile(rf"{MARK}|[,;.?!]| (?:so|but|because|cause|since|if|whether|unless|and (?:need|i|want)) ")
_EVERYTHING = r"everything|all|entire|whole"


def loose_change(text: str) -> tuple[Verb, str] | None:
    """The verb and the items, if there is just one of each."""
    lower = text.lower()
    verbs = [verb for verb, pattern in _VERBS.items() if has(pattern, lower)]
    if len(verbs) > 1 and (first := re.match(rf"\W*(?:{'|'.join(_VERBS.values())})\b", lower)):
        verbs = [verb for verb in verbs if has(_VERBS[verb], first[0])]  # a task has a verb of its own
    if len(verbs) != 1 or has(
        r"remind me (?:at|on|in|tomorrow)|(?:don't|do not|never) (?:add|put|remove|delete|clear|take)", lower
    ):
        return None
    items = leftover(re.sub(rf"\b(?:{_VERBS[verbs[0]]})\b", ",", text, count=1, flags=re.IGNORECASE))
    is_of_the_whole = has(_EVERYTHING, lower) or not has("from|off|of|on|in|items?", lower)
    if verbs != ["add"] and not items and (verbs == ["clear"] or is_of_the_whole):
        return "clear", ""
    return (verbs[0], items) if items and verbs != ["clear"] else None


def leftover(text: str) -> str:
    """The one stretch of words that is not grammar. Empty if there are none or several."""
    edges = re.compile(rf"^(?:(?:{_GRAMMAR})(?: |$))+|(?: (?:{_GRAMMAR}))+$", re.IGNORECASE)
    stretches = {edges.sub("", piece.strip()) for piece in _BREAK.split(text)} - {""}
    only = stretches.pop() if len(stretches) == 1 else ""
    return "" if has(patterns.CLAUSE, only.lower()) else only
