"""Finds the skill that can read a sentence.

A classifier says what the sentence seems to be about, and the skills' readers confirm it. So a request can
reach its skill in words that no pattern foresaw, and a plain command does even if the classifier errs.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from backchat.dialogue.reading import Reading, planned, safely
from backchat.dialogue.topics import Topic, TopicClassifier
from backchat.hearing.embedding import Embedder
from backchat.skills.parsing.words import tidy
from backchat.skills.skill import Action, Answer, Attention, Sentence, Skill


class Router:
    """One conversation's. The embedder knows only English, so for other languages pass None."""

    def __init__(self, skills: Sequence[Skill[Any]], embedder: Embedder | None) -> None:
        self.skills = skills
        examples = {skill.name: skill.examples for skill in skills if skill.examples}
        self._classifier = TopicClassifier(embedder, examples) if embedder else None
        self.reads_english = embedder is not None

    def topic(self, text: str) -> Topic:
        return self._classifier.topic(text) if self._classifier else Topic()

    def skill_for(self, topic: Topic) -> Skill[Any] | None:
        return next((skill for skill in self.skills if skill.name == topic.skill), None)

    def read(self, text: str, topic: Topic) -> Reading | None:
        plain = Sentence(text)
        meant = replace(plain, is_meant=True, topic=topic.kind, probability=topic.probability)
        fallback = None
        for skill in self.skills if tidy(text) else ():
            reading = _read(skill, meant if skill.name == topic.skill else plain)
            if reading and isinstance(reading.plan, Answer) and reading.plan.is_fallback:
                fallback = fallback or reading
            elif reading and (not fallback or isinstance(reading.plan, Answer | Action)):
                return reading
        return fallback

    def attention(self) -> Attention:
        return max(map(_attention_of, self.skills), default=Attention.NONE)

    def read_for_attention(self, text: str) -> Reading | None:
        """By the skills that hold the user's attention most, if any does."""
        most = self.attention()
        holders = [skill for skill in self.skills if most and _attention_of(skill) is most]
        readings = (_read(skill, Sentence(text, has_attention=True)) for skill in holders)
        return next(filter(None, readings), None)

    def read_as_example(self, text: str) -> Reading | None:
        """By a skill that has these very words among its examples."""
        owners = [skill for skill in self.skills if tidy(text) in map(tidy, skill.examples)]
        readings = (_read(skill, Sentence(text, is_meant=True, probability=1.0)) for skill in owners)
        return next(filter(None, readings), None)


def _read(skill: Skill[Any], sentence: Sentence) -> Reading | None:
    return planned(skill, safely(skill, lambda: skill.read(sentence)))


def _attention_of(skill: Skill[Any]) -> Attention:
    return safely(skill, skill.attention) or Attention.NONE
