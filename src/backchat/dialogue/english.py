"""The English words that tie a sentence to the conversation: "and", "no", "it", "never mind".

They are closed classes of words, the same for every skill. What a skill's own words mean is in its reader.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from backchat.language.words import words_of
from backchat.skills.parsing.words import has, tidy, without
from backchat.skills.skill import Kind, Link, Subject


def _opening(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})(?![\w'])[\s,.!:;]*", re.IGNORECASE)


_PADDING = _opening(
    r"o+h+|u+[hm]+|h+m+|right(?=,)|eh|yo|ok(?:ay)?|all ?right|well|so|now|please|great|good|"
    r"thanks|thank you|yes|yeah?|"
    r"(?:yea|yep|sure|cool|nice|fine|perfect|I see)(?=[,.!])"
)
# Whichever comes last here wins, if a sentence opens with several: "and another one".
_LINKS = {
    Link.ADDITION: _opening(
        r"and|also|then|(?:what|how) about|same (?:for|with)|(?:do )?the same (?:for|with)"
    ),
    Link.CORRECTION: _opening(
        r"no|nope|sorry|oops|actually|wait(?=[,.])|(?:or )?rather|I meant?|I said|not that(?: one)?|"
        r"(?:just|only)(?= the )|(?:that|it) should(?:'ve been| have been| be)|"
        r"scratch that|(?:that's the )?wrong \w+|"
        r"not (?:\S+ ){0,2}\S+(?=,)|(?:let's |can you |could you )?(?:make|change|move) (?:it|that)(?: to)?"
    ),
    Link.ANOTHER: _opening(
        r"(?:(?:can you |could you )?(?:set|add|start|make|do|give me|I need|I want) )?"
        r"(?:another one|a second one|a back ?up(?: one)?(?! alarm| timer| of)|"
        r"one up(?= (?:for|at|called)\b)|"
        r"(?:another|one more|one)(?= (?:for|at|on|in|to|called)\b))"
    ),
}
_APPROVAL = (
    r"(?:(?:'s| is| (?:would|will|should) be| sounds) (?:fine|good|great|ok(?:ay)?|enough|plenty|better)|"
    r" works| (?:will|would|should) do|'ll do)(?:,? (?:actually|thanks))?"
)
_CLOSING_LINKS = {
    Link.ADDITION: re.compile(r"[\s,]+(?:too|as well|also)(?:,? please)?\W*$", re.IGNORECASE),
    Link.CORRECTION: re.compile(
        rf"(?:[\s,]+instead(?: of .*)?|, not [^,]*|,? I meant?|,? actually|"
        rf"(?<!\bthat)(?<!\bit)(?<!\bthis){_APPROVAL})\W*$",
        re.IGNORECASE,
    ),
}
_WITHDRAWAL = (
    r"never ?mind(?: that| it)?|forget (?:about )?(?:it|that)|(?:cancel|scratch|undo) that|undo(?: it)?|"
    r"take that back|don't bother"
)
_RESTORING = r"(?:put|change|set) (?:it|that|them) back(?: (?:as|how|to how|the way) (?:it was|they were))?"
_ENDS_IN_WITHDRAWAL = re.compile(
    rf"(?:[,.!?;\u2014-]|\b(?:oh|no|actually|wait|sorry|ah))\s*(?:{_WITHDRAWAL})\W*$|\bnever ?mind\W*$",
    re.IGNORECASE,
)
_SHORT_FORMS = {"(?<= )['\u2019]?em": "them", "gimme": "give me", "lemme": "let me", "outta": "out of"}
_THANKS = r"(?:no )?(?:many )?(?:thanks|thank you|cheers)(?: (?:a lot|so much|very much))?"
_PLEASANTRY = rf"{_THANKS}|(?:that is )?(?:great|good|perfect|lovely|fine|cool|nice|awesome|ok|okay)|I see"
_AUXILIARY = (
    r"is|are|was|were|am(?= )|does|did|didn't|isn't|has|should|shall|(?:do|have|will|would) (?:i|we|it|they)"
)
_ASKING = re.compile(rf"(?:what|when|how|which|why|who|whose|where|{_AUXILIARY})\b(?! about\b)")
# "Stop", "turn it off" and "louder" name no object, so they are for whatever has the user's attention.
_STEERING = re.compile(
    r"(?:stop|pause|cancel|silence|mute|quiet|enough|dismiss)(?: it| that| this)?(?: now)?|"
    r"(?:turn|switch|shut) (?:it|that|this) (?:right |back )?(?:off|up|down)"
    r"(?: a(?: little| bit| touch| tad| notch)+)?|"
    r"(?:a (?:little |bit )+|much |make it )?(?:louder|quieter|softer)|(?:volume )?(?:up|down)|off|volume \d+"
)
# "That" stands for something only where no noun or clause follows it: not in "that timer".
_AFTER_A_PRONOUN = (
    r"in|into|to|for|off|on|up|down|by|as|at|from|back|again|please|instead|now|be|is|mean|and|"
    r"spel(?:led|t)|backwards|out|have|times|plus|minus|divided|over|squared|cubed|\d+|later|earlier|tomorrow|"
    r"\w+ ways|between|among|an?"
)
_NEUTER = frozenset({Kind.THING, Kind.QUANTITY, Kind.PLACE, Kind.DAY})
_ANY_THAT = rf"(?:that|this|those|these)(?: ones?\b|(?=\s*[,.?!]|\s*$| (?:{_AFTER_A_PRONOUN})\b))"
# Each kind of word, what it can stand for, and how that subject is put in its place. The narrowest are first.
_PRONOUNS = [
    (re.compile(rf"\b(?:{pattern})", re.IGNORECASE), frozenset(kinds), form)
    for pattern, kinds, form in (
        (r"(?<!\bis )(?<!\bare )(?:over |in )?there\b(?!'| is| are| be)", {Kind.PLACE}, "in {}"),
        (r"(?<=\bit is )there\b", {Kind.PLACE}, "in {}"),
        # "In feet?" leaves its "that" unsaid.
        (r"(?:^|(?<=^and )|(?<=about ))(?=in(?: \w+){1,3}\W*$)", {Kind.QUANTITY}, "{} "),
        (r"that (?:city|town|place|country)\b", {Kind.PLACE}, "{}"),
        (
            r"(?<=until )then\b|(?<=till )then\b|(?<=by )then\b|(?<=since )then\b|that (?:day|date)\b",
            {Kind.DAY},
            "{}",
        ),
        (r"(?<=before )(?:that|then|it)\b(?: starts)?|(?<=after )that(?=\W*$)", {Kind.DAY}, "{}"),
        (r"(?<=\w )before(?:hand)?(?=\W*$)", {Kind.DAY}, "before {}"),
        (r"(?<=\w )then(?=\W*$)", {Kind.DAY}, "on {}"),
        (r"that (?:long|much|many|(?:amount|length) of time|time|amount|number)\b", {Kind.QUANTITY}, "{}"),
        (r"(?:she|he|him|her(?=\W*$))\b(?!')", {Kind.PERSON}, "{}"),
        (r"(?:his|her)\b", {Kind.PERSON}, "{}'s"),
        (r"her(?= \w)", {Kind.PERSON}, "{}"),  # as in "give her ten points"
        (r"(?:them|those) both\b|both of (?:them|those)\b", {Kind.THING}, "{}"),
        (r"(?<!them )(?<!those )both(?=\W*$| (?:on|off|up|down|to)\b)", {Kind.THING}, "{}"),
        (rf"{_ANY_THAT}|(?:(?<=\bis )|(?<='s )|(?<=\bwas ))that\b|(?:it|them|they)\b(?!')", _NEUTER, "{}"),
    )
]
_ONE = re.compile(
    r"\b(?:which |the (?:(?!(?:at|to|for|by|in|on|of|plug|number|other) )[\w:'-]+ ){0,3})(?P<one>one)\b"
    r"(?! (?:minute|hour|second|o'clock|[ap]m\b|\d|thirty|fifteen|forty|hundred))",
    re.IGNORECASE,
)
# Where a second request may begin: "set a timer for ten minutes and turn off the lights".
_SECOND_REQUEST = re.compile(
    r"(?:,? (?:and then|and also|and|then)|[.?!]) +(?=(?:please |can you |could you )?"
    r"(?:set|start|cancel|stop|pause|resume|turn|switch|open|close|lock|unlock|dim|play|remind|wake|"
    r"add .* to\b|put .* on\b|tell(?! me when)|what|how|send|text|order)\b)",
    re.IGNORECASE,
)
# Such an opening holds for both requests: "In an hour, turn off the lamp and close the blinds."
_FRONTED = re.compile(r"(?:in|at|after|when|if|tomorrow|tonight|every|on \w+day)\b")
# What follows one of these is dictated, so an "and" in it begins no second request.
_DICTATION = re.compile(
    r"\b(?:remind\w*|remember|note|forget|saying|text|message|e-?mail|"
    r"announce\w*|(?:tell|let) (?:every\w+|the))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Linked:
    link: Link
    rest: str  # the sentence without the words that link it
    denied: str = ""  # the "cheese" of "not cheese, cheddar"


@dataclass(frozen=True)
class Pronoun:
    kinds: frozenset[Kind]
    before: str
    form: str
    after: str

    def replaced_by(self, subject: Subject) -> str:
        return self.before + self.form.format(subject.words) + self.after


def in_full(text: str) -> str:
    """Writes "dim 'em" as "dim them"."""
    for short, full in _SHORT_FORMS.items():
        text = re.sub(rf"(?i)(?<![\w'\u2019-]){short}(?![\w-])", full, text)
    return text


def linked(text: str) -> Linked:
    """Reads "Oh, and eggs too" as an addition of "eggs"."""
    links, rest = set(), text.strip()
    while opening := _link_at_start(rest):
        link, rest = opening
        links.add(link)
    for link, closing in _CLOSING_LINKS.items():
        if match := closing.search(rest):
            links.add(link)
            rest = rest[: match.start()]
    return Linked(
        next((link for link in reversed(_LINKS) if link in links), Link.NONE), rest, _denied_in(text)
    )


def _denied_in(text: str) -> str:
    match = re.search(r"(?i)\bnot ((?:\S+ ){0,2}\S+),|, not ([^,]+)$", text)
    return without("the|an?|my|that|this|1", tidy(match[1] or match[2])) if match else ""


def _link_at_start(text: str) -> tuple[Link, str] | None:
    for link, pattern in ((Link.NONE, _PADDING), *_LINKS.items()):
        if (match := pattern.match(text)) and (link is Link.ANOTHER or text[match.end() :].strip("?")):
            return link, text[match.end() :]
    return None


def as_answer(text: str) -> str:
    """Reads "Oh, noon is fine" as "noon"."""
    return linked(text).rest


def without_again(fragment: Linked) -> str | None:
    """None unless it asks for the same once more. "Roll again" leaves "roll", and "do it again" nothing."""
    text = tidy(fragment.rest)
    if fragment.link is Link.ANOTHER and not text:
        return ""
    again = re.fullmatch(
        r"(?:do |try |go |give me |(.+?) )??(?:it |that )?(?:again|(?:1|once) more(?: time)?|another(?: 1)?)",
        text,
    )
    return (again[1] or "") if again else None


def pronouns_in(text: str) -> Iterator[Pronoun]:
    for pattern, kinds, form in _PRONOUNS:
        for match in pattern.finditer(text):
            before, after = text[: match.start()], text[match.end() :]
            # What is turned or put is a thing, unless it is put "in feet".
            is_handled = re.search(r"(?i)\b(?:turn|put|switch) $", before) and not after.startswith(" in")
            yield Pronoun(
                kinds & {Kind.THING} if is_handled and Kind.THING in kinds else kinds, before, form, after
            )


def with_noun(text: str, thing: Subject) -> str | None:
    """After "the rice timer", "the pasta one" is "the pasta timer". None if no "one" stands for a noun."""
    one = _ONE.search(text)
    noun = thing.words.split()[-1].removesuffix("s")
    return text[: one.start("one")] + noun + text[one.end("one") :] if one else None


def is_for_others(text: str) -> bool:
    """Whether it is addressed to several people, and so not to the assistant: "Stop it, you two"."""
    others = r"you (?:two|three|lot|guys)|(?:both|all) of you|kids|children|boys|girls|guys"
    return bool(re.search(rf"(?i)^(?:{others}), |, (?:{others})(?:,? please)?\W*$", text))


def has_object_pronoun(text: str) -> bool:
    """Unlike the "it" of "what time is it", that of an order stands for something."""
    return not is_asking(text) and any(Kind.THING in pronoun.kinds for pronoun in pronouns_in(text))


def is_asking(text: str) -> bool:
    """Whether it wants to be told something. "Could you set a timer?" does not."""
    return bool(_ASKING.match(tidy(text)))


def is_withdrawal(text: str) -> bool:
    return bool(re.fullmatch(rf"(?:(?:no|wait|oops|actually) )*(?:{_WITHDRAWAL}|{_RESTORING})", tidy(text)))


def is_second_thought(text: str) -> bool:
    """After an action, "actually, no" takes it back. At any other time it is only talk."""
    return bool(re.fullmatch(r"(?:actually|on second thoughts?)(?: no| don't)+", " ".join(words_of(text))))


def withdraws_itself(text: str) -> bool:
    """As "Set a timer, oh, forget it" does."""
    return not is_withdrawal(text) and bool(_ENDS_IN_WITHDRAWAL.search(text))


def is_pleasantry(text: str) -> bool:
    """It changes no subject: after "thanks", "and eggs" still goes on the list."""
    return bool(re.fullmatch(rf"(?:(?:{_PLEASANTRY}) ?)+", tidy(text), re.IGNORECASE))


def is_steering(text: str) -> bool:
    return bool(_STEERING.fullmatch(tidy(text)))


def is_comparative(text: str) -> bool:
    """As "a bit brighter" is."""
    return bool(re.fullmatch(r"(?:a (?:little |bit )+|much |even )?[a-z]{3,}er", tidy(text)))


def means_all(text: str) -> bool:
    return bool(
        re.fullmatch(r"(?:\w+ )?(?:both|all|every (?:one|1)|everything|everywhere)(?: of them)?", text)
    )


def position_in(text: str) -> int | None:
    """Of "the second one" among the choices that were read out."""
    positions = {"1st": 0, "former": 0, "second": 1, "2nd": 1, "3rd": 2, "4th": 3, "last": -1, "latter": -1}
    return positions.get(re.sub(r"^the | (?:one|1)$", "", text))


def is_negative(text: str) -> bool:
    return has(r"not|don't|neither|none|except", tidy(text))


def halves_of(text: str) -> tuple[str, str] | None:
    """If it may be two requests."""
    joint = _SECOND_REQUEST.search(text)
    if not joint or _DICTATION.search(text[: joint.start()]):
        return None
    if joint[0][0] not in ".?!" and _FRONTED.match(tidy(text)):
        return None
    return text[: joint.start()], text[joint.end() :]


def objects_of(text: str) -> tuple[str, str] | None:
    """If one verb may have two objects, as in "set an alarm for seven and a timer for five minutes"."""
    joint = re.search(r",? and (?=an? )", text, re.IGNORECASE)
    if not joint or not is_order(text) or _DICTATION.search(text[: joint.start()]):
        return None
    return text[: joint.start()], f"{tidy(text).split()[0]} {text[joint.end() :]}"


def is_order(text: str) -> bool:
    """Whether it opens with a verb that a request could open with, and so is not mere talk."""
    return bool(_SECOND_REQUEST.match(f". {tidy(text)}"))


def is_dictating(text: str) -> bool:
    """Whether whatever follows these words is the user's own, to be kept as it is."""
    return bool(_DICTATION.search(re.sub(r"(?i)\b(?:I|we) \w* ?(?:forget|remember)|forget it", "", text)))


def has_substance(text: str) -> bool:
    """Whether it holds more than words such as "oh" and "actually"."""
    return linked(f"{text} x").rest != "x"


def contradicts(text: str) -> bool:
    """Whether a whole request says that the last one was wrong. "Sorry" or "actually" alone does not."""
    return bool(
        re.match(r"\W*(?:(?:oh|sorry|wait|oops)\W+)*(?:no|nope|wrong|I said|I meant)\b", text, re.IGNORECASE)
    )


def asks_about_that(text: str) -> bool:
    """As "Is that in the morning?" does."""
    return bool(re.match(r"(?:is|was|will|does) that\b|did you\b|is it (?:set|done)\b", tidy(text)))


def is_scrap(text: str) -> bool:
    """So few words, with no question among them, say nothing by themselves."""
    return len(words_of(text)) <= 3 and not is_asking(text)


def asks_for_a_fact(text: str) -> bool:
    """Whether it is a question about the world at large, and not about the speakers or the moment."""
    is_near = has(r"i|me|my|we|our|you|your|it|that|this|here|now|today|tonight|tomorrow", tidy(text))
    return is_asking(text) and not is_near


def is_statement(text: str) -> bool:
    """Whether it tells something, as "My flight is at six" does, and wishes for nothing."""
    is_a_wish = has(r"need|want|like|must|should|can|could|would|please", text.lower())
    return bool(re.match(r"(?:i|we|my|our|the|she|he|they)\b", tidy(text))) and not is_a_wish
