"""The two small models that read a passage beside a question."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from backchat.system.onnx_session import open_session

_MOST_TOKENS = 256  # a passage of ordinary prose is shorter
_MOST_QUESTION_TOKENS = 64
_MOST_ANSWER_TOKENS = 30


class _Encoder:
    """`folder` is what the `bert` converter made."""

    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / "encoder.onnx", threads=1)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._words = np.load(folder / "words.npy", mmap_mode="r")
        self._positions = np.load(folder / "positions.npy")
        self._segments = np.load(folder / "segments.npy")
        self._opening, self._closing = self._tokenizer.encode("", padding=None).ids

    def _tokens(self, text: str) -> list[int]:
        """A mark such as [SEP] in a document is only text."""
        encoded = self._tokenizer.encode(
            text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
        )
        return list(encoded.ids)

    def _question(self, question: str) -> list[int]:
        return [self._opening, *self._tokens(question)[:_MOST_QUESTION_TOKENS], self._closing]

    def _logits(self, first: list[int], second: list[int]) -> NDArray[np.float32]:
        ids = [*(first + second)[:_MOST_TOKENS], self._closing]
        embedded = self._words[ids].astype(np.float32) + self._positions[: len(ids)]
        embedded[: len(first)] += self._segments[0]
        embedded[len(first) :] += self._segments[-1]
        logits: NDArray[np.float32] = self._session.run(None, {"embedded": embedded})[0]
        return logits


class Ranker(_Encoder):
    """A cross-encoder that was trained on search results."""

    def relevance(self, question: str, text: str) -> float:
        """From about -11 to 11."""
        return float(self._logits(self._question(question), self._tokens(text))[0, 0])


@dataclass(frozen=True)
class Span:
    """Some of a sentence's words."""

    start: int
    end: int
    margin: float  # the log odds of this answer against there being none


class Reader(_Encoder):
    """It was trained on SQuAD 2.0, where a third of the passages only seem to answer their question."""

    def answers(self, question: str, context: str, sentences: Sequence[str]) -> list[Span | None]:
        """The likeliest answer in each sentence. None for those that there was no room to read."""
        first = [*self._question(question), self._closing]
        second = self._tokens(f"{context}.")
        word_of_token: list[list[int]] = []
        at = len(first) + len(second)
        for sentence in sentences:
            words = [self._tokens(f" {word}") for word in sentence.split()]
            word_of_token.append([index for index, tokens in enumerate(words) for _ in tokens])
            second += [token for tokens in words for token in tokens]
        logits = self._logits(first, second)[:-1]
        spans = []
        for words_at in word_of_token:
            spans.append(_best_span(logits[at : at + len(words_at)], words_at, float(logits[0].sum())))
            at += len(words_at)
        return spans


def _best_span(logits: NDArray[np.float32], word_of_token: list[int], no_answer: float) -> Span | None:
    if not len(logits):
        return None
    positions = np.arange(len(logits))
    lengths = positions[None, :] - positions[:, None]
    is_allowed = (lengths >= 0) & (lengths < _MOST_ANSWER_TOKENS)
    scores = np.where(is_allowed, logits[:, :1] + logits[:, 1], -np.inf)
    start, end = divmod(int(scores.argmax()), len(logits))
    return Span(word_of_token[start], word_of_token[end] + 1, float(scores.max()) - no_answer)
