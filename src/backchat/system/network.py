"""A network with one hidden layer. The project fits these itself, with `scripts/fitting.py`."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
NetworkWeights = Mapping[str, Floats]


@cache
def load_weights(path: Path) -> NetworkWeights:
    """Numbers are stored at half precision. A file may also name its outputs."""
    with np.load(path) as stored:
        return {
            name: array.astype(np.float32) if array.dtype == np.float16 else array
            for name, array in stored.items()
        }


def outputs_of(inputs: Floats, weights: NetworkWeights) -> Floats:
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    outputs: Floats = hidden @ weights["output"] + weights["output_bias"]
    return outputs


def probabilities_of(inputs: Floats, weights: NetworkWeights) -> list[float]:
    """Of each class, for a network that chooses among classes."""
    scores = outputs_of(inputs, weights)
    odds = np.exp(scores - scores.max())
    probabilities: list[float] = (odds / odds.sum()).tolist()
    return probabilities
