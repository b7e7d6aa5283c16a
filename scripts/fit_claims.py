"""Fits the network that tells a claim from other talk, and writes the weights that ship.

Run: python -m scripts.fit_claims DIALOGUES_FOLDER PASSAGES

DIALOGUES_FOLDER holds dialogues.jsonl (Schema-Guided Dialogue), whose assistants really do book and look up,
so their statements are claims. PASSAGES is a file of Wikipedia passages, with a "text" on each line. The
classes of the dialogues' sentences come from the patterns here, so they are model-labelled.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from backchat.dialogue.claims import WEIGHTS_PATH, Saying, features_of
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from scripts.corpora import common_words, fitted_dialogues, is_held_out, rows_of, templated_sentences
from scripts.fitting import fit_classifier, save_weights

SENTENCES_PER_TEMPLATE = 150
PASSAGE_SENTENCES = 3500
DENIAL = r"\b(?:unable|couldn't|could not|can't|cannot|wasn't able|not able|failed|unsuccessful)\b"
DEED = (
    r"success|has been|have been|is (?:now )?(?:set|booked|made|confirmed|complete|done|playing)|\bbooked\b|"
    r"\bplaying\b|\bI(?:'ve| have)? (?:made|set|added|started|sent)|\bI(?:'ll| will)\b|initiat|all set"
)
STATE = r"\$|balance|\byou have\b|\bI found\b|degrees|chance of|percent|humidity|wind|alarm"


def sentences_in(text: str) -> list[str]:
    return re.split(r"(?<=[.!?]) +(?=[A-Z])", text.strip())


def dialogue_sentences(dialogues: list[dict]) -> Iterator[tuple[str, Saying]]:
    turns = (turn for each in dialogues for turn in each["turns"] if turn["speaker"] == "system")
    for sentence in (sentence for turn in turns for sentence in sentences_in(turn["text"])):
        if sentence.endswith("?") or re.search(r"(?i)please|confirm\b", sentence):
            continue
        for pattern, saying in ((DENIAL, Saying.DENIAL), (DEED, Saying.DEED), (STATE, Saying.STATE)):
            if re.search(pattern, sentence, re.IGNORECASE):
                yield sentence, saying
                break


def training_set(folder: Path, passages: Path, words: list[str]) -> list[tuple[str, Saying]]:
    chance = random.Random(0)
    endings = {"WORD": "", "PAST": "ed", "GERUND": "ing"}
    fillers = {slot: [word for word in words if word.endswith(ending)] for slot, ending in endings.items()}
    rows = list(dialogue_sentences(fitted_dialogues(folder)))
    for text, label in templated_sentences(
        Path(__file__).with_name("claim_sentences.txt"), SENTENCES_PER_TEMPLATE
    ):
        filled = re.sub("|".join(fillers), lambda slot: chance.choice(fillers[slot[0]]), text)
        rows.append((filled, Saying(label)))
    texts = [row["text"] for row in rows_of(passages) if not is_held_out(row["text"])]
    facts = [sentence for text in texts for sentence in sentences_in(text) if len(sentence) < 200]
    rows += [(sentence, Saying.OTHER) for sentence in chance.sample(facts, PASSAGE_SENTENCES)]
    # A sentence is judged while it is still being written, so each is also shown cut short.
    beginnings = [(text.split(), saying) for text, saying in rows]
    return rows + [
        (" ".join(w[: chance.randrange(1, len(w))]), saying) for w, saying in beginnings if len(w) > 1
    ]


def main() -> None:
    model = Store().fetch("minilm")
    rows = training_set(Path(sys.argv[1]), Path(sys.argv[2]), common_words(model))
    embedder = Embedder(model)
    features = np.stack([features_of(text, embedder) for text, _ in rows])
    classes = np.array([list(Saying).index(saying) for _, saying in rows])
    save_weights(
        WEIGHTS_PATH, fit_classifier(features, classes, hidden_units=96, epochs=10, weight_decay=0.1)
    )
    sys.stdout.write(f"{dict(Counter(saying.value for _, saying in rows))}\n")


if __name__ == "__main__":
    main()
