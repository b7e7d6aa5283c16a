"""For a brain too small to take notes: searches a whole transcript for what a question needs."""

from collections.abc import Callable, Iterable
from itertools import groupby
from pathlib import Path

import numpy as np

from backchat.ask.shortening import Coverage, Passage, total_tokens
from backchat.ask.source import Reporter
from backchat.language import Language, punctuation

_MOST_TOKENS = 120  # given more, such a model picks the wrong name or number more often
_WINDOW_SENTENCES = 3  # in a conversation, an answer often lies a sentence or two from its subject


class Excerpter:
    coverage = Coverage.EXCERPTS

    def __init__(
        self, question: str, language: Language, fetch_weights: Callable[[], Path], reporter: Reporter
    ) -> None:
        self._question, self._language = question, language
        self._fetch_weights, self._reporter = fetch_weights, reporter

    def shorten(self, path: Path, passages: Iterable[Passage], room_tokens: int) -> list[Passage]:
        sentences = [
            Passage(passage.start_s, sentence)
            for passage in passages
            for sentence in punctuation.sentences(str(passage.content), self._language)
        ]
        room_tokens = min(room_tokens, _MOST_TOKENS)
        chosen: set[int] = set()
        for first in self._best_first(path, sentences):
            wider = chosen | set(range(len(sentences))[first : first + _WINDOW_SENTENCES])
            if chosen and total_tokens(_joined(sentences, wider)) > room_tokens:
                break
            chosen = wider
        self._reporter.notify(
            f"{path}: too long for so small a model, which gets only the sentences nearest to the question; "
            "a larger profile reads it all"
        )
        return _joined(sentences, chosen)

    def _best_first(self, path: Path, sentences: list[Passage]) -> list[int]:
        """Where each window of sentences starts, from the nearest in meaning to the question."""
        from backchat.hearing.embedding import Embedder

        embedder = Embedder(self._fetch_weights())
        question = embedder.embed(self._question)
        nearness = []
        for first in range(len(sentences)):
            self._reporter.progress(f"searching {path.name}", first / len(sentences))
            window = sentences[first : first + _WINDOW_SENTENCES]
            nearness.append(embedder.embed(" ".join(str(each.content) for each in window)) @ question)
        return list(np.argsort(nearness)[::-1])


def _joined(sentences: list[Passage], chosen: set[int]) -> list[Passage]:
    """The chosen sentences in their order, with neighbours as one passage."""
    passages = []
    for _, run in groupby(enumerate(sorted(chosen)), lambda pair: pair[1] - pair[0]):
        neighbours = [sentences[index] for _, index in run]
        passages.append(Passage(neighbours[0].start_s, " ".join(str(each.content) for each in neighbours)))
    return passages
