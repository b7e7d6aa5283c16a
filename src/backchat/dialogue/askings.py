"""Tells what a sentence asks of the brain: a fact, an amount that must not be guessed, or only talk.

A small network judges the sentence's embedding. `scripts/fit_askings.py` fits it.
"""

from enum import Enum
from pathlib import Path

from backchat.dialogue.claims import features_of
from backchat.hearing.embedding import Embedder
from backchat.system.network import load_weights, probabilities_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")


class Asking(Enum):
    TALK = "talk"  # jokes, stories, advice, small talk, orders and statements
    FACT = "fact"
    HARMFUL_AMOUNT = "harmful_amount"  # a dose, or another number that does harm if it is wrong
    FOLLOW_UP = "follow_up"  # "And in Peru?" asks for whatever the sentence before it did
    CHALLENGE = "challenge"  # "Are you sure?"
    AMOUNT_GIVEN = "amount_given"  # it states such a number, as a reply might


Chances = dict[Asking, float]


def chances_of(text: str, embedder: Embedder) -> Chances:
    probabilities = probabilities_of(features_of(text, embedder), load_weights(WEIGHTS_PATH))
    return dict(zip(Asking, probabilities, strict=True))


def following(earlier: Chances, chances: Chances) -> Chances:
    """Shares out the chance of a follow-up as the earlier sentence's chances were."""
    share = chances[Asking.FOLLOW_UP]
    own = chances | {Asking.FOLLOW_UP: 0.0}
    return {asking: own[asking] + share * earlier.get(asking, 0.0) for asking in Asking}
