"""What a request is about, by meaning: a small network on its sentence embedding.

`scripts/fit_router.py` fitted the weights to CLINC150 (Larson et al. 2019, CC BY 3.0), SLURP (Bastianelli
et al. 2020, CC BY 4.0) and the sentences beside that script.
"""

from collections import Counter
from pathlib import Path

import numpy as np

from backchat.hearing.embedding import Embedder
from backchat.skills.parsing.words import tidy
from backchat.system.network import load_weights, outputs_of

WEIGHTS_PATH = Path(__file__).with_suffix(".npz")
BRAIN = "brain"
# A skill must be likelier than everything else together. A missed request is often still caught by its
# skill's parser, whereas a question that is taken from the brain goes unanswered.
_LEAST_PROBABILITY = 0.5


class TopicClassifier:
    """Any thread may use it."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._weights = load_weights(WEIGHTS_PATH)
        self._topics = [str(topic) for topic in self._weights["topics"]]

    def topic(self, text: str) -> tuple[str, float]:
        """Such as "timer" or "home.weather", and its skill's probability. Empty if it is no skill's."""
        scores = outputs_of(self._embedder.embed(tidy(text)), self._weights)
        odds = np.exp(scores - scores.max())
        by_topic: Counter[str] = Counter()
        by_skill: Counter[str] = Counter()
        for topic, probability in zip(self._topics, (odds / odds.sum()).tolist(), strict=True):
            by_topic[topic] += probability
            by_skill[topic.partition(".")[0]] += probability
        [(skill, probability)] = by_skill.most_common(1)
        if skill == BRAIN or probability < _LEAST_PROBABILITY:
            return "", 0.0
        return next(topic for topic, _ in by_topic.most_common() if topic.startswith(skill)), probability
