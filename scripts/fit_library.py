"""Fits the network that judges whether a sentence answers a question, and the chance that it must reach.

    python -m scripts.fit_library LIBRARY_FOLDER OTHER_QUESTIONS

Each question is asked of the whole library, and again once the sentences that answer it have been taken out.
OTHER_QUESTIONS are ones that the library was not made for. Held-out questions are never read.
"""

import argparse
import pickle
from pathlib import Path

import numpy as np

from backchat.library.finding import WEIGHTS_PATH
from backchat.system.network import outputs_of
from benchmarks.library_corpus import Articles, articles_in, holds, library_of, without_answers
from scripts.corpora import is_held_out, rows_of
from scripts.fitting import fit_network, save_weights

_MOST_WRONG = {"answerable": 0.135, "others": 0.035}  # a little under the 15% and 5% that are aimed at
# Chosen by cross-validation. Few of the others get as far as the network, so each counts for more.
_WEIGHTS = {"answerable": 1.0, "answers taken out": 0.5, "others": 4.0}
Trial = list[list[tuple[tuple[float, ...], bool]]]  # for each passage read, its sentences' evidence and truth


def trials(articles: Articles, questions: list[dict]) -> list[Trial]:
    with library_of(articles) as library:

        def trial(row: dict) -> Trial:
            question = library.search.with_names_mended(row["question"])
            ranked = library.finder.ranked(question, library.search.matches(question))
            read = library.finder.candidates(question, ranked)
            return [[(each.evidence, holds(each.words, row["answers"])) for each in found] for found in read]

        return [trial(row) for row in questions]


def shares(asked: list[Trial], weights: dict, least_chance: float) -> tuple[float, float]:
    """Of the questions that get a quotation with the answer, and one without."""
    least_odds = np.log(least_chance / (1 - least_chance))
    outcomes = []
    for trial in asked:
        for found in filter(None, trial):
            odds = outputs_of(np.array([evidence for evidence, _ in found], np.float32), weights)[:, 0]
            if odds.max() >= least_odds:
                outcomes.append(found[odds.argmax()][1])
                break
    return outcomes.count(True) / len(asked), outcomes.count(False) / len(asked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("others", type=Path)
    parser.add_argument("--cache", type=Path, help="keeps what the models found, to fit again without them")
    args = parser.parse_args()
    own, others = (
        [row for row in rows_of(path) if not is_held_out(row["question"])]
        for path in (args.folder / "questions.jsonl", args.others)
    )
    articles = articles_in(args.folder)
    sets = pickle.loads(args.cache.read_bytes()) if args.cache and args.cache.exists() else {}
    for name, library, questions in (
        ("answerable", articles, own),
        ("answers taken out", without_answers(articles, own), own),
        ("others", articles, others),
    ):
        sets[name] = sets.get(name) or trials(library, questions)
        if args.cache:
            args.cache.write_bytes(pickle.dumps(sets))
    rows = [
        (*row, _WEIGHTS[name]) for name in sets for trial in sets[name] for found in trial for row in found
    ]
    inputs, truths, importance = (np.array(column, np.float32) for column in zip(*rows, strict=True))
    weights = fit_network(
        inputs,
        lambda scores, batch: importance[batch, None] * (1 / (1 + np.exp(-scores)) - truths[batch, None]),
        hidden_units=32,
        outputs=1,
        epochs=50,
        batch_size=128,
        dropout=0.0,
        learning_rate=0.01,
    )
    for least in np.arange(0.2, 0.8, 0.01):
        figures = {name: shares(asked, weights, least) for name, asked in sets.items()}
        if all(figures[name][1] <= most for name, most in _MOST_WRONG.items()):
            break
    for name, (right, wrong) in figures.items():
        print(f"{name}: {right:.1%} quoted with the answer, {wrong:.1%} without")
    print(f"The least chance is {least:.2f}.")
    save_weights(WEIGHTS_PATH, weights, least_chance=np.array(least))


if __name__ == "__main__":
    main()
