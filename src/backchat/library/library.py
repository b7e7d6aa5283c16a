"""Answers a question with a quotation, or with nothing."""

import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from rapidfuzz import fuzz

from backchat.hearing.embedding import Embedder
from backchat.library.database import connect, explained
from backchat.library.documents import sentences_of, word_count
from backchat.library.excerpts import for_the_ear
from backchat.library.finding import Finder, Ranked
from backchat.library.models import Ranker, Reader
from backchat.library.names import content_words, plain_words, spelling_of, without_qualifier
from backchat.library.search import Match, Search, StoredPassage
from backchat.models.store import Store

RANKER, READER = "library-ranker", "library-reader"
_ENOUGH_WORDS = 20  # a short sentence is a poor reply to "tell me more", so the next is read with it
_MOST_WORDS = 60
_MOST_FOLLOWING = 60  # passages, which is over half an hour of "tell me more"
_SAME_QUESTION = 0.6  # the cosine above which most rewordings lie, as in the router
_NEARLY_THE_SAME = 0.8
_SAME_NAME = 80  # in percent, between an alias and a title
_BESIDE_THE_POINT = -3.0  # as the ranker finds a rule about dogs to be, for a question about food
_RELEVANT = 0.0  # from here up, the ranker takes a passage to be likelier to answer than not

_ASKS_ABOUT = re.compile(
    r"(?:(?P<who>who)|what)(?: is| was| are| were|'s) (?P<name>.+)|"
    r"(?:tell (?:me|us)(?: more| something| a (?:little|bit))?|what do you know) about (?P<topic>.+)",
    re.IGNORECASE,
)
# These are answered by a whole section, and not by a few words that the reader could mark.
_ASKS_FOR_STEPS = re.compile(
    r"how (?:to|(?:do|can|should) (?:i|we|you))\b|what (?:to|(?:do|should) (?:i|we))\b|what if\b|why\b|"
    r"(?:is|are|do|does|can|may|should|will)\b|"
    r"(?:what|which)\b.* (?:ingredients|steps)\b",
    re.IGNORECASE,
)
# An article about a person opens with a birth or with the years of a life, or goes on with "he" or "she".
_LIFE = re.compile(
    r"\bborn\b|\d{3,4} ?[\u2013-] ?[^()]*\d{3,4}[^()]*\)[^.]* was an?\b|\. (?:He|She|His|Her) "
)


@dataclass(frozen=True)
class Quotation:
    words: str  # cut for the ear
    passage: StoredPassage
    sentences: int  # how many of the passage's lie before whatever is read next
    following: tuple[StoredPassage, ...] = ()
    answer: str = ""  # the few words that were asked for, if it was a question of that kind
    is_about_a_person: bool = False

    def continued(self) -> "Quotation | None":
        """What comes next in the document. It needs no disk."""
        passages = self.passage, *self.following
        for index, passage in enumerate(passages):
            if passage.is_table and not self.passage.is_table:
                break
            words, sentences = _read_out(passage, 0 if index else self.sentences)
            if words:
                heading = "" if passage.heading == self.passage.heading else for_the_ear(passage.heading)
                words = f"{heading} {words}".strip()
                return Quotation(words, passage, sentences, passages[index + 1 :], "", self.is_about_a_person)
        return None


class Library:
    """Any thread may use it. It sees what is added or removed while it is open."""

    def __init__(self, path: Path, store: Store, embedder: Embedder) -> None:
        ranker, reader = Ranker(store.fetch(RANKER)), Reader(store.fetch(READER))
        self._path = path
        self._embedder = embedder
        self._connection = connect(path)
        self._lock = threading.Lock()
        self.search = Search(self._connection)
        self.finder = Finder(self.search, ranker, reader)
        self.matches("written")  # which loads the dictionary of verbs

    def close(self) -> None:
        with self._lock:
            self.search.close()
            self._connection.close()

    def quote(self, question: str, own_only: bool = False) -> Quotation | None:
        """`own_only` leaves out encyclopedias."""
        with self._reading():
            quotation = self._opening(question, own_only)
            quotation = quotation or self._answer(self.search.with_names_mended(question), own_only)
            if not quotation:
                return None
            opening = self.search.first_of(quotation.passage)
            following = self.search.after(quotation.passage, _MOST_FOLLOWING)
            if (
                quotation.passage.is_table and quotation.passage.publisher
            ):  # an infobox leads on to its article
                following = [opening, *self.search.after(opening, _MOST_FOLLOWING)]
            return replace(quotation, following=tuple(following), is_about_a_person=_is_a_life(opening))

    def matches(self, words: str) -> list[Match]:
        with self._reading():
            return self.search.matches(self.search.with_names_mended(words))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """In one transaction, so that no passage vanishes between two steps."""
        with self._lock, explained(self._path):
            self._connection.execute("BEGIN")
            try:
                yield
            finally:
                self._connection.rollback()
                self.search.forget()

    def _opening(self, question: str, own_only: bool) -> Quotation | None:
        """The first sentence of the document that is asked about by name."""
        asked = _ASKS_ABOUT.fullmatch(question.strip(" ?.!"))
        name = (asked["name"] or asked["topic"]) if asked else ""
        if not asked or not content_words(name):
            return None
        for passage, matched in self.search.openings_of(name):
            # "Who is the Pope?" asks for a person, and the article is about the office.
            is_an_office = asked["who"] and name.lower().startswith("the ") and not _is_plural(name)
            if (own_only and passage.publisher) or (is_an_office and not _is_a_life(passage)):
                continue
            words, sentences = _read_out(passage, 0, enough_words=1 if passage.publisher else _ENOUGH_WORDS)
            if words and _introduces(passage, words, matched):
                return Quotation(words, passage, sentences)
        return None

    def _answer(self, question: str, own_only: bool) -> Quotation | None:
        """The user's own documents are tried first, since an encyclopedia would crowd them out."""
        own = self.search.matches(question, own_only=True)
        if listed := self._listed_answer(question, own):
            return listed
        quotation = self._answer_among(question, own)
        if quotation or own_only:
            return quotation
        return self._answer_among(
            question, [each for each in self.search.matches(question) if each.passage.publisher]
        )

    def _answer_among(self, question: str, matches: list[Match]) -> Quotation | None:
        ranked = self.finder.ranked(question, matches)
        if section := self._section(question, ranked):
            return section
        found = self.finder.answer(question, ranked)
        return (
            Quotation(found.words, found.passage, found.sentence + 1, answer=found.answer) if found else None
        )

    def _listed_answer(self, question: str, matches: list[Match]) -> Quotation | None:
        """From a list of questions and answers that has much the same question."""
        listed = [match.passage for match in matches if match.passage.heading.endswith("?")]
        listed += self.search.listed_questions(question)
        if not listed:
            return None
        meaning = self._embedder.embed(question)
        likeness = {each: float(self._embedder.embed(each.heading) @ meaning) for each in listed}
        best = max(listed, key=lambda passage: likeness[passage])
        is_near = likeness[best] >= _SAME_QUESTION
        if not is_near or self.finder.relevance(question, best) < _BESIDE_THE_POINT:
            return None
        answer = self._from_its_start(best)
        if not answer:
            return None
        # "Can I book?" is much like "Must I book?", so the listener is told which question is answered.
        # "What is Debian?" is as much like "What is a Debian package?", which only adds to it.
        is_narrower = set(content_words(question)) < set(content_words(best.heading))
        is_yes_or_no = plain_words(answer.words)[:1] in (["yes"], ["no"])
        if likeness[best] < _NEARLY_THE_SAME or is_narrower or is_yes_or_no:
            return replace(answer, words=f"{for_the_ear(best.heading)} {answer.words}")
        return answer

    def _section(self, question: str, ranked: list[Ranked]) -> Quotation | None:
        """The part of a manual or a recipe that is about just this."""
        if not ranked or ranked[0].relevance < _RELEVANT or not _ASKS_FOR_STEPS.match(question):
            return None
        passage = ranked[0].match.passage
        is_named = not passage.publisher and self.search.coverage(question, passage.heading or passage.title)
        return self._from_its_start(passage) if is_named else None

    def _from_its_start(self, passage: StoredPassage) -> Quotation | None:
        opening = self.search.opening_of_section(passage)
        words, sentences = _read_out(opening, 0)
        return Quotation(words, opening, sentences) if words else None


def _read_out(passage: StoredPassage, start: int, enough_words: int = _ENOUGH_WORDS) -> tuple[str, int]:
    """A few sentences from the one numbered `start`, and the number of the next."""
    words, leads_on = "", False
    for sentence in sentences_of(passage.text)[start:]:
        longer = f"{words} {for_the_ear(sentence, keeps_asides=not passage.publisher)}".strip()
        is_enough = word_count(words) >= enough_words and not leads_on
        if words and (is_enough or word_count(longer) > _MOST_WORDS):
            break
        words, start, leads_on = longer, start + 1, sentence.endswith(":")
    return words, start


def _introduces(passage: StoredPassage, opening: str, name: str) -> bool:
    """An alias may lead to an article that only mentions its subject, as a singer's leads to her band."""
    spelling = spelling_of(without_qualifier(name))
    is_the_title = fuzz.ratio(spelling, spelling_of(without_qualifier(passage.title))) >= _SAME_NAME
    if is_the_title and not passage.publisher:
        return not passage.heading.endswith("?")
    named = set(content_words(without_qualifier(passage.title) if is_the_title else spelling))
    held = named & set(plain_words(opening))
    return not passage.is_table and (bool(held) if is_the_title else held == named)


def _is_a_life(opening: StoredPassage) -> bool:
    return bool(_LIFE.search(" ".join(opening.text.split())))


def _is_plural(name: str) -> bool:
    return name.endswith("s") and " of " not in name
