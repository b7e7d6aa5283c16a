"""Choosing an engine, and the optional ones as far as they go without their published weights."""

import gc
import importlib
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

from backchat.audio.samples import HOP_SAMPLES, SampleQueue, silence
from backchat.errors import BackchatError
from backchat.hearing.activity.silero import Silero
from backchat.hearing.open import open_cancellers, open_detectors, open_transcriber
from backchat.models.store import Store
from backchat.voice.open import open_voice
from tests.hearing.engine_files import write_firered, write_gguf, write_moonshine
from tests.hearing.engine_support import flags, needs, signed_crispasr

OPENERS = {
    "aec": open_cancellers,
    "vad": open_detectors,
    "asr": lambda settings, store: open_transcriber(settings, store, 1),
    "tts": lambda settings, store: open_voice(settings, store, 1),
}
SILERO_HEAD = b"lmgg\x0a\0\0\0silero-16k"


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """The error for some flags, of which the first chooses the seam. Nothing may be downloaded for it."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Store, "fetch", lambda _, name: pytest.fail(f"fetched {name}"))

    def message(**given):
        with pytest.raises(BackchatError) as caught:
            OPENERS[next(iter(given))[:3]](flags(**given), Store(folder=tmp_path))
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return message


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"aec_model": "speex"}, "--aec-model: 'speex' is neither a file nor one of webrtc, localvqe"),
        ({"vad_model": ""}, "--vad-model: '' is neither a file nor one of silero, firered"),
        (
            {"asr_model": "whisper"},
            "one of whisper-tiny, whisper-base, whisper-base.en, whisper-small, moonshine",
        ),
        ({"asr_model": ""}, "one of whisper-tiny"),
        ({"tts_model": "kokoro"}, "--tts-model: 'kokoro' is neither a file nor one of piper, vibevoice"),
        ({"tts_model": "en_US-john-medium"}, "to --tts-voice"),
        ({"tts_voice": "emma.gguf"}, "add --tts-model vibevoice"),
        ({"tts_model": "vibevoice", "tts_voice": "en_US-john-medium"}, "--tts-voice: 'en_US-john-medium'"),
        ({"tts_model": "vibevoice", "lang": "de"}, "default voice is English"),
        ({"tts_model": "piper", "lang": "xx"}, "name one with --tts-voice"),
        ({"asr_model": "moonshine", "lang": "de"}, "knows only English"),
    ],
)
def test_a_wrong_name_is_refused_with_the_right_ones(refusal, given, expected):
    assert expected in refusal(**given)


@pytest.mark.parametrize(
    ("flag", "content", "expected"),
    [
        ("aec_model", b"<html>", "is not a GGUF file"),
        ("tts_model", b"", "is not a GGUF file"),
        ("asr_model", b"lmgg" + bytes(100), "run whisper-server and give --asr-url"),
        ("vad_model", b"\x08\x08 an ONNX file", "neither a ggml-silero"),
        ("vad_model", SILERO_HEAD + bytes(12), "is damaged"),
    ],
)
def test_a_wrong_file_is_refused_before_a_library_sees_it(refusal, flag, content, expected):
    Path("model").write_bytes(content)
    assert expected in refusal(**{flag: "model"})


@pytest.mark.parametrize(
    ("given", "extra"),
    [
        ({"aec_model": "localvqe"}, "localvqe"),
        ({"vad_model": "firered"}, "engines"),
        ({"asr_model": "moonshine"}, "engines"),
        ({"tts_model": "vibevoice"}, "engines"),
    ],
)
def test_a_missing_extra_is_named(refusal, monkeypatch, given, extra):
    monkeypatch.setattr("backchat.system.optional.find_spec", lambda _: None)
    assert f'pip install -e ".[{extra}]"' in refusal(**given)


def test_no_engine_is_imported_until_it_is_chosen():
    code = "import sys, backchat.hearing.open, backchat.voice.open; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"crispasr", "pylocalvqe", "httpx", "onnxruntime", "backchat.system.crisp"} & {*loaded.split()}


def test_crispasr_refuses_files_of_the_wrong_kind(refusal):
    needs("crispasr")
    other = write_gguf(Path("other.gguf"), "llama")
    assert "is not a Moonshine model" in refusal(asr_model=other)
    assert "is not a VibeVoice model" in refusal(tts_model=other, tts_voice=other)
    assert "rename it firered-vad.gguf" in refusal(vad_model=other)
    cut = write_firered(Path("firered-vad.gguf"))
    cut.write_bytes(cut.read_bytes()[:100_000])
    assert "is damaged" in refusal(vad_model=cut)
    moonshine = write_moonshine(Path("moonshine.gguf"), ["word"])
    Path("tokenizer.bin").unlink()
    assert "needs its tokenizer.bin" in refusal(asr_model=moonshine)


def test_moonshine_runs_beside_silero_survives_a_crash_and_leaves_no_process(tmp_path, capfd):
    needs("crispasr")
    Silero()  # whose libggml is not the one that crispasr needs
    before = set(psutil.Process().children())
    weights = write_moonshine(tmp_path / "moonshine.gguf", ["red", "green", "blue"])
    moonshine = open_transcriber(flags(asr_model=weights), Store(), 1)
    heard = moonshine.begin().update(silence(1), lambda: False)
    assert {"red", "green", "blue"} >= set(heard.text.split()) != set()
    assert 0 < heard.confidence < 1

    (host,) = set(psutil.Process().children()) - before
    host.kill()
    with pytest.raises(BackchatError, match="Moonshine: crispasr crashed"):
        moonshine.begin().update(silence(1), lambda: False)
    assert moonshine.begin().update(silence(1), lambda: False) == heard

    del moonshine
    gc.collect()
    assert set(psutil.Process().children()) <= before
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("gpu", [False, True])
def test_moonshine_is_opened_with_the_backend_that_its_file_needs(monkeypatch, tmp_path, gpu):
    library = signed_crispasr(monkeypatch)
    library.detect_backend_from_gguf.return_value = backend = "moonshine-streaming"
    weights = write_moonshine(tmp_path / "moonshine.gguf", ["word"])
    open_transcriber(flags(asr_model=weights, asr_gpu=gpu), Store(), 3)
    library.Session.assert_called_once_with(str(weights), n_threads=3, backend=backend, use_gpu=gpu)


class DelayingCore:
    """In place of LocalVQE's native half: the microphone less the reference, one frame late."""

    sample_rate, hop_length, algorithmic_delay, variant = 16_000, 256, 256, "v1.3"

    def __init__(self, path, variant, device, threads):
        if "localvqe" not in Path(path).name:
            raise RuntimeError("variant could not be inferred")
        assert (variant, device, threads) == (None, "cpu", 2)
        self._late = SampleQueue()
        self._late.push(silence(self.algorithmic_delay))

    def process(self, mic, reference, output):
        self._late.push(mic - reference)
        output[:] = self._late.pop(len(output))


@pytest.fixture
def pylocalvqe_without_its_core(monkeypatch):
    """The library's real Python half, which checks every call. `.ci/run` unpacks it where pip will not."""
    monkeypatch.syspath_prepend(Path(sys.prefix) / "localvqe")
    needs("pylocalvqe")
    names = ("pylocalvqe", "pylocalvqe._stream", "pylocalvqe._core", "backchat.hearing.echo.localvqe")
    loaded = {name: sys.modules.pop(name) for name in names if name in sys.modules}
    sys.modules["pylocalvqe._core"] = SimpleNamespace(Engine=DelayingCore, LocalVQEError=RuntimeError)
    importlib.import_module("pylocalvqe")
    yield
    for name in names:
        sys.modules.pop(name, None)
    sys.modules.update(loaded)


def test_localvqe_is_fed_its_own_frames_and_states_its_whole_delay(pylocalvqe_without_its_core, refusal):
    assert "LocalVQE cannot load" in refusal(aec_model=write_gguf(Path("other.gguf"), "llama"))
    weights = write_gguf(Path("localvqe-v1.3-4.8M-f32.gguf"), "localvqe")
    canceller = open_cancellers(flags(aec_model=weights, aec_threads=2), Store())[1]()
    mic, reference = np.random.default_rng(0).normal(0, 0.1, (2, 40, HOP_SAMPLES)).astype(np.float32)
    clean = np.array([canceller.process(*pair) for pair in zip(mic, reference, strict=True)])
    assert clean.shape == mic.shape and canceller.delay_samples == 480
    np.testing.assert_array_equal(clean.ravel()[480:], (mic - reference).ravel()[:-480])
