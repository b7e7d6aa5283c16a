"""For a small brain: searches a whole transcript for the sentences that a question needs.

Asked to take notes on a part that lacks the answer, such a brain invents one.
"""

from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path

import numpy as np

from backchat.ask.shortening import Coverage, Passage, Shortener, total_tokens
from backchat.ask.source import Reporter
from backchat.language import Language, punctuation

_MOST_TOKENS = 120  # given more, such a model picks the wrong name or number more often
_WINDOW_SENTENCES = 3  # in a conversation, an answer often lies a sentence or two from its subject
# The best window's cosine was 0.44 or more for a question of fact, and 0.39 or less for one such as
# "Summarize this", which is about the whole.
_NEAR = 0.4


class Excerpter:
    """If no sentence is near the question, it is taken to be about the whole, and `for_the_whole` is used."""

    def __init__(
        self,
        question: str,
        language: Language,
        fetch_weights: Callable[[], Path],
        for_the_whole: Shortener,
        reporter: Reporter,
    ) -> None:
        self._question, self._language, self._fetch_weights = question, language, fetch_weights
        self._for_the_whole, self._reporter = for_the_whole, reporter

    def shorten(
        self, path: Path, passages: Iterable[Passage], room_tokens: int
    ) -> tuple[list[Passage], Coverage]:
        passages = list(passages)
        sentences = [
            Passage(passage.start_s, sentence)
            for passage in passages
            for sentence in punctuation.sentences(str(passage.content), self._language)
        ]
        nearness = self._nearness(path, sentences)
        if max(nearness) < _NEAR:
            return self._for_the_whole.shorten(path, passages, room_tokens)
        chosen: set[int] = set()
        for first in np.argsort(nearness)[::-1]:
            wider = chosen | set(range(first, min(first + _WINDOW_SENTENCES, len(sentences))))
            if chosen and total_tokens(_joined(sentences, wider)) > min(room_tokens, _MOST_TOKENS):
                break
            chosen = wider
        self._reporter.notify(
            f"{path}: too long for the context, so all of it was searched, and the model gets the sentences "
            "nearest to the question"
        )
        return _joined(sentences, chosen), Coverage.EXCERPTS

    def _nearness(self, path: Path, sentences: list[Passage]) -> list[float]:
        """How near in meaning the question is to the window that starts at each sentence."""
        from backchat.hearing.embedding import Embedder

        embedder = Embedder(self._fetch_weights())
        question = embedder.embed(self._question)
        nearness = []
        for first in range(len(sentences)):
            self._reporter.progress(f"searching {path.name}", first / len(sentences))
            window = _text(sentences[first : first + _WINDOW_SENTENCES])
            nearness.append(float(embedder.embed(window) @ question))
        return nearness


def _joined(sentences: list[Passage], chosen: set[int]) -> list[Passage]:
    """The chosen sentences in their order, with neighbours as one passage."""
    runs = groupby(range(len(sentences)), key=lambda index: index in chosen)
    neighbours = [[sentences[index] for index in run] for is_chosen, run in runs if is_chosen]
    return [Passage(run[0].start_s, _text(run)) for run in neighbours]


def _text(sentences: list[Passage]) -> str:
    return " ".join(str(sentence.content) for sentence in sentences)
