"""Fits the small networks that `backchat.system.network` runs, by AdamW."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

Weights = dict[str, np.ndarray]


def fit_network(
    inputs: np.ndarray,
    errors_of: Callable[[np.ndarray, np.ndarray], np.ndarray],
    *,
    hidden_units: int,
    outputs: int,
    epochs: int,
    batch_size: int,
    dropout: float,
    learning_rate: float = 2e-3,
    weight_decay: float = 0.1,
    rows: np.ndarray | None = None,
) -> Weights:
    """`errors_of(scores, examples)` is the loss's slope at each score.

    Where examples share inputs, `rows` gives each example's row of them.
    """
    random = np.random.default_rng(0)
    rows = np.arange(len(inputs)) if rows is None else rows
    width = inputs.shape[1]
    weights = {
        "hidden": random.normal(0, width**-0.5, (width, hidden_units)).astype(np.float32),
        "hidden_bias": np.zeros(hidden_units, np.float32),
        "output": random.normal(0, hidden_units**-0.5, (hidden_units, outputs)).astype(np.float32),
        "output_bias": np.zeros(outputs, np.float32),
    }
    means = {name: np.zeros_like(each) for name, each in weights.items()}
    squares = {name: np.zeros_like(each) for name, each in weights.items()}
    batches = [
        batch
        for _ in range(epochs)
        for batch in np.array_split(random.permutation(len(rows)), len(rows) // batch_size)
    ]
    for step, batch in enumerate(batches, 1):
        given = inputs[rows[batch]]
        given = given * (random.random(given.shape, np.float32) > dropout) / np.float32(1 - dropout)
        hidden = np.maximum(given @ weights["hidden"] + weights["hidden_bias"], 0)
        scores = hidden @ weights["output"] + weights["output_bias"]
        errors = errors_of(scores, batch) / np.float32(len(batch))
        hidden_errors = errors @ weights["output"].T * (hidden > 0)
        slopes = {
            "hidden": given.T @ hidden_errors,
            "hidden_bias": hidden_errors.sum(0),
            "output": hidden.T @ errors,
            "output_bias": errors.sum(0),
        }
        rate = learning_rate * (1 - step / len(batches))
        for name, slope in slopes.items():
            means[name] = 0.9 * means[name] + 0.1 * slope
            squares[name] = 0.999 * squares[name] + 0.001 * slope**2
            change = means[name] / (1 - 0.9**step) / (np.sqrt(squares[name] / (1 - 0.999**step)) + 1e-8)
            weights[name] = weights[name] * (1 - weight_decay * rate) - rate * change
    return weights


def fit_classifier(
    inputs: np.ndarray, classes: np.ndarray, *, hidden_units: int, epochs: int, weight_decay: float
) -> Weights:
    """`classes` numbers each input's class, from 0."""

    def errors_of(scores: np.ndarray, batch: np.ndarray) -> np.ndarray:
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        chances[np.arange(len(batch)), classes[batch]] -= 1
        return chances

    return fit_network(
        inputs,
        errors_of,
        hidden_units=hidden_units,
        outputs=int(classes.max()) + 1,
        epochs=epochs,
        batch_size=128,
        dropout=0.2,
        learning_rate=0.004,
        weight_decay=weight_decay,
    )


def save_weights(path: Path, weights: Weights, **names: np.ndarray) -> None:
    np.savez_compressed(path, **names, **{name: each.astype(np.float16) for name, each in weights.items()})
