"""Parts an English request from the remarks around it: "Unlock the front door, Mum's outside."

A remark is an exclamation, or a statement with a subject and a verb of its own. Whatever could change the
request stays with it: a condition, an exception, a wish, or words that are being dictated.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from backchat.dialogue import english
from backchat.skills.parsing.words import has, tidy
from backchat.skills.skill import Kind, Subject

_BOUNDARY = re.compile(
    r"(?:[,;:!?]|(?<![ap]\.m)(?<!\bMr)(?<!\bMrs)(?<!\bDr)(?<!\bSt)\.| ?[\u2014\u2013]| -) +"
    r"(?:(?:so|because|cause|since) )?| (?:because|'?cause|cos|so that|so(?! much| many| far)) "
)
_EXCLAMATION = re.compile(
    r"(?:(?:o+h+|a+h+|ugh|brr+|phew|wow|whoa|yikes|hm+|aw+|argh|god|gosh|jeez|goodness|blimey|damn|shoot|dear|"
    r"my|oh no|fine|lovely|perfect|cool|nice|brilliant|awesome|great|good|morning|afternoon|evening|hey|hi|"
    r"hello|anyway|by the way|listen|look|come on|hurry|hang on|hold on|love|mate|buddy|man|dude|honey|ta|"
    r"cheers|(?:too|very|much|so) \w+|(?:shall|can|could) we|(?:would|will|could|can) you|"
    r"if you (?:would|could|don't mind)|if that's ok(?:ay)?|when you (?:get a \w+|can)|never ?mind|"
    r"no worries|in that case|one more thing|(?:before|while) I (?:forget|remember)|almost forgot|"
    r"quick (?:one|question)|eh|meh|yo|welp|whoops|yay|geez|crap|sweet|you know(?: what)?|"
    r"(?:I'll )?tell you what|on second thoughts?|come to think of it|while you're at it|real quick|"
    r"I think|I guess|I suppose|"
    r"be a dear|there's a dear|sweetheart|darling|pal|bud|"
    r"right then|now then|sorry to bother you)\b ?)+",
    re.IGNORECASE,
)
_FINITE = (
    r"is|are|was|were|has|have|had|isn't|aren't|hasn't|can't|won't|will|doesn't|just|went|came|got|"
    r"(?:need|want|look|seem|feel|keep|get|come|like|hate|love|start|stay|smell)s"
)
_STATEMENT = re.compile(
    r"(?:i|we|he|she|they|it|you(?='re| are| were)|(?:that|there|this)(?='| is| are| was))\b(?:'\w+)? \w|"
    rf"(?:(?:the|my|our|his|her|their|every|some|no) ?(?:[\w'-]+ ){{0,2}}?)?[\w-]+(?:'s| (?:{_FINITE})) \w",
    re.IGNORECASE,
)
_OPENS_NO_STATEMENT = (
    r"^(?:what|how|when|where|who|why|which|let|please|and|but|not|only|can|could|do|did|is|are)(?:'s)?"
)
# With one of these, a statement is itself a request, or it changes the one beside it.
_MATTERS = (
    r"if|when|until|till|unless|once|except|but|instead|said|says|saying|told|meant?|"
    r"rather|prefer|changed? my mind|"
    r"(?:i|we)(?:'d| would| don't| do not| \w+ly| also)? (?:need|want|like)|(?:it|that|i|we|you) should|"
    r"kidding|joking"
)
_NOT_IN_A_NAME = (
    r"is|are|was|were|has|have|on|off|in|out|up|down|at|to|for|of|and|still|just|again|already|open|closed|"
    r"shut|running|unlocked|locked|this|that|too|all"
)
_THING = re.compile(
    rf"\b(?:the|my|our|this|that)((?: (?!(?:{_NOT_IN_A_NAME})\b)[\w-]+){{1,3}})", re.IGNORECASE
)
_THEN = re.compile(r" then\W*$")
_TIME = re.compile(r"\b(?:at (?:\d|half|quarter|noon|midnight)|in (?:\d|an hour|half an)).*")
_PERSON = re.compile(r"(?!(?:It|That|There|He|She)\b)([A-Z][a-z]+)(?:'s| is) ")


@dataclass(frozen=True)
class Parted:
    request: str
    before: tuple[str, ...]  # the remarks that came first, to which a pronoun in the request may refer


def parted(text: str) -> Parted | None:
    """None unless the sentence holds both a remark and something else."""
    kept: list[str] = []
    before: list[str] = []
    has_remark = False
    clauses = list(_clauses(text.replace("\u2019", "'")))
    has_order = any(english.is_order(clause) for clause, _ in clauses)
    for clause, ending in clauses:
        is_remark = _is_remark(clause + ending.strip()) or (has_order and _is_a_purpose(clause))
        if english.is_dictating("".join(kept)) or not is_remark:
            kept.append(clause + ending)
            continue
        has_remark = True
        if not english.has_substance("".join(kept)):
            before.append(clause)
    request = "".join(kept).rstrip(" ,")
    if not english.has_substance(request) and re.search(r"(?i)never ?mind", text):  # it was the point
        request = "never mind"
    if before and (then := _THEN.search(request)):  # "I leave at eight, start the vacuum then"
        times = [match[0] for remark in before if (match := _TIME.search(tidy(remark)))]
        request = f"{request[: then.start()]} {times[-1]}" if times else request
    return Parted(request, tuple(before)) if has_remark and request else None


def subjects_in(remark: str) -> Iterator[Subject]:
    """Where a name ends is not known, so "the oven timer rang" gives three, the longest first."""
    if person := _PERSON.match(remark):
        yield Subject(person[1], Kind.PERSON)
    for room in re.finditer(r"\bin (the \w+(?: room)?)", remark):
        yield Subject(room[1], Kind.PLACE)
    for thing in _THING.finditer(remark):
        words = thing[1].split()
        for count in range(len(words), 0, -1):
            yield Subject(" ".join(["the", *words[:count]]))


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    """Each with the mark that ends it. A word such as "because" counts as a comma."""
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        yield text[start : boundary.start()], boundary[0][0] + " " if boundary[0][0] in ".?!" else ", "
        start = boundary.end()
    yield text[start:], ""


def _is_a_purpose(clause: str) -> bool:
    """As "I want to read" is beside "turn on the lamp". With a time, it may be a request of its own."""
    is_a_wish = re.match(r"(?i)(?:i|we) (?:need|want) to ", clause)
    return bool(is_a_wish) and not english.is_order(clause) and not has(r"\d\S*|up|buy|get", tidy(clause))


def _is_remark(clause: str) -> bool:
    words = clause.strip(" ,.!?")
    if _EXCLAMATION.fullmatch(words) or english.is_pleasantry(words):
        return True
    words = english.linked(words).rest if re.match(r"(?:oh|ok|okay|well|so|now) ", words, re.I) else words
    is_a_question = clause.endswith("?") or has(_OPENS_NO_STATEMENT, words.lower())
    if is_a_question or english.is_order(words) or has(_MATTERS, words.lower()):
        return False
    return bool(_STATEMENT.match(words))
