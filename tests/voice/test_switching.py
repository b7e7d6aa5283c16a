"""`--lang` and `set_voice`, with a German two-speaker voice made out of the default one."""

import json
import threading
from functools import partial

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from backchat.audio.samples import HEARING_RATE, rms
from backchat.errors import BackchatError
from backchat.language import language_for
from backchat.models.catalogue import default_voice, voice_entry
from backchat.models.store import Store
from backchat.system.workers import Jobs, Worker
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller
from backchat.voice.synthesiser import Synthesiser
from backchat.voice.voices import Voices, list_voices
from tests.hearing.engine_support import flags

ENGLISH, GERMAN = default_voice("en"), default_voice("de")


def downloaded(store, name):
    return store.folder / "downloads" / name / voice_entry(name).files[0]


def add_speakers(model):
    """Conditions the vocoder as a multi-speaker export does. The first speaker is the original."""
    graph = model.graph
    weights = {tensor.name: tensor for tensor in graph.initializer}
    weights["sid"].name = "not_a_speaker"  # the export gave the unused input's name to a weight
    for node in graph.node:
        node.input[:] = ["not_a_speaker" if name == "sid" else name for name in node.input]
    channels = weights["dec.conv_pre.weight"].dims[0]
    added = {
        "emb_g.weight": np.array([0, 1]).reshape(2, 1, 1),
        "dec.cond.weight": np.random.default_rng(0).normal(0, 0.5, (channels, 1, 1)),
    }
    graph.initializer.extend(numpy_helper.from_array(v.astype(np.float32), k) for k, v in added.items())
    graph.input.append(helper.make_tensor_value_info("sid", onnx.TensorProto.INT64, [None]))
    index = next(i for i, node in enumerate(graph.node) if "dec.conv_pre.weight" in node.input)
    output, graph.node[index].output[0] = graph.node[index].output[0], "unconditioned"
    graph.node.insert(index + 1, helper.make_node("Add", ["unconditioned", "offset"], [output]))
    graph.node.insert(index + 1, helper.make_node("Conv", ["g", "dec.cond.weight"], ["offset"]))
    graph.node.insert(index + 1, helper.make_node("Gather", ["emb_g.weight", "sid"], ["g"]))
    return model


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    usual, own = Store(), Store(folder=tmp_path_factory.mktemp("models"))
    english = usual.fetch(ENGLISH)
    (own.folder / "converted").mkdir()
    (own.folder / "converted" / english.name).symlink_to(english)
    file = downloaded(own, GERMAN)
    file.parent.mkdir(parents=True)
    onnx.save(add_speakers(onnx.load(downloaded(usual, ENGLISH))), file)
    config = json.loads((english / "voice.json").read_text(encoding="utf-8")) | {
        "espeak": {"voice": "de"},
        "inference": {"noise_scale": 0, "noise_w": 0},
        "num_speakers": 2,
        "speaker_id_map": {"calm": 0, "happy": 1},
    }
    file.with_suffix(".onnx.json").write_text(json.dumps(config))
    return own


@pytest.fixture(scope="module")
def german(store):
    return open_voice(flags(lang="de"), store, 1)


def sound(voice):
    return np.concatenate([chunk.audio for chunk in voice.begin().say("Hallo Peter.", whole=True)])


def test_a_language_picks_its_voice_and_that_voice_its_pronunciation(german):
    assert german.name == f"Piper {GERMAN} on CPU"
    assert "tsv" in "".join(german.plan("2").phonemes)  # zwei


def test_a_speaker_is_chosen_by_name_or_number_and_the_shared_voice_is_untouched(german):
    calm, happy = sound(german), german.find("happy")
    assert rms(sound(happy) - calm) > rms(calm) / 100 > 0.0001
    np.testing.assert_array_equal(sound(german.find("1")), sound(happy))
    np.testing.assert_array_equal(sound(happy.find("calm")), calm)
    np.testing.assert_array_equal(sound(german), calm)
    assert german.find("2") is None


def test_another_voice_is_loaded_once_and_only_from_the_store(german, store, monkeypatch):
    monkeypatch.setattr(Store, "fetch", lambda _, name: pytest.fail(f"fetched {name}"))
    english = german.find(ENGLISH)
    assert english.name == f"Piper {ENGLISH} on CPU"
    assert german.find("happy").find(ENGLISH) is english
    assert english.find(GERMAN) is german
    for name in ("en_US-john-medium", "whisper-base", str(downloaded(store, GERMAN))):
        assert english.find(name) is None


def test_a_call_in_the_reply_switches_the_voice_at_that_point_and_is_not_spoken(german):
    woken, worker = threading.Semaphore(0), Worker("voice")
    jobs = Jobs(woken.release)
    synthesiser = Synthesiser(
        german, language_for("de"), Leveller(0.08), partial(jobs.submit, worker), HEARING_RATE
    )
    for character in f'2. <|tool_call>call:set_voice{{speaker_id:<|"|>{ENGLISH}<|"|>}}<tool_call|>2.':
        synthesiser.feed(character)
    synthesiser.end_text()
    while synthesiser.advance(len(synthesiser.track)) or not synthesiser.finished:
        woken.acquire()
        jobs.deliver()
    worker.close(1)
    said = "".join(phoneme for phoneme, _ in synthesiser.phonemes if phoneme not in "\u02c8\u02cc\u02d0. ")
    assert said == "tsva\u026a" + "tu"


@pytest.fixture(scope="module")
def voices(german, store):
    return Voices(flags(lang="de"), store, 1)


def test_each_conversation_gets_its_voice_and_the_nods_of_its_language(voices):
    assert voices.get() is voices.default
    assert voices.default.nod_phrases == ["Aha.", "Okay."]
    english = voices.get(language=language_for("en"))
    assert english.voice.name == f"Piper {ENGLISH} on CPU"
    assert english is voices.get(language=language_for("en"))
    assert voices.get(ENGLISH).voice is english.voice
    english.render_nods()
    assert len(english.nods) == 3 and all(rms(nod) > 0.005 for nod in english.nods)
    assert rms(sound(voices.get("happy").voice) - sound(voices.default.voice)) > 0.0001


def test_a_name_from_outside_is_never_a_path_or_a_download(voices, store):
    path = str(downloaded(store, GERMAN))
    for name, message in (
        ("alloy", "no voice called"),
        (path, "no voice called"),
        ("en_US-john-medium", "fetch"),
    ):
        with pytest.raises(BackchatError, match=message):
            voices.get(name)
    assert voices.get(path, may_fetch=True).voice.name == f"Piper {GERMAN} on CPU"
    with pytest.raises(BackchatError, match="no voice called"):
        voices.get(path)


def test_the_list_says_which_voices_are_on_disk(german, store):
    listed = {voice.name: voice for voice in list_voices(store)}
    assert {name for name, voice in listed.items() if voice.on_disk} == {ENGLISH, GERMAN}
    assert listed["fr_FR-siwis-medium"].language.name == "French"
    assert listed[ENGLISH].is_default and not listed["en_US-john-medium"].is_default
