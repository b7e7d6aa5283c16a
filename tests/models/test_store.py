"""Downloads go through the hub's real client, to a hub on loopback."""

import resource
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from backchat.errors import BackchatError
from backchat.models.catalogue import Unavailable, default_voice, entry_named
from backchat.models.sizes import record_sizes
from backchat.models.store import Store
from tests.models.hub import WEIGHTS

FETCH = [sys.executable, "-c", "from backchat.cli.main import main; main()", "models", "fetch"]


def weights_in(store):
    return [path for path in store.folder.rglob("*") if path.is_file() and path.stat().st_size > 1000]


def test_a_model_is_downloaded_once_with_progress(hub, store, progress):
    hub.offer("moonshine")
    assert store.find("moonshine") is None
    model = store.fetch("moonshine")
    assert model.read_bytes() == (model.parent / "tokenizer.bin").read_bytes() == WEIGHTS
    assert [(step.stage, step.done_bytes) for step in progress[-2:]] == [
        ("downloading", len(WEIGHTS)),
        ("done", 0),
    ]
    hub.requests.clear()
    assert store.fetch("moonshine") == store.find("moonshine") == model
    assert hub.requests == []


def test_fetches_at_once_share_one_download(hub, store):
    hub.offer("firered")
    with ThreadPoolExecutor(3) as threads:
        assert len(set(threads.map(lambda _: Store().fetch("firered"), range(3)))) == 1
    assert len(hub.downloads()) == 1


def test_a_model_without_its_companion_is_not_ready(hub, store):
    hub.offer("moonshine")
    hub.files.popitem()
    with pytest.raises(Unavailable, match=r"refused moonshine .*HTTP 403"):
        store.fetch("moonshine")
    assert store.find("moonshine") is None
    hub.offer("moonshine")
    assert store.fetch("moonshine")
    assert len(hub.downloads()) == 2


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_an_interrupted_download_is_never_loaded_and_is_fetched_again(hub, store, ending, status):
    hub.offer("firered")
    hub.fault = "hang"
    with subprocess.Popen([*FETCH, "firered"], stderr=subprocess.PIPE, text=True) as child:
        assert "firered: downloading" in child.stderr.readline()
        child.send_signal(ending)
        assert (child.stderr.read(), child.wait()) == ("", status)
    assert store.find("firered") is None
    hub.fault = None
    assert weights_in(store) != [model := store.fetch("firered")] == weights_in(store)
    assert model.read_bytes() == WEIGHTS
    assert not list(store.folder.rglob("*.incomplete"))


def test_a_connection_that_keeps_dropping_leaves_no_file(hub, store, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)  # the client's pause between tries
    hub.offer("firered")
    hub.fault = "drop"
    with pytest.raises(Unavailable, match="cannot download firered"):
        store.fetch("firered")
    assert weights_in(store) == []


def test_a_disk_that_fills_gets_one_line_and_leaves_no_file(hub, store):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(WEIGHTS) // 2,) * 2)

    hub.offer("firered")
    child = subprocess.run([*FETCH, "firered"], capture_output=True, text=True, preexec_fn=limit_file_size)
    assert child.returncode == 1
    assert child.stderr.splitlines()[-1].startswith(f"backchat: cannot save firered in {store.folder}")
    assert "Traceback" not in child.stderr
    assert weights_in(store) == []
    assert store.fetch("firered").read_bytes() == WEIGHTS


def test_a_model_larger_than_the_free_space_is_refused_at_once(hub, store):
    hub.offer("firered")
    hub.fault = "huge"
    with pytest.raises(BackchatError, match=r"cannot save firered .* No space left") as raised:
        store.fetch("firered")
    assert not isinstance(raised.value, Unavailable)
    assert hub.downloads() == []


def test_a_folder_that_cannot_be_written_names_the_way_out(hub, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BackchatError, match="BACKCHAT_MODELS"):
        Store(folder=tmp_path / "file").fetch("firered")


def test_a_failed_conversion_leaves_nothing_to_load_and_names_the_download(hub, store, progress):
    hub.offer("smollm2-135m")
    abandoned = store.folder / "converted" / "smollm2-135m.v1.part-killed"
    abandoned.mkdir(parents=True)
    with pytest.raises(
        BackchatError, match=r"cannot convert .*; delete .*downloads/smollm2-135m to"
    ) as raised:
        store.fetch("smollm2-135m")
    assert "\n" not in str(raised.value)
    assert [step.stage for step in progress[-2:]] == ["converting", "failed"]
    assert list(abandoned.parent.iterdir()) == []


def test_the_makers_gguf_is_preferred_to_converting(hub, store):
    hub.offer("smollm2-1.7b")
    hub.offer_ready_made("smollm2-1.7b")
    assert store.gguf("smollm2-1.7b") == store.find("smollm2-1.7b")
    assert [path.rpartition("/")[2] for path in hub.downloads()] == ["smollm2-1.7b-instruct-q4_k_m.gguf"]


def test_a_download_that_was_cut_short_afterwards_is_fetched_again(hub, store):
    hub.offer("moonshine")
    model = store.fetch("moonshine")
    model.write_bytes(WEIGHTS[:100])
    assert store.find("moonshine") is None
    assert store.fetch("moonshine").read_bytes() == WEIGHTS


def test_a_local_voice_is_converted_once_and_again_when_replaced(store, tmp_path, monkeypatch):
    converted = []

    def convert(_, source, target):
        converted.append(source)
        target.mkdir()
        (target / "model").touch()
        record_sizes(target, ["model"])

    monkeypatch.setattr("backchat.models.convert.child.convert", convert)
    voice = tmp_path / "my voice.onnx"
    voice.write_bytes(b"one")
    with pytest.raises(BackchatError, match=r"my voice\.onnx\.json is missing"):
        store.piper(str(voice))
    (tmp_path / "my voice.onnx.json").touch()
    first = store.piper(str(voice))
    assert store.piper(f"{voice}.json") == first
    voice.write_bytes(b"another")
    assert store.piper(str(voice)) != first
    assert converted == [voice, voice]


def test_a_wrong_name_says_what_would_be_right(store, tmp_path):
    for attempt, message in [
        (lambda: store.fetch("../gemma"), "`backchat models` lists them"),
        (lambda: store.whisper("base"), "whisper-tiny, whisper-base"),
        (lambda: store.whisper(str(tmp_path)), "model.safetensors is missing"),
        (lambda: store.piper("kristin"), "such as en_US-kristin-medium"),
        (lambda: default_voice("xx"), "--tts-voice"),
    ]:
        with pytest.raises(BackchatError, match=message):
            attempt()


def test_any_piper_voice_is_found_from_its_name():
    assert entry_named("en_GB-cori-high").files[0] == "en/en_GB/cori/high/en_GB-cori-high.onnx"
    assert entry_named(default_voice("de")).files[1].endswith("de_DE-thorsten-medium.onnx.json")


def test_a_pinned_model_comes_from_its_commit_and_a_refusal_names_the_file(hub, store):
    hub.offer("minilm")
    *_, tokenizer = hub.files
    del hub.files[tokenizer]
    with pytest.raises(Unavailable, match=r"refused minilm \(tokenizer.json in Xenova/"):
        store.fetch("minilm")
    assert {len(path.split("/")[4]) for _, path in hub.requests if "/resolve/" in path} == {40}
