import re
import sys

import numpy as np
import onnxruntime
import pytest
from piper_tts.config import PhonemeType

from backchat.audio.resample import resample
from backchat.audio.samples import rms
from backchat.errors import BackchatError
from backchat.models.store import Store
from backchat.voice.shaping import Leveller, render

TEXT = "The quick brown fox jumps over the lazy dog."


@pytest.fixture
def without_noise(piper, monkeypatch):
    monkeypatch.setattr(piper.config, "noise_scale", 0.0)
    monkeypatch.setattr(piper.config, "noise_w_scale", 0.0)


def test_the_split_vocoder_sounds_as_the_whole_voice_does(piper, without_noise):
    chunks = [chunk.audio for chunk in piper.begin().say(TEXT, whole=True)]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # it runs only once
    voice = next(Store().folder.glob("downloads/**/en_US-kristin-medium.onnx"))
    whole = onnxruntime.InferenceSession(voice, options)
    ids = np.array([piper._phonemizer.phonemes_to_ids(piper.plan(TEXT).phonemes)])
    feed = {"input": ids, "input_lengths": np.array([ids.size]), "scales": np.float32([0, 1, 0])}
    assert len(chunks) > 3
    np.testing.assert_allclose(np.concatenate(chunks), whole.run(None, feed)[0].ravel(), atol=1e-3)


def test_the_same_words_always_sound_the_same_and_keep_their_variation(piper, without_noise, monkeypatch):
    long_text = " ".join([TEXT] * 3)  # longer than the stored noise
    plain = piper.plan(long_text).latent
    monkeypatch.setattr(piper.config, "noise_scale", 0.667)
    first, second = (piper.plan(long_text).latent for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert rms((first - plain).ravel()) > 0.1


def test_a_clause_begun_before_its_end_was_known_says_each_word_once(piper, hear):
    synthesis, pieces = piper.begin(), []
    for text in ("The quick brow", "The quick brown fox jumps ov", TEXT):
        pieces.append([chunk.audio for chunk in synthesis.say(text, whole=text == TEXT)])
    assert all(pieces)
    audio = resample(np.concatenate([chunk for piece in pieces for chunk in piece]), piper.rate, 16_000)
    heard = hear(audio)
    assert re.findall(r"\w+", heard.lower()) == re.findall(r"\w+", TEXT.lower())


@pytest.mark.parametrize("text", ["Yes.", TEXT])
def test_speech_starts_at_once_at_the_level_asked_for(piper, text):
    audio = render(piper, text, Leveller(0.08), 24_000)
    assert rms(audio[:480]) > 0.001
    assert 0.05 < rms(audio) < 0.1


@pytest.mark.parametrize(
    ("espeak", "opening"),
    [("en", "The capital"), ("de", "Das kostet "), ("vi", "Xin chào "), ("cmn", "今天天气 ")],
)
def test_an_opening_sounds_nothing_but_its_own_words(piper, monkeypatch, espeak, opening):
    monkeypatch.setattr(piper.config, "espeak_voice", espeak)
    sounded = [phoneme for chunk in piper.begin().say(opening, whole=False) for phoneme, _ in chunk.phonemes]
    assert 0 < len(sounded) <= len(piper.phonemes(opening))


def test_a_voice_that_reads_only_small_letters_loses_no_capital(piper, monkeypatch):
    monkeypatch.setattr(piper.config, "phoneme_type", PhonemeType.TEXT)
    assert "".join(piper.plan("Kyiv Dnipro").phonemes) == "kyiv dnipro"


@pytest.mark.parametrize(("kind", "module", "extra"), [("pinyin", "chinese", "zh"), ("thai", "thai", "th")])
def test_a_voice_that_needs_an_extra_names_it(piper, monkeypatch, kind, module, extra):
    monkeypatch.setattr(piper.config, "phoneme_type", PhonemeType(kind))
    monkeypatch.setitem(sys.modules, f"piper_tts.phonemize_{module}", None)
    with pytest.raises(BackchatError, match=re.escape(f"piper-tts[{extra}]")):
        piper.plan("1")
