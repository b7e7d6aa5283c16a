"""What the words alone say of whether a person has finished their turn.

A small network reads MiniLM's view of the last words. `scripts/ending/fit_words.py` fits it to whole turns
and their beginnings, from CLINC150 (Larson et al. 2019, CC BY 3.0), SLURP (Bastianelli et al. 2020, CC BY
4.0), TOPv2 (Chen et al. 2020, Apache-2.0), WebQuestions (Berant et al. 2013, CC BY 4.0), Schema-Guided
Dialogue (Rastogi et al. 2020, CC BY-SA 4.0) and the examples of WordNet 3.0 (Princeton University).
"""

from pathlib import Path

import numpy as np

from backchat.hearing.embedding import Embedder
from backchat.language import language_for
from backchat.language.punctuation import sentences
from backchat.language.words import words_of
from backchat.system.network import Floats, load_weights, outputs_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
_MOST_WORDS = 16  # what came before the last sentence or two says little


class EndingJudge:
    """Any thread may use it."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._weights = load_weights(WEIGHTS_PATH)

    def log_odds(self, text: str) -> tuple[float, float]:
        """That the last sentence is whole, and that a whole one of its kind gives up the floor."""
        # The network errs differently on the turn and on its last sentence, so their mean is steadier.
        views = dict.fromkeys([text, *sentences(text, language_for("en"))[-1:]])
        outputs = [outputs_of(features_of(words_of(view), self._embedder), self._weights) for view in views]
        whole, yields = np.mean(outputs, axis=0)
        return float(whole), float(yields)


def features_of(words: list[str], embedder: Embedder) -> Floats:
    """The meaning of all the words, the last one in its context, and the token that closes them."""
    states = embedder.states(" ".join(words[-_MOST_WORDS:]))
    return np.concatenate([states.mean(axis=0), states[-2], states[-1]])
