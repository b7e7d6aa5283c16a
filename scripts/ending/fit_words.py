"""Fits the network of `backchat.hearing.ending`, in a few minutes on one core.

Run: python -m scripts.ending.fit_words FILE...

Give it files of JSON lines, each with a request under "text". It reports on a tenth that it leaves out.
"""

import argparse
import json
import random
import re
import zlib
from pathlib import Path

import numpy as np

from backchat.hearing.embedding import Embedder
from backchat.hearing.ending import WEIGHTS_PATH, features_of
from backchat.language.words import words_of
from backchat.models.store import Store
from backchat.system.network import outputs_of
from scripts.fitting import Weights, fit_network, save_weights

# The shapes of a turn, and how common each is. A name with a mark after it is there half the time.
SHAPES = {
    "written": 46,
    "opener written": 5,
    "opener? background written": 3,
    "opener? request": 7,
    "opener? introduction background? request": 4,
    "opener? background request": 2,
    "opener? question": 5,
    "curiosity": 10,
    "opener curiosity": 1,
    "opener? introduction introduction? question": 3,
    "opener? acknowledgement acknowledgement? question": 4,
    "opener? answer": 5,
    "opener? statement": 5,
    "opener? opener statement? thanks statement?": 3,
    "opener? thanks": 1,
    "opener? thanks farewell": 2,
    "opener? farewell farewell?": 2,
    "opener? narration narration? narration?": 8,
    "opener? background narration? question": 2,
    "opener": 2,
}
TALKS_ON = ("narration",)  # a turn that stops after this might as well have gone on
# Words before one of these are often a whole sentence already, so they teach nothing about being cut short.
AFTERTHOUGHTS = set(
    """in on at for with from by and or but so if because please today tomorrow tonight now right again
    this next yesterday using without before after when""".split()  # noqa: SIM905
)
UNKNOWN = -1  # a label that the fit ignores
TURNS = 33_000
HIDDEN = 128
EPOCHS = 5
DROPOUT = 0.25
BATCH = 128


def read_lists(path: Path) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            lines = lists.setdefault(line.strip("[]"), [])
        elif line and not line.startswith("#"):
            lines.append(line)
    return lists


def drawn(name: str, lists: dict[str, list[str]], rng: random.Random) -> str:
    text = rng.choice(lists[name])
    while choice := re.search(r"\(([^()]*)\)", text):
        text = text[: choice.start()] + rng.choice(choice[1].split("|")) + text[choice.end() :]
    return re.sub(r"\{(\w+)\}", lambda slot: drawn(slot[1], lists, rng), text)


def examples(lists: dict[str, list[str]], rng: random.Random) -> list[tuple[tuple[str, ...], int, int]]:
    """Words, whether they end in a whole sentence, and whether that sentence ends the turn."""
    wholes = set(lists["written"])
    found = []
    for shape in rng.choices(list(SHAPES), list(SHAPES.values()), k=TURNS):
        names = [name.rstrip("?") for name in shape.split() if not name.endswith("?") or rng.random() < 0.5]
        words: list[str] = []
        for index, name in enumerate(names):
            piece = words_of(drawn(name, lists, rng))
            for count in {rng.randrange(len(piece)), rng.randrange(len(piece) // 2, len(piece))} - {0}:
                if piece[count] not in AFTERTHOUGHTS and " ".join(piece[:count]) not in wholes:
                    found.append(((*words, *piece[:count]), 0, UNKNOWN))
            words += piece
            ends_turn = index == len(names) - 1 and name not in TALKS_ON
            found.append((tuple(words), UNKNOWN if name == "opener" else 1, int(ends_turn)))
    return found


def fit(features: np.ndarray, rows: np.ndarray, labels: np.ndarray) -> Weights:
    """Example `i` has the features in row `rows[i]`."""

    def errors_of(scores: np.ndarray, batch: np.ndarray) -> np.ndarray:
        wanted = 0.02 + 0.96 * labels[batch]  # some labels are wrong, so none is wholly believed
        return (1 / (1 + np.exp(-scores)) - wanted) * (labels[batch] != UNKNOWN)

    return fit_network(
        features,
        errors_of,
        hidden_units=HIDDEN,
        outputs=2,
        epochs=EPOCHS,
        batch_size=BATCH,
        dropout=DROPOUT,
        rows=rows,
    )


def report(requests: list[str], weights: dict[str, np.ndarray], embedder: Embedder) -> None:
    def passes(words: list[str]) -> bool:
        return bool(outputs_of(features_of(words, embedder), weights)[0] > 0)

    rng = random.Random(1)
    wholes = [words for words in map(words_of, requests) if len(words) > 1]
    beginnings = [words[: rng.randrange(1, len(words))] for words in wholes]
    print(f"Of {len(wholes)} unseen requests, {np.mean([*map(passes, wholes)]):.0%} pass as whole,")
    print(f"and {np.mean([*map(passes, beginnings)]):.0%} of their beginnings.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("requests", nargs="+", type=Path)
    lines = [
        line
        for path in parser.parse_args().requests
        for line in path.read_text(encoding="utf-8").splitlines()
    ]
    requests = [" ".join(words) for line in lines if (words := words_of(json.loads(line)["text"]))]
    unseen = {text for text in requests if zlib.crc32(text.encode()) % 10 == 0}
    lists = read_lists(Path(__file__).with_name("turns.txt"))
    lists["written"] = [text for text in requests if text not in unseen]
    found = examples(lists, random.Random(0))
    embedder = Embedder(Store().fetch("minilm"))
    row_of = {words: row for row, words in enumerate(dict.fromkeys(words for words, *_ in found))}
    features = np.stack([features_of(list(words), embedder) for words in row_of])
    rows = np.array([row_of[words] for words, *_ in found])
    weights = fit(features, rows, np.array([labels for _, *labels in found], np.float32))
    save_weights(WEIGHTS_PATH, weights)
    report(sorted(unseen), weights, embedder)


if __name__ == "__main__":
    main()
