"""Finds the sentence that answers a question, and judges whether it really does.

Each step costs more than the one before and looks at less, so most questions that the library cannot answer
are given up early:

1. The index gives the passages that hold the question's words.
2. The ranker scores a few of them.
3. The reader marks an answer in the best, or the best two.
4. A small network weighs all that they found. `scripts/fit_library.py` fits it.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from backchat.library.documents import sentences_of, word_count
from backchat.library.excerpts import for_the_ear
from backchat.library.models import Ranker, Reader
from backchat.library.names import content_words, plain_words, without_qualifier
from backchat.library.search import Match, Search, StoredPassage
from backchat.system.network import load_weights, outputs_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
_LEAST_COVERAGE = 0.35  # of the question's words; 99% of the passages that answer hold more
_NEAR_COVERAGE = 0.7  # of the best passage's
_MOST_RANKED = 4
_LEAST_RELEVANCE = -1.0  # below this, hardly any sentence would pass the last step
_NEAR_RELEVANCE = 2.5  # a second passage is read only if it is this close to the first
_MOST_READ = 2
_SENTENCES_A_PASSAGE = 2
_ASKS_FOR_A_NUMBER = re.compile(
    r"^when\b|\b(?:what|which) (?:year|date|age)\b|\bhow (?:many|much|old|long|tall)\b"
)


@dataclass(frozen=True)
class Ranked:
    match: Match
    sentences: dict[int, str]  # under their places in the passage
    relevance: float

    @property
    def merit(self) -> float:
        """The ranker hardly tells "Ray Charles" from "Ray Charles in Person", but their names do."""
        return self.relevance + _NEAR_RELEVANCE * self.match.is_of_subject


@dataclass(frozen=True)
class Candidate:
    passage: StoredPassage
    sentence: int  # its place in the passage
    words: str  # as they would be spoken
    answer: str  # the few words that the reader marked
    evidence: tuple[float, ...]  # each is scaled to lie within about 1 of zero

    @property
    def chance(self) -> float:
        """That it holds the answer."""
        odds = outputs_of(np.array(self.evidence, np.float32), load_weights(WEIGHTS_PATH))[0]
        return 1 / (1 + math.exp(-odds))


class Finder:
    def __init__(self, search: Search, ranker: Ranker, reader: Reader) -> None:
        self._search = search
        self._ranker = ranker
        self._reader = reader

    def answer(self, question: str, ranked: list[Ranked]) -> Candidate | None:
        least_chance = float(load_weights(WEIGHTS_PATH)["least_chance"])
        for candidates in self.candidates(question, ranked):
            best = max(candidates, key=lambda each: each.chance, default=None)
            if best and best.chance >= least_chance:
                return best
        return None

    def ranked(self, question: str, matches: list[Match]) -> list[Ranked]:
        """The best first."""
        most_coverage = max((match.coverage for match in matches), default=0.0)
        least_coverage = max(_LEAST_COVERAGE, _NEAR_COVERAGE * most_coverage)
        likely = [match for match in matches if match.coverage >= least_coverage][:_MOST_RANKED]
        scored = []
        for match in likely:
            sentences = self._worth_reading(question, match.passage)
            relevance = self.relevance(question, match.passage, " ".join(sentences.values()))
            scored.append(Ranked(match, sentences, relevance))
        return sorted(scored, key=lambda each: -each.merit)

    def candidates(self, question: str, ranked: list[Ranked]) -> Iterator[list[Candidate]]:
        """Each passage's, which is read only when they are asked for."""
        for each in ranked[:_MOST_READ]:
            if each.relevance >= _LEAST_RELEVANCE and each.merit >= ranked[0].merit - _NEAR_RELEVANCE:
                others = [other.relevance for other in ranked if other is not each]
                yield self._read(question, each, rival=max(others, default=_LEAST_RELEVANCE))

    def _worth_reading(self, question: str, passage: StoredPassage) -> dict[int, str]:
        """The models were trained on prose, and a table's other rows only distract them."""
        sentences = sentences_of(passage.text)
        places = range(len(sentences))
        wanted = self._search.nearest_rows(question, passage, sentences) if passage.is_table else places
        return {place: sentences[place] for place in wanted}

    def _read(self, question: str, ranked: Ranked, rival: float) -> list[Candidate]:
        passage = ranked.match.passage
        sentences = ranked.sentences
        asked = _cased_as(f"{passage.context} {passage.text}", question)
        spans = self._reader.answers(asked, passage.context, list(sentences.values()))
        marked = [(span, at) for at, span in zip(sentences, spans, strict=True) if span]
        marked.sort(key=lambda each: -each[0].margin)
        candidates = []
        for span, at in marked[:_SENTENCES_A_PASSAGE]:
            keep = range(span.start, span.end)
            words = for_the_ear(sentences[at], keep, keeps_asides=not passage.publisher)
            other_margin = max((other.margin for other, _ in marked if other is not span), default=-20.0)
            answer = " ".join(sentences[at].split()[span.start : span.end])
            evidence = (
                ranked.relevance / 5,
                (ranked.relevance - rival) / 5,
                ranked.match.coverage,
                float(ranked.match.is_of_subject),
                span.margin / 10,
                (span.margin - other_margin) / 10,
                float(at == 0),
                *self._evidence_in(words, answer, question, passage),
            )
            candidates.append(Candidate(passage, at, words, answer, evidence))
        return candidates

    def _evidence_in(self, words: str, answer: str, question: str, passage: StoredPassage) -> list[float]:
        asked, title = plain_words(question), set(plain_words(without_qualifier(passage.title)))
        return [
            self.relevance(question, passage, words) / 5,
            self._search.coverage(question, f"{passage.context} {words}"),
            self._search.coverage(question, words),
            self._search.coverage(question, answer),
            self._search.coverage(question, passage.title),
            len(title & set(asked)) / max(len(title), 1),
            math.log(1 + word_count(answer)) - 1,
            math.log(1 + word_count(words)) - 3,
            math.log(1 + len(asked)) - 2,
            _fit_of_kind(" ".join(asked), answer),
        ]

    def relevance(self, question: str, passage: StoredPassage, part: str = "") -> float:
        return self._ranker.relevance(question, f"{passage.context}. {part or passage.text}")


def _cased_as(text: str, question: str) -> str:
    """The reader knows a name by its capitals, which typists and transcribers often get wrong."""
    written = re.findall(r"\w+", text)
    spellings = {word.lower(): word for word in reversed(written) if content_words(word)}
    cased = re.sub(r"\w+", lambda word: spellings.get(word[0], word[0]), question.lower().rstrip("?. "))
    # Small words take their capitals from a phrase that they are in: "Georgia on My Mind".
    for first, second in pairwise(written):
        if (
            second.istitle()
            and second.lower() not in spellings
            and f"{first} {second}".lower() in cased.lower()
        ):
            cased = re.sub(rf"(?i)(?<=\b{first} ){second}\b", second, cased)
    return cased[:1].upper() + cased[1:] + "?"


def _fit_of_kind(question: str, answer: str) -> float:
    """1 if the answer is a name or a number where one is asked for, -1 if it is not, and otherwise 0."""
    if _ASKS_FOR_A_NUMBER.search(question):
        return 1.0 if any(map(str.isdigit, answer)) else -1.0
    if question.startswith("who"):
        return 1.0 if not answer.islower() and not any(map(str.isdigit, answer)) else -1.0
    return 0.0
