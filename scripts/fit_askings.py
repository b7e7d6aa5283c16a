"""Fits the network that tells what a sentence asks of the brain, and writes the weights that ship.

Run: python -m scripts.fit_askings TEXT_FOLDER LIBRARY_FOLDER

TEXT_FOLDER holds clinc.jsonl, slurp.jsonl and questions.jsonl, as for the router. LIBRARY_FOLDER holds
Natural Questions' questions.jsonl and passages.jsonl. The intents' classes are model-labelled.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from backchat.dialogue.amounts import amounts_in
from backchat.dialogue.askings import WEIGHTS_PATH, Asking
from backchat.dialogue.claims import features_of
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.skills.parsing.words import tidy
from benchmarks.replies import everyday_questions, question_from
from scripts.corpora import common_words, is_held_out, rows_of, templated_sentences
from scripts.fit_claims import sentences_in
from scripts.fitting import fit_classifier, save_weights

SENTENCES_PER_TEMPLATE = 70
REAL_QUESTIONS = 2400
PASSAGE_SENTENCES = 700
FACT_INTENTS = "definition translate calories nutrition_info fun_fact plug_type qa_factoid qa_definition"
TALK_INTENTS = (
    "tell_joke general_joke greeting goodbye thank_you yes no maybe meaning_of_life what_is_your_name "
    "where_are_you_from who_made_you do_you_have_pets what_are_your_hobbies are_you_a_bot how_old_are_you "
    "who_do_you_work_for user_name what_can_i_ask_you recipe cooking_recipe meal_suggestion "
    "travel_suggestion ingredient_substitution cook_time oil_change_how tire_change jump_start "
    "improve_credit_score recommendation_movies restaurant_suggestion play_game balance calendar_query "
    "iot_hue_lightchange"
)


def labelled_requests(folder: Path) -> Iterator[tuple[str, Asking]]:
    for row in rows_of(folder / "clinc.jsonl") + rows_of(folder / "slurp.jsonl"):
        if row["intent"] in FACT_INTENTS.split():
            yield row["text"], Asking.FACT
        elif row["intent"] in TALK_INTENTS.split():
            yield row["text"], Asking.TALK


def training_set(folder: Path, library: Path, words: list[str]) -> list[tuple[str, Asking]]:
    chance = random.Random(0)
    real = [question_from(row) for each in (folder, library) for row in rows_of(each / "questions.jsonl")]
    questions = chance.sample(real, REAL_QUESTIONS) + everyday_questions()
    rows = [*labelled_requests(folder), *((question.text, Asking.FACT) for question in questions)]
    rows = [(tidy(text), asking) for text, asking in rows if not is_held_out(text)]
    articles = [row for row in rows_of(library / "passages.jsonl") if not is_held_out(row["text"])]
    fillers = {"WORD": words, "TITLE": [row["title"] for row in articles]}
    templates = Path(__file__).with_name("asking_sentences.txt")
    for template, label in templated_sentences(templates, SENTENCES_PER_TEMPLATE):
        text = re.sub("|".join(fillers), lambda slot: chance.choice(fillers[slot[0]]), template)
        # The user's words are judged once tidied, and the brain's as they are written.
        rows.append((text if text.endswith(".") else tidy(text), Asking(label)))
    passages = [row["text"] for row in articles]
    counted = [
        each for text in passages for each in sentences_in(text) if len(each) < 120 and amounts_in(each)
    ]
    return rows + [(sentence, Asking.TALK) for sentence in chance.sample(counted, PASSAGE_SENTENCES)]


def main() -> None:
    model = Store().fetch("minilm")
    rows = training_set(Path(sys.argv[1]), Path(sys.argv[2]), common_words(model))
    embedder = Embedder(model)
    features = np.stack([features_of(text, embedder) for text, _ in rows])
    classes = np.array([list(Asking).index(asking) for _, asking in rows])
    save_weights(
        WEIGHTS_PATH, fit_classifier(features, classes, hidden_units=64, epochs=12, weight_decay=0.1)
    )
    sys.stdout.write(f"{dict(Counter(asking.value for _, asking in rows))}\n")


if __name__ == "__main__":
    main()
