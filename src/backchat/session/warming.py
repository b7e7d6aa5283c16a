"""Compiles the English readers' patterns before anyone speaks."""

import time

from backchat.hearing.embedding import Embedder
from backchat.session.skill_tester import SkillTester
from backchat.session.voice_controls import VoiceControls
from backchat.settings import Settings
from backchat.skills.catalogue import BUILT_IN_SKILLS
from backchat.skills.schedule import Schedule
from backchat.skills.surroundings import Surroundings

# The first request of each kind would otherwise take several times as long to read as the next.
_SENTENCES = (
    "Why is the sea salty?",
    "Set a timer for five minutes.",
    "No, six.",
    "Remind me tomorrow at nine in the morning to post the letter.",
    "What time is it in Oslo?",
    "What is 6 times 7?",
    "How many grams are in an ounce?",
    "Add rice to the shopping list.",
    "Turn off the lamp, it's late.",
    "Will it rain today?",
    "Play some folk music.",
)


def warm_readers(embedder: Embedder) -> None:
    """The sentences go to skills of its own, which keep nothing and reach nothing."""
    controls = VoiceControls(1.0, lambda: None)
    around = Surroundings(Settings(), Schedule.open(None, time.time), controls, embedder=embedder)
    tester = SkillTester(BUILT_IN_SKILLS, around)
    for sentence in _SENTENCES:
        tester.say(sentence)
