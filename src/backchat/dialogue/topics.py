"""What a sentence is about, by its meaning.

The built-in subjects are known to a small network on the sentence's embedding, which `scripts/fit_router.py`
fits. Any skill can also give examples, and gets the sentences that lie close to one of them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backchat.dialogue.decision import BRAIN
from backchat.hearing.embedding import Embedder
from backchat.skills.parsing.words import tidy
from backchat.system.network import load_weights, probabilities_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
CARRYING_ON = f"{BRAIN}.carrying_on"  # the class of remarks that only go on with some task: "for two, please"
_SMALL_TALK = {f"{BRAIN}.{name}" for name in ("greeting", "goodbye", "thank_you", "tell_joke", "fun_fact")}
# A skill must be likelier than everything else together. A missed request is often still caught by its
# skill's reader, whereas a question that is taken from the brain goes unanswered.
_LEAST_PROBABILITY = 0.5
# The cosine between two sentences. Rewordings mostly lie above the first, and requests that only share a
# verb below it. Above the second they are so alike that an example outranks the network.
_ALIKE, _NEARLY_THE_SAME = 0.6, 0.8


@dataclass(frozen=True)
class Topic:
    skill: str = ""  # empty if the sentence seems to be the brain's
    kind: str = ""  # of request, for a skill that has several
    probability: float = 0.0
    carries_on: bool = False  # it makes sense only as a part of some task
    is_small_talk: bool = False


class TopicClassifier:
    def __init__(self, embedder: Embedder, examples: Mapping[str, Sequence[str]]) -> None:
        """`examples` are under their skills' names."""
        self._embedder = embedder
        self._classes = [str(name) for name in load_weights(WEIGHTS_PATH)["topics"]]
        self._examples = {
            name: np.stack([embedder.embed(tidy(text)) for text in texts]) for name, texts in examples.items()
        }

    def topic(self, text: str) -> Topic:
        meaning = self._embedder.embed(tidy(text))
        fitted = self._fitted_topic(meaning)
        likeness = {name: float((each @ meaning).max()) for name, each in self._examples.items()}
        nearest = max(likeness, key=lambda name: likeness[name], default="")
        least_likeness = _NEARLY_THE_SAME if fitted.skill else _ALIKE
        if nearest not in ("", fitted.skill) and likeness[nearest] > least_likeness:
            return Topic(nearest, probability=likeness[nearest])
        return fitted

    def _fitted_topic(self, meaning: NDArray[np.float32]) -> Topic:
        by_class: defaultdict[str, float] = defaultdict(float)
        by_skill: defaultdict[str, float] = defaultdict(float)
        for name, probability in zip(
            self._classes, probabilities_of(meaning, load_weights(WEIGHTS_PATH)), strict=True
        ):
            by_class[name] += probability
            by_skill[name.partition(".")[0]] += probability
        skill, probability = max(by_skill.items(), key=lambda item: item[1])
        of_skill = [name for name in by_class if name.partition(".")[0] == skill]
        likeliest = max(of_skill, key=lambda name: by_class[name])
        if skill == BRAIN or probability < _LEAST_PROBABILITY:
            return Topic(carries_on=likeliest == CARRYING_ON, is_small_talk=likeliest in _SMALL_TALK)
        return Topic(skill, likeliest.partition(".")[2], probability)
