"""Quotes the household's library, in English. It is asked only about what no other skill could answer."""

import re
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from backchat.language.en.sources import with_source
from backchat.library.names import content_words, plain_words, without_qualifier
from backchat.skills.parsing.words import as_dictated, has, tidy
from backchat.skills.skill import Answer, Kind, Lookup, Plan, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings

if TYPE_CHECKING:
    from backchat.library.library import Library, Quotation

NAME = "library"
_LEAD_IN = re.compile(
    r"(?:do you know|tell me|i wonder|look up|find out|explain) (?=(?:wh\w+|how)\b)", re.IGNORECASE
)
_ASKS = re.compile(
    r"\b(?:who|whom|whose|whats?|when|where|which|why|how)\b|\?$|"
    r"^(?:is|are|was|were|do|does|did|has|have|can|may|should|will|name|tell (?:me|us)\b.* about)\b",
    re.IGNORECASE,
)
_MORE = (
    r"(?:(?:tell|read) (?:me |us )?|is there )?(?:some |any |a (?:little |bit )+)?more"
    r"(?: about (?P<name>.+))?|go on|carry on|continue|keep (?:going|reading)|read on|"
    r"(?:what|anything) else|(?:what (?:is |comes )?)?(?:the )?next(?: step)?|what then|then"
)
_SOURCE = (
    r"how do you know(?: that| this)?|(?:who says|who said|who told you)(?: that| so)?|says who|"
    r"where (?:did|do) you (?:get|read|find|learn|hear) (?:that|this|it)(?: from)?|"
    r"where (?:is|does|did) (?:that|this) (?:come )?from|"
    r"(?:what is )?(?:your|the) source(?: for that)?|source|"
    r"are you (?:sure|certain)(?: about that)?|is that (?:true|right|so)|really"
)
# An encyclopedia has a page for "my name" and for "today", but knows nothing of the speakers or the moment.
_ABOUT_US = r"(?:i|my|we|our|you|your)"
_AUXILIARY = r"am|is|are|was|were|do|does|did|have|can|could|may|should|shall|will|would"
_SPEAKERS = re.compile(
    rf"^(?:\w+ ){{0,3}}?(?:{_AUXILIARY}) {_ABOUT_US}\b|"
    rf"\b(?:what's|where's|who's|how's|about) (?:{_ABOUT_US}|me|yourself)\b",
    re.IGNORECASE,
)
# In a question that says this much, "you" is anyone: "What do you call a person who officiates a wedding?"
_LEAST_WORDS_FOR_ANYONE = 4
# A title or a quotation follows these.
_ASKS_WHO_DID = re.compile(r"who (?:sang|sings|wrote|said)\b", re.IGNORECASE)
_MOMENT = r"today|tonight|tomorrow|yesterday|right now|near me|nearby|nearest|around here"
# The dialogue has found nothing for this pronoun to mean: "Where was he born?", "Who wrote it?"
_UNRESOLVED = re.compile(
    r"^(?:\w+ ){1,4}?(?<=[sde] )(?:he|she|his|her)\b|^(?:\w+ ){1,3}(?:it|that|this|him|her|them|they)"
    r"(?: \w+)?\W*$",
    re.IGNORECASE,
)
_NAME = re.compile(r"(?:[A-Z][\w.'-]*,? ){1,3}[A-Z][\w'-]+")


@dataclass(frozen=True)
class FollowUp:
    quotation: "Quotation"
    wants_source: bool  # or else more of the document


def make(surroundings: Surroundings) -> "LibrarySkill | None":
    library = surroundings.library
    return LibrarySkill(library) if library and surroundings.settings.lang == "en" else None


class LibrarySkill(Skill[FollowUp]):
    name = NAME
    ability = "look things up in your library"

    def __init__(self, library: "Library") -> None:
        self._library = library

    def read(self, sentence: Sentence) -> None:
        return None

    def lookup(self, sentence: Sentence) -> Lookup | None:
        question = _question_in(sentence.text)
        if not _ASKS.search(question) or _UNRESOLVED.match(question):
            return None
        is_near = _is_about_the_speakers(question) or has(_MOMENT, sentence.tidy)
        return partial(self._find, question, own_only=is_near or not sentence.is_meant)

    def read_fragment(self, fragment: Sentence, earlier: FollowUp) -> FollowUp | None:
        if re.fullmatch(_SOURCE, fragment.tidy):
            return FollowUp(earlier.quotation, wants_source=True)
        more = re.fullmatch(_MORE, fragment.tidy)
        its_names = ("it", "that", "this", "him", "her", "them", tidy(_title_of(earlier.quotation)))
        is_of_the_same = more and (not more["name"] or more["name"] in its_names)
        return FollowUp(earlier.quotation, wants_source=False) if is_of_the_same else None

    def plan(self, request: FollowUp) -> Plan:
        quotation = request.quotation
        if request.wants_source:
            return _answer(_citation(quotation), quotation)
        if more := quotation.continued():
            return _answer(more.words, more)
        return _answer("That's all I have to read on that.", quotation)

    def _find(self, question: str, own_only: bool) -> Answer | None:
        quotation = self._library.quote(question, own_only)
        if not quotation:
            return None
        # After "Who wrote it?", "he" is the writer.
        name = _NAME.search(quotation.answer) if has("who", question.lower()) else None
        words = with_source(_source(quotation, question), quotation.words)
        return _answer(words, quotation, person=name[0] if name else "")


def _is_about_the_speakers(question: str) -> bool:
    is_about_anyone = len(content_words(question)) >= _LEAST_WORDS_FOR_ANYONE and not has(
        "i|me|my|our|your|like|think|want|prefer", question.lower()
    )
    return bool(_SPEAKERS.search(question)) and not (is_about_anyone or _ASKS_WHO_DID.match(question))


def _question_in(text: str) -> str:
    """Without its courtesies. "Can I" is one before an order, but here it is the question."""
    own_opening = re.search(r"\b(?:can|could|may) (?:i|we) (?!ask\b)", text, re.IGNORECASE)
    question = as_dictated(text)
    if own_opening and own_opening[0] not in question:
        question = own_opening[0] + question
    if lead_in := _LEAD_IN.match(question):
        question = question[lead_in.end() :]
    return question + ("?" if text.rstrip().endswith("?") else "")


def _answer(words: str, quotation: "Quotation", person: str = "") -> Answer:
    kind = Kind.PERSON if quotation.is_about_a_person else Kind.THING
    subjects = [Subject(_title_of(quotation), kind, only_for=NAME)]
    if person:
        subjects.insert(0, Subject(person, Kind.PERSON, only_for=NAME))
    return Answer(words, subjects=subjects, settled=FollowUp(quotation, wants_source=False))


def _source(quotation: "Quotation", question: str) -> str:
    """The article is named if nothing else would say what "it", "he" or a table's row is about."""
    title, publisher = _spoken(_title_of(quotation)), quotation.passage.publisher
    if not publisher:
        needs_article = title.islower() and not re.match(r"(?:the|an?|my|our)\b", title)
        return f"the {title}" if needs_article else title or "your file"
    said = set(plain_words(f"{question} {quotation.words}"))
    is_named = any(word in said for word in plain_words(title) if len(word) > 3 or word == title.lower())
    return _spoken(publisher) + (
        "" if is_named and not quotation.passage.is_table else f"'s article on {title}"
    )


def _citation(quotation: "Quotation") -> str:
    passage = quotation.passage
    section = f", under {_spoken(passage.heading)}" if passage.heading else ""
    if passage.publisher:
        return f"That's from {_spoken(passage.publisher)}'s article on {_spoken(passage.title)}{section}."
    return f"That's from the file {_spoken(PurePath(passage.path).stem)}{section}."


def _title_of(quotation: "Quotation") -> str:
    return without_qualifier(quotation.passage.title)


def _spoken(name: str) -> str:
    """A title is only words here, whatever marks it holds."""
    return " ".join(re.sub(r"[^\w'&-]|_", " ", name).split()[:12])
