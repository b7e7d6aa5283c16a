"""`--lang` and `set_voice`, with a German two-speaker voice made out of the default one."""

import json
import threading
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from backchat.audio.samples import HEARING_RATE, rms
from backchat.models.catalogue import default_voice, voice_entry
from backchat.models.store import Store
from backchat.session.speaker import Speaker
from backchat.system.workers import Jobs, Worker
from backchat.voice.open import open_voice
from backchat.voice.shaping import Leveller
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
    calm, happy = sound(german), german.switched("happy")
    assert rms(sound(happy) - calm) > rms(calm) / 100 > 0.0001
    np.testing.assert_array_equal(sound(german.switched("1")), sound(happy))
    np.testing.assert_array_equal(sound(happy.switched("calm")), calm)
    np.testing.assert_array_equal(sound(german), calm)
    assert german.switched("2") is german


def test_another_voice_is_loaded_once_and_only_from_the_store(german, store, monkeypatch):
    monkeypatch.setattr(Store, "fetch", lambda _, name: pytest.fail(f"fetched {name}"))
    english = german.switched(ENGLISH)
    assert english.name == f"Piper {ENGLISH} on CPU"
    assert german.switched("happy").switched(ENGLISH) is english
    assert english.switched(GERMAN) is german
    for name in ("en_US-john-medium", "whisper-base", str(downloaded(store, GERMAN))):
        assert english.switched(name) is english


def test_a_call_in_the_reply_switches_the_voice_at_that_point_and_is_not_spoken(german):
    woken, worker = threading.Semaphore(0), Worker("voice")
    jobs = Jobs(woken.release)
    clips = SimpleNamespace(leveller=lambda: Leveller(0.08))
    engines = SimpleNamespace(settings=flags(lang="de"), voice=german, clips=clips, voice_worker=worker)
    speaker = Speaker(engines, jobs, HEARING_RATE, opens_early=False)
    for character in f'2. <|tool_call>call:set_voice{{speaker_id:<|"|>{ENGLISH}<|"|>}}<tool_call|>2.':
        speaker.feed(character)
    speaker.end_text()
    while speaker.advance(len(speaker.track)) or not speaker.finished:
        woken.acquire()
        jobs.deliver()
    worker.close(1)
    said = "".join(phoneme for phoneme, _ in speaker.phonemes if phoneme not in "\u02c8\u02cc\u02d0. ")
    assert said == "tsva\u026a" + "tu"
