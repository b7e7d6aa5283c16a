"""VibeVoice's calls, checked against the signatures of the installed library."""

from unittest.mock import call

import numpy as np
import pytest

from backchat.audio.samples import silence
from backchat.models.store import Store
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller, render
from tests.hearing.engine_files import write_gguf
from tests.hearing.engine_support import flags, signed_crispasr

TONE = (0.1 * np.sin(np.arange(12_000) / 10)).astype(np.float32)


@pytest.fixture
def library(monkeypatch):
    signed = signed_crispasr(monkeypatch)
    signed.detect_backend_from_gguf.return_value = "vibevoice-tts"
    signed.Session.return_value.synthesize.return_value = np.concatenate([silence(19_200), TONE])
    return signed


@pytest.fixture
def opened(library, tmp_path):
    model = write_gguf(tmp_path / "model.gguf", "vibevoice-tts")
    voice = write_gguf(tmp_path / "vibevoice-voice-emma.gguf", "vibevoice-voice")
    return lambda **others: open_voice(flags(tts_model=model, tts_voice=voice, **others), Store(), 2)


@pytest.mark.parametrize("cpu", [False, True])
def test_its_flags_reach_the_library(library, opened, tmp_path, cpu):
    voice = opened(tts_steps=6, tts_cfg=1.3, tts_cpu=cpu)
    model = str(tmp_path / "model.gguf")
    library.Session.assert_called_once_with(model, n_threads=2, backend="vibevoice-tts", use_gpu=not cpu)
    assert library.Session.return_value.method_calls == [
        call.set_voice(str(tmp_path / "vibevoice-voice-emma.gguf")),
        call.set_tts_steps(6),
        call.set_tts_cfg_scale(1.3),
    ]
    assert (voice.name == "VibeVoice emma on CPU") == cpu


def test_it_asks_for_fillers(opened):
    assert opened().fillers == ("Ahh,", "Well,")


def test_another_language_gets_no_english_filler(opened):
    assert opened(lang="de").fillers == ()


def test_its_lead_in_is_not_played(opened):
    assert len(render(opened(), "Good morning to you.", Leveller(0.08), 24_000)) < len(TONE) + 240


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("Welcome!", "Welcome."),
        ('"Hey there!!"', '"Hey there."'),
        ("That sounds great!", "That sounds great!"),
        ("Welcome! That sounds great to me! Bye!", "Welcome. That sounds great to me! Bye."),
        ("Really?!", "Really?!"),
        (" One,\n\n two,\tthree. ", "One, two, three."),
    ],
)
def test_text_is_prepared_and_sent_only_once_whole(library, opened, text, sent):
    synthesis = opened().begin()
    assert not [*synthesis.say(text, whole=False), *synthesis.say(" \n", whole=True)]
    assert len(list(synthesis.say(text, whole=True))) == 1
    library.Session.return_value.synthesize.assert_called_once_with(sent)
