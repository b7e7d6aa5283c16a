"""A skill's lookup, which answers in the brain's place or leaves it no trace."""

import threading
from dataclasses import replace

import pytest

from backchat.dialogue.amounts import WILL_NOT_GUESS
from backchat.session import reply_writer
from backchat.session.events import Start, ToolUsed
from backchat.session.options import ConversationOptions
from backchat.skills.skill import Answer, Skill
from tests.dialogue import test_doubt
from tests.session.scene import Scene


class Atlas(Skill):
    name = "atlas"

    def __init__(self, search):
        self._search = search

    def read(self, sentence):
        return None

    def lookup(self, sentence):
        return self._search


def scene_with(engines, search, **options):
    scene = Scene(engines, " is Lima.", options=ConversationOptions(skills=[Atlas(search)]), **options)
    scene.brain.traits = replace(scene.brain.traits, continues=True)
    return scene


@pytest.mark.parametrize("lag_s", [0, 0.3])
def test_what_is_found_follows_no_stem_and_the_brain_is_not_shown_its_source(engines, lag_s):
    scene = scene_with(engines, lambda: Answer("According to the atlas, it is Lima."), lag_s=lag_s)
    scene.run("What is the capital of Peru?")
    assert [report.said for report in scene.completed] == ["According to the atlas, it is Lima."]
    assert scene.all(Start) == [Start("atlas")]
    assert not scene.brain.asked
    assert scene.history()[-1] == "it is Lima."


@pytest.mark.parametrize("search", [lambda: None, lambda: 1 / 0])
def test_the_brain_answers_if_nothing_is_found(engines, search):
    scene = scene_with(engines, search).run("What is the capital of Peru?")
    assert [report.said for report in scene.completed] == ["The capital of Peru is Lima."]
    assert scene.all(Start) == [Start("brain")]
    assert not scene.all(ToolUsed)


def test_a_lookup_that_hangs_is_given_up(engines, monkeypatch):
    monkeypatch.setattr(reply_writer, "_MOST_LOOKUP_S", 0.05)
    ended = threading.Event()
    scene = scene_with(engines, ended.wait)
    try:
        scene.run(scene.typed("What is the capital of Peru?"))
    finally:
        ended.set()
    assert [report.by for report in scene.completed] == ["brain"]


@pytest.mark.parametrize(("trusted", "by"), [(True, "library"), (False, "brain")])
def test_the_library_is_the_households(engines, library, trusted, by):
    scene = Scene(engines, options=ConversationOptions(trusted=trusted))
    scene.engines._library = lambda: library
    scene.run("Who wrote Frankenstein?")
    assert [report.by for report in scene.completed] == [by]


def test_only_what_the_library_cannot_answer_is_doubted_or_withheld(engines, library):
    questions = ["Who wrote Frankenstein?", "Who first climbed Kilimanjaro?", "What is the dose of codeine?"]
    turns = [(question, test_doubt.GUESS) for question in questions]
    quoted, guessed, dose = test_doubt.said(test_doubt.talk(engines, *turns, library=library))
    assert quoted.startswith("According to") and not quoted.endswith(test_doubt.DOUBTS)
    assert "John Smith" in guessed and guessed.endswith(test_doubt.DOUBTS)
    assert dose == WILL_NOT_GUESS
