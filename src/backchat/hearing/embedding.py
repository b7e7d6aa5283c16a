"""What a sentence means, as a vector: MiniLM, for the router and the end of a turn."""

from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from backchat.system.onnx_session import open_session

_PADDING_TOKEN = 0
_MOST_TOKENS = 64  # a request is shorter, and the cost grows with the length


class Embedder:
    """Any thread may use it. `weights` is the catalogue's `minilm`."""

    def __init__(self, weights: Path) -> None:
        self._session = open_session(weights, threads=1)
        self._tokenizer = Tokenizer.from_file(str(weights.parents[1] / "tokenizer.json")).compile()
        self.states = lru_cache(16)(self._states)  # the ears and the router ask about the same words

    def embed(self, text: str) -> NDArray[np.float32]:
        """The sentence's meaning, of unit length."""
        mean: NDArray[np.float32] = self.states(text).mean(axis=0)
        return mean / np.float32(np.linalg.norm(mean))

    def _states(self, text: str) -> NDArray[np.float32]:
        """A row for each token, the opening and closing marks included."""
        tokens = [token for token in self._tokenizer.encode(text).ids if token != _PADDING_TOKEN]
        ids = np.array([tokens[:_MOST_TOKENS]], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        states: NDArray[np.float32] = self._session.run(None, feed)[0][0]
        return states
