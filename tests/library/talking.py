import time
from functools import cache

from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.session.voice_controls import VoiceControls
from backchat.settings import Settings
from backchat.skills.schedule import Schedule
from backchat.skills.surroundings import Surroundings


@cache
def embedder():
    return Embedder(Store().fetch("minilm"))


def surroundings_with(library):
    controls = VoiceControls(1.0, lambda: None)
    return Surroundings(
        Settings(), Schedule.open(None, time.time), controls, embedder=embedder(), library=library
    )
