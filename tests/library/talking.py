import time
from functools import cache

from backchat.api import BUILT_IN_SKILLS, SkillTester
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.session.voice_controls import VoiceControls
from backchat.settings import Settings
from backchat.skills.schedule import Schedule
from backchat.skills.surroundings import Surroundings


@cache
def embedder():
    return Embedder(Store().fetch("minilm"))


def talk_with(library):
    """A typed conversation with every built-in skill."""
    controls = VoiceControls(1.0, lambda: None)
    schedule = Schedule.open(None, time.time)
    around = Surroundings(Settings(), schedule, controls, embedder=embedder(), library=library)
    tester = SkillTester(BUILT_IN_SKILLS, around)
    tester._voice_controls = controls  # so that "say that again" knows the last reply
    return tester
