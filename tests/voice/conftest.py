import pytest

from backchat.hearing.open import open_transcriber
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.voice.open import open_voice


@pytest.fixture(scope="session")
def piper():
    return open_voice(Settings(), Store(), 1)


@pytest.fixture(scope="session")
def hear():
    """Transcribes audio at the hearing rate."""
    transcriber = open_transcriber(Settings(), Store(), 1)
    return lambda audio: transcriber.begin().update(audio, lambda: False).text
