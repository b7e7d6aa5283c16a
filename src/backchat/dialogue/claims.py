"""Tells whether a sentence of the brain's claims something that only a tool's result could show.

A small network judges the sentence's embedding. `scripts/fit_claims.py` fits it.
"""

from collections.abc import Collection
from enum import Enum
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backchat.hearing.embedding import Embedder
from backchat.system.network import load_weights, probabilities_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
_OPENING_TOKENS = 3  # "I've set" and "You can set" differ mainly in how they open


class Saying(Enum):
    OTHER = "other"
    DEED = "deed"  # something has been done, is being done or will be
    STATE = "state"  # how a timer, a device, an account or the weather is now
    DENIAL = "denial"  # it cannot be done, or was not


def probability_of(sayings: Collection[Saying], text: str, embedder: Embedder) -> float:
    """That the sentence which begins with `text` is one of these."""
    probabilities = probabilities_of(features_of(text, embedder), load_weights(WEIGHTS_PATH))
    return float(sum(each for saying, each in zip(Saying, probabilities, strict=True) if saying in sayings))


def features_of(text: str, embedder: Embedder) -> NDArray[np.float32]:
    states = embedder.states(text.strip().rstrip(".!"))
    return np.concatenate([states.mean(axis=0), states[1 : 1 + _OPENING_TOKENS].mean(axis=0)])
