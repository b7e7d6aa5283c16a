"""Finds the note that answers a question, by its meaning and its words."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backchat.hearing.embedding import Embedder
from backchat.household.records import Note
from backchat.skills.parsing.names import key_of
from backchat.skills.parsing.words import has, tidy
from backchat.skills.wording import MONTHS, WEEKDAYS

# A score is mostly the cosine between two sentences, and partly the share of the question's words that the
# note has. On the tuning half of benchmarks/notes.tsv, nine right notes in ten reach the least score, and one
# question in a hundred finds a note that reaches it once its own note is taken away.
_WEIGHT_OF_WORDS, _LEAST_SCORE = 0.1, 0.53
_LEAST_FOR_A_TOPIC = 0.4  # "the boiler" is less like any sentence than a whole question is
_MOST_TOLD = 3
_GRAMMAR = frozenset(
    re.findall(
        r"\w+",
        "a an the my our your his her their its i we me us you it they he she is are was were am be been do "
        "does did have has had what when where who whose which why how much many to of in on at for from "
        "with by about that this there and or can could should would will shall not any some get got go goes "
        "put keep kept find need use take last next again now up out off back name called kind time day "
        "number anything long often left leave",
    )
)
# Without one of these or a name, a question is about the world: "Is pizza healthy?".
_DEFINITE = r"i|i'm|i've|me|my|mine|we|us|our|the|that|this|\w+'s"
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
    words = (word.removesuffix("'s") for word in tidy(text).split() if word not in _GRAMMAR)
    return key_of(" ".join(words))


def subject_of(text: str) -> str:
    """ "The spare key" of "the spare key is in the shed". Empty if it is not such a sentence."""
    end = _END_OF_SUBJECT.search(text)
    return text[: end.start()] if end else ""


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
                or _Known(self._embedder.embed(tidy(note.text)), telling_words(note.text))
                for note in notes
            }

    def learn_soon(self, notes: Sequence[Note]) -> None:
        if not self._learning.locked() and any(note.text not in self._known for note in notes):
            threading.Thread(target=self.learn, args=(notes,), name="notes", daemon=True).start()

    def answering(self, question: str, notes: Sequence[Note]) -> list[Note]:
        """The best note, and any other on its subject that may have outdated it. The newest is first."""
        names = key_of(
            " ".join(name.removesuffix("'s") for name in _NAME.findall(question.partition(" ")[2]))
        )
        if not (names or has(_DEFINITE, tidy(question))):
            return []
        likely = self._scoring(_LEAST_SCORE, question, notes)
        fitting = [note for note in likely if _could_answer(note.text, question, names)]
        return _newest(
            [note for note in fitting if note is fitting[0] or have_one_subject(note.text, fitting[0].text)]
        )

    def about(self, topic: str, notes: Sequence[Note]) -> list[Note]:
        """Those that have all the topic's words, or else the nearest in meaning."""
        words = telling_words(topic)
        exact = [note for note in notes if note.text == topic]
        holding = [note for note in notes if words and words <= self._words_of(note)]
        return exact or holding[::-1] or self._scoring(_LEAST_FOR_A_TOPIC, topic, notes)[:1]

    def _words_of(self, note: Note) -> frozenset[str]:
        known = self._known.get(note.text)
        return known.words if known else key_of(note.text.replace("'s ", " "))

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
            return (1 - _WEIGHT_OF_WORDS) * cosine + _WEIGHT_OF_WORDS * share

        scores = {note: score(note) for note in notes}
        return sorted((note for note in notes if scores[note] >= least), key=lambda note: -scores[note])


def _could_answer(note: str, question: str, names: frozenset[str]) -> bool:
    """Meanings are blind to who is spoken of, and to what kind of answer is wanted."""
    asked = tidy(question)
    is_about_someone_else = bool(_NAME.match(note)) and not has(
        "i|i'm|my|me|we|our|us|the|an?", note.split()[0].lower()
    )
    is_about_me = has("i|my", asked) and not names and not has("who|whose", asked)
    if is_about_me and is_about_someone_else and not has("i|my|me", note.lower()):
        return key_of(note.split()[0].removesuffix("'s")) <= telling_words(question)
    return names <= key_of(note.replace("'s", "")) and not (has("where", asked) and not names_a_place(note))


def _newest(notes: Sequence[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: -note.at)[:_MOST_TOLD]
