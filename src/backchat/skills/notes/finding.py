"""Finds the note that answers a question, by its meaning and its words."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backchat.hearing.embedding import Embedder
from backchat.household.records import Note
from backchat.skills.parsing.names import key_of, stems
from backchat.skills.parsing.words import has, tidy, without
from backchat.skills.wording import MONTHS, WEEKDAYS

# A score is mostly the cosine between two sentences, and partly the share of the question's words that the
# note has. On the tuning half of benchmarks/notes.tsv, nine right notes in ten reach the least score, and
# three questions in a hundred find a note that reaches it once their own note is taken away.
_WEIGHT_OF_WORDS, _LEAST_SCORE = 0.1, 0.53
_FOR_EVERY_WORD = 0.1  # "Where did I park?" is too short to be near any note in meaning
# A note that is far ahead of every other is the right one even at a lower score.
_LEAST_IF_AHEAD, _CLEAR_LEAD = 0.45, 0.17
_LEAST_FOR_A_TOPIC = 0.4  # "the boiler" is less like any sentence than a whole question is
_MOST_TOLD = 3
_GRAMMAR = (
    r"an?|the|my|our|your|his|her|their|its|i|we|me|us|you|it|they|he|she|is|are|was|were|am|be|been|do|does|"
    r"did|have|has|had|what|when|where|who|whose|which|why|how|much|many|to|of|in|on|at|for|from|with|by|about|"
    r"that|this|there|and|or|can|could|should|would|will|shall|not|any|some|up|out|off"
)
# These say little, so they count only in a sentence that has no other words, such as "What's my name?".
_VAGUE = (
    r"get|got|go|goes|put|keep|kept|find|need|use|take|last|next|again|now|back|name|called|kind|time|day|"
    r"number|anything|long|often|left|leave"
)
# Without one of these or a name, a question is about the world: "Is pizza healthy?".
_DEFINITE = r"i|i'm|i've|me|my|mine|we|us|our|the|that|this|whose|\w+'s"
_PLACE = re.compile(
    r"\b(?:in|on|at|under\w*|behind|with|by|from|above|below|inside|beside|near|along|next|to|address|"
    rf"\w+stairs|outside|has|have)\b(?! (?:{'|'.join((*MONTHS, *WEEKDAYS))}))",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b[A-Z][a-z]+")
_END_OF_SUBJECT = re.compile(
    r" (?:is|are|was|were|has|have|in|on|at|under|behind)\b|'s(?= (?:in|on|at|under|now) )"
)


def telling_words(text: str) -> frozenset[str]:
    words = without(_GRAMMAR, tidy(text))
    return _stems(without(_VAGUE, words) or words)


def _stems(text: str) -> frozenset[str]:
    return stems(key_of(re.sub(r"'s\b", "", text)))


def subject_of(text: str) -> str:
    """ "The spare key" of "the spare key is in the shed". Empty if it is not such a sentence."""
    end = _END_OF_SUBJECT.search(text)
    return text[: end.start()] if end else ""


def person_in(note: str) -> str:
    """The name that the note opens with, if it does."""
    name = _NAME.match(note)
    return name[0] if name and not has(_GRAMMAR, name[0].lower()) else ""


def names_a_place(text: str) -> bool:
    return bool(_PLACE.search(text))


def have_one_subject(first: str, second: str) -> bool:
    subject = telling_words(subject_of(first))
    return bool(subject) and subject == telling_words(subject_of(second))


@dataclass(frozen=True)
class _Known:
    meaning: NDArray[np.float32]
    words: frozenset[str]


class NoteFinder:
    """Any thread may use it. Notes are embedded in the background, and found by their words until then."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._known: dict[str, _Known] = {}  # by the note's text
        self._learning = threading.Lock()

    def learn(self, notes: Sequence[Note]) -> None:
        """It takes a few milliseconds for each new note, so it is not for the conversation's thread."""
        with self._learning:
            self._known = {
                note.text: self._known.get(note.text)
                or _Known(self._embedder.embed(tidy(note.text)), _stems(note.text))
                for note in notes
            }

    def learn_soon(self, notes: Sequence[Note]) -> None:
        if not self._learning.locked() and any(note.text not in self._known for note in notes):
            threading.Thread(target=self.learn, args=(notes,), name="notes", daemon=True).start()

    def answering(self, question: str, notes: Sequence[Note]) -> list[Note]:
        """The best note, and any other on its subject that may have outdated it. The newest is first."""
        names = _stems(" ".join(_NAME.findall(question.partition(" ")[2])))
        if not (names or has(_DEFINITE, tidy(question))):
            return []
        likely = self._scoring(_LEAST_SCORE, question, notes)
        fitting = [note for note in likely if _could_answer(note.text, question, names)]
        told = [
            note for note in fitting if note is fitting[0] or have_one_subject(note.text, fitting[0].text)
        ]
        return sorted(told[:_MOST_TOLD], key=lambda note: (note.at, notes.index(note)), reverse=True)

    def about(self, topic: str, notes: Sequence[Note]) -> list[Note]:
        """Those that have all the topic's words, or else the nearest in meaning."""
        words = telling_words(topic)
        exact = [note for note in notes if note.text == topic]
        holding = [note for note in notes if words and words <= self._words_of(note)]
        return exact or holding[::-1] or self._scoring(_LEAST_FOR_A_TOPIC, topic, notes)[:1]

    def _words_of(self, note: Note) -> frozenset[str]:
        known = self._known.get(note.text)
        return known.words if known else _stems(note.text)

    def _scoring(self, least: float, text: str, notes: Sequence[Note]) -> list[Note]:
        """The best first."""
        words = telling_words(text)
        if not (notes and words):
            return []
        self.learn_soon(notes)
        meaning = self._embedder.embed(tidy(text))  # the router has just had the same words embedded

        def score(note: Note) -> float:
            share = len(words & self._words_of(note)) / len(words)
            known = self._known.get(note.text)
            cosine = float(known.meaning @ meaning) if known else float(share == 1)
            bonus = _FOR_EVERY_WORD if share == 1 else 0
            return (1 - _WEIGHT_OF_WORDS) * cosine + _WEIGHT_OF_WORDS * share + bonus

        scores = {note: score(note) for note in notes}
        ranked = sorted(notes, key=lambda note: -scores[note])
        if len(ranked) > 1 and scores[ranked[0]] - scores[ranked[1]] >= _CLEAR_LEAD:
            least = min(least, _LEAST_IF_AHEAD)
        return [note for note in ranked if scores[note] >= least]


def _could_answer(note: str, question: str, names: frozenset[str]) -> bool:
    """Meanings are blind to who is spoken of, and to what kind of answer is wanted."""
    asked, person = tidy(question), person_in(note)
    if has("where", asked) and not names_a_place(note):
        return False
    is_about_me = has("i|my", asked) and not has("who|whose", asked)
    if is_about_me and person and not has("i|my|me", note.lower()) and not _stems(person) <= _stems(question):
        return False
    return names <= _stems(note)
