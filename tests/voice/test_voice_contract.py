"""What every voice must do."""

import numpy as np
import pytest

from backchat.audio.samples import HEARING_RATE, rms
from backchat.models.store import Store
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render
from tests.hearing.engine_support import flags, needs


@pytest.fixture(scope="module", params=["piper", "vibevoice"])
def voice(request, piper):
    if request.param == "vibevoice":
        needs("crispasr", "vibevoice", "vibevoice-voice")
        return open_voice(flags(tts_model="vibevoice"), Store(), 1)
    return piper


def test_a_clause_starts_at_once_and_is_understood(voice, hear):
    audio = render(voice, "The capital of France is Paris.", Leveller(0.08), HEARING_RATE)
    assert rms(audio[: HEARING_RATE // 10]) > 0.003
    heard = hear(np.pad(audio, 3200))
    assert "capital of france is paris" in heard.lower()


def test_a_clause_begun_early_is_said_once(voice):
    text, synthesis = "I think that we should take the early train.", voice.begin()
    chunks = [*synthesis.say(text[:25], whole=False), *synthesis.say(text, whole=True)]
    for chunk in chunks:
        assert chunk.audio.dtype == np.float32 and chunk.audio.ndim == 1 and np.isfinite(chunk.audio).all()
        assert all(0 <= at_s <= len(chunk.audio) / voice.rate for _, at_s in chunk.phonemes)
    at_once = sum(len(chunk.audio) for chunk in voice.begin().say(text, whole=True))
    assert sum(len(chunk.audio) for chunk in chunks) == pytest.approx(at_once, rel=0.25)


@pytest.mark.parametrize("name", ["nobody", "", "../../voice.onnx", "-1"])
def test_an_unknown_speaker_is_not_found(voice, name):
    assert voice.find(name) is None
