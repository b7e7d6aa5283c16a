"""Fits the network of `backchat.hearing.ending`, in a few minutes on one core.

Run: python -m scripts.ending.fit_words TEXT_FOLDER WORDNET_FOLDER

TEXT_FOLDER holds clinc.jsonl (CLINC150), slurp.jsonl (SLURP), top.jsonl (TOPv2), questions.jsonl
(WebQuestions) and dialogues.jsonl (Schema-Guided Dialogue). WORDNET_FOLDER holds WordNet 3.0's data.noun,
data.verb, data.adj and data.adv, whose examples are short statements on every subject. It also reads
`turns.txt`, and reports on the held-out part of each corpus.
"""

import argparse
import random
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from backchat.hearing.embedding import Embedder
from backchat.hearing.ending import WEIGHTS_PATH, features_of
from backchat.language import language_for
from backchat.language.punctuation import sentences
from backchat.language.words import words_of
from backchat.models.store import Store
from backchat.system.network import outputs_of
from scripts.corpora import fitted_dialogues, held_out_dialogues, is_held_out, rows_of, templated_sentences
from scripts.fitting import Weights, fit_network, save_weights

Words = tuple[str, ...]

# The shapes of a turn, and how common each is. A name with a mark after it is there half the time.
SHAPES = {
    "request": 34,
    "opener request": 4,
    "greeting request": 1,
    "greeting? introduction introduction? reply": 4,
    "statement": 26,
    "opener statement": 2,
    "statement request": 2,
    "reply": 5,
    "opener? lead lead? reply": 14,
    "opener? value": 4,
    "opener? response": 2,
    "opener? closing closing?": 3,
    "greeting": 1,
    "opener": 2,
}
# Words before one of these are often a whole sentence already, so they teach nothing about being cut short.
AFTERTHOUGHTS = set(
    """in on at for with from by and or but so if because please today tomorrow tonight now right again
    this next yesterday using without before after when""".split()  # noqa: SIM905
)
# WordNet's examples are phrases as often as sentences. Those that open like this are sentences.
STATEMENT = re.compile(r"(?:[A-Z][a-z]* [a-z]|(?:he|she|it|we|you|they|there) )[A-Za-z' ]*[a-z]")
STATEMENT_WORDS = range(3, 13)  # a longer sentence is seldom said in one breath
# Nothing in a plain statement, or in a bare name or number, says whether more will follow.
YIELDS = {"statement": 0.5, "value": 0.5}
UNKNOWN = -1  # a label that the fit ignores
TURNS = 24_000
HIDDEN = 128
EPOCHS = 6
DROPOUT = 0.25
BATCH = 128


def examples(lists: dict[str, list[Words]], rng: random.Random) -> list[tuple[Words, int, float]]:
    """Words, whether they end in a whole sentence, and whether that sentence ends the turn."""
    wholes = {words for name in ("request", "statement", "lead", "reply") for words in lists[name]}
    found = []
    for shape in rng.choices(list(SHAPES), list(SHAPES.values()), k=TURNS):
        names = [name.rstrip("?") for name in shape.split() if not name.endswith("?") or rng.random() < 0.5]
        words: Words = ()
        for index, name in enumerate(names):
            piece = rng.choice(lists[name])
            for count in {rng.randrange(len(piece)), rng.randrange(len(piece) // 2, len(piece))} - {0}:
                if piece[count] not in AFTERTHOUGHTS and piece[:count] not in wholes:
                    found.append((words + piece[:count], 0, UNKNOWN))
            words += piece
            yields = YIELDS.get(name, float(index == len(names) - 1))
            found.append((words, UNKNOWN if name == "opener" else 1, yields))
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


def report(kind: str, texts: list[str], weights: Weights, embedder: Embedder) -> None:
    def passes(words: list[str]) -> bool:
        return bool(outputs_of(features_of(words, embedder), weights)[0] > 0)

    rng = random.Random(1)
    wholes = [words for words in map(words_of, texts) if len(words) > 1]
    wholes = rng.sample(wholes, min(500, len(wholes)))
    beginnings = [words[: rng.randrange(1, len(words))] for words in wholes]
    print(f"Of {len(wholes)} held-out {kind}, {np.mean([*map(passes, wholes)]):.0%} pass as whole,", end=" ")
    print(f"and {np.mean([*map(passes, beginnings)]):.0%} of their beginnings.")


def requests_in(folder: Path) -> list[str]:
    corpora = [rows_of(folder / f"{name}.jsonl") for name in ("clinc", "slurp", "top", "questions")]
    return [row.get("text") or row["question"] for rows in corpora for row in rows]


def statements_in(wordnet: Path) -> list[str]:
    files = [wordnet / f"data.{part}" for part in ("noun", "verb", "adj", "adv")]
    quoted = [text.rstrip(".!") for file in files for text in re.findall(r'"([^"\n]+)"', file.read_text())]
    return [text for text in quoted if STATEMENT.fullmatch(text) and len(text.split()) in STATEMENT_WORDS]


def pieces_of(dialogues: list[dict]) -> dict[str, list[str]]:
    """The sentences after which a speaker went on, those that ended a turn, and the values that they gave."""
    turns = [turn for dialogue in dialogues for turn in dialogue["turns"]]
    split = [sentences(turn["text"], language_for("en")) for turn in turns]
    return {
        "lead": [text for turn in split for text in turn[:-1]],
        "reply": [turn[-1] for turn in split if turn],
        "value": [value for turn in turns for values in turn.get("slots", {}).values() for value in values],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path)
    parser.add_argument("wordnet", type=Path)
    args = parser.parse_args()
    corpora = {"request": requests_in(args.texts), "statement": statements_in(args.wordnet)}
    held_out = {name: [*filter(is_held_out, texts)] for name, texts in corpora.items()}

    texts = defaultdict(list, pieces_of(fitted_dialogues(args.texts)))
    for text, name in templated_sentences(Path(__file__).with_name("turns.txt"), per_template=60):
        texts[name].append(text)
    for name, corpus in corpora.items():
        # The same words may stand twice in the corpora, with other marks, and so fall on both sides.
        unseen = {tuple(words_of(text)) for text in held_out[name]}
        texts[name] = [text for text in corpus if tuple(words_of(text)) not in unseen]
    lists = {name: [tuple(words) for words in map(words_of, each) if words] for name, each in texts.items()}

    found = examples(lists, random.Random(0))
    embedder = Embedder(Store().fetch("minilm"))
    row_of = {words: row for row, words in enumerate(dict.fromkeys(words for words, *_ in found))}
    features = np.stack([features_of(list(words), embedder) for words in row_of])
    rows = np.array([row_of[words] for words, *_ in found])
    weights = fit(features, rows, np.array([labels for _, *labels in found], np.float32))
    save_weights(WEIGHTS_PATH, weights)
    report("requests", held_out["request"], weights, embedder)
    report("statements", held_out["statement"], weights, embedder)
    report("replies", pieces_of(held_out_dialogues(args.texts))["reply"], weights, embedder)


if __name__ == "__main__":
    main()
