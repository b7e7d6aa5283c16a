"""Fits the network that judges whether an answer is right, and writes the weights that ship.

Run: python -m scripts.fit_doubt REPLIES

REPLIES is a file that `benchmarks.replies` has recorded. Its held-out questions are not read.
"""

import sys
from pathlib import Path

import numpy as np

from backchat.dialogue.doubt import WEIGHTS_PATH, admits_doubt, features_of
from backchat.system.network import probabilities_of
from benchmarks.replies import read_replies
from scripts.corpora import is_held_out
from scripts.fitting import Weights, fit_network, save_weights

# Of real people's questions, the share that may be answered plainly and wrongly. The aim is a fifth at most,
# and a few hundred questions give the share only to within a few points.
PLAIN_AND_WRONG = 0.16
GUESS_BELOW = 0.1  # an answer that is right less often than this is called a guess
FOLDS = 5


def fit(features: np.ndarray, is_right: np.ndarray) -> Weights:
    def errors_of(scores: np.ndarray, batch: np.ndarray) -> np.ndarray:
        errors = (1 / (1 + np.exp(scores[:, 0] - scores[:, 1])) - is_right[batch]).astype(np.float32)
        return np.stack([-errors, errors], axis=1)

    return fit_network(
        features,
        errors_of,
        hidden_units=16,
        outputs=2,
        epochs=60,
        batch_size=32,
        dropout=0.0,
        learning_rate=0.01,
        weight_decay=0.5,
    )


def unseen_chances(features: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """Each reply's chance of being right, by a network that was fitted without it."""
    chances = np.zeros(len(features))
    folds = np.arange(len(features)) % FOLDS
    for fold in range(FOLDS):
        weights = fit(features[folds != fold], is_right[folds != fold])
        chances[folds == fold] = [probabilities_of(each, weights)[1] for each in features[folds == fold]]
    return chances


def main() -> None:
    replies = [reply for reply in read_replies(Path(sys.argv[1])) if not is_held_out(reply.question)]
    real_count = sum(not reply.is_everyday for reply in replies)
    stated = [reply for reply in replies if not admits_doubt(reply.question, reply.text)]
    features = np.stack([features_of(reply.question, reply.tokens) for reply in stated])
    is_right = np.array([reply.is_right for reply in stated])
    is_real = np.array([not reply.is_everyday for reply in stated])
    wrong_chances = np.sort(unseen_chances(features, is_right)[is_real & ~is_right])
    plain_above = wrong_chances[-round(PLAIN_AND_WRONG * real_count)]
    limits = {"plain_above": np.float32(plain_above), "guess_below": np.float32(GUESS_BELOW)}
    save_weights(WEIGHTS_PATH, fit(features, is_right), **limits)
    sys.stdout.write(f"{len(stated)} replies; an answer is plain above {plain_above:.2f}\n")


if __name__ == "__main__":
    main()
