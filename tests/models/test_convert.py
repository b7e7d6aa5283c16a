"""Real converters in real child processes, on a SmolLM2-shaped checkpoint of random weights."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time

import gguf
import numpy as np
import psutil
import pytest
from safetensors.numpy import save
from tokenizers import Tokenizer, models

from backchat.models.catalogue import entry_named
from backchat.models.sizes import RECORD_NAME
from backchat.models.store import Store

NAME, VOICE = "smollm2-1.7b", "en_US-kristin-medium"
FOLDER = f"/{entry_named(NAME).repo}/resolve/{entry_named(NAME).revision}/"  # on the hub
FETCH = [sys.executable, "-m", "backchat", "models", "fetch"]
WIDTH, HEADS = 2048, 32
QUERIES = np.random.default_rng(0).normal(size=(128, WIDTH)).astype(np.float32)


@pytest.fixture
def checkpoint(hub):
    """The hub serves it, and refuses the makers' GGUF."""
    config = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_key_value_heads": HEADS}
    config |= {"max_position_embeddings": 64, "intermediate_size": 32, "num_hidden_layers": 1}
    config |= {"model_type": "llama", "rms_norm_eps": 1e-5, "rope_theta": 1e4}
    tensors = {
        "model.embed_tokens.weight": QUERIES[:3],
        "model.norm.weight": QUERIES[0],
        "model.layers.0.self_attn.q_proj.weight": QUERIES,
    }
    files = {
        "model.safetensors": save(tensors),
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": Tokenizer(models.BPE({"a": 0, "b": 1, "ab": 2}, [("a", "b")])).to_str().encode(),
        "tokenizer_config.json": b"{}",
    }
    hub.files |= {FOLDER + name: data for name, data in files.items()}


def test_a_checkpoint_becomes_four_bit_weights_with_their_rotary_pairs_side_by_side(checkpoint, store):
    tensors = {tensor.name: tensor for tensor in gguf.GGUFReader(store.gguf(NAME)).tensors}
    kinds = {name: tensor.tensor_type.name for name, tensor in tensors.items()}
    assert kinds == {"token_embd.weight": "Q8_0", "output_norm.weight": "F32", "blk.0.attn_q.weight": "Q4_0"}
    queries = gguf.dequantize(tensors["blk.0.attn_q.weight"].data, gguf.GGMLQuantizationType.Q4_0)
    assert np.abs(queries[[0, 1, 2, 65]] - QUERIES[[0, 32, 1, 96]]).mean() < 0.1


def test_a_checkpoint_in_shards_is_converted_whole_under_one_progress_bar(checkpoint, hub, store, progress):
    entry = entry_named("smollm3-3b")
    files = {path.removeprefix(FOLDER): data for path, data in hub.files.items()}
    files["config.json"] = files["config.json"].replace(b'"llama"', b'"smollm3"')
    files[entry.files[0]] = files["model.safetensors"]
    files[entry.files[1]] = save({"model.layers.0.self_attn.v_proj.weight": QUERIES})
    hub.files |= {f"/{entry.repo}/resolve/{entry.revision}/{name}": data for name, data in files.items()}
    converted = gguf.GGUFReader(store.gguf(entry.name))
    assert converted.fields["general.architecture"].contents() == "smollm3"
    assert {"blk.0.attn_q.weight", "blk.0.attn_v.weight"} < {tensor.name for tensor in converted.tensors}
    done_bytes = [step.done_bytes for step in progress if step.stage == "downloading"]
    assert done_bytes == sorted(done_bytes)
    assert done_bytes[-1] == sum(len(files[shard]) for shard in entry.files[:2])


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: os.truncate(file, 1000),
        lambda file: file.unlink(),
        lambda file: (os.truncate(file, 1000), file.with_name(RECORD_NAME).unlink()),
    ],
)
def test_a_damaged_conversion_is_made_again_with_no_download(checkpoint, hub, store, progress, damage):
    file = store.gguf(NAME)
    whole = file.read_bytes()
    damage(file)
    was_recorded = file.with_name(RECORD_NAME).exists()
    hub.stop()
    assert store.find(NAME) is None
    assert store.gguf(NAME).read_bytes() == whole
    assert progress[-2].damaged == (file if was_recorded else None)


def test_a_conversion_with_no_record_is_used_if_its_download_has_been_deleted(checkpoint, hub, store):
    file = store.gguf(NAME)
    file.with_name(RECORD_NAME).unlink()
    shutil.rmtree(store.folder / "downloads")
    hub.stop()
    assert store.gguf(NAME) == file


def test_a_disk_that_fills_while_converting_keeps_the_download_and_names_the_cause(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))

    usual = Store()
    usual.fetch(VOICE)
    download = shutil.copytree(usual.folder / "downloads" / VOICE, tmp_path / "downloads" / VOICE)
    environment = os.environ | {"BACKCHAT_MODELS": str(tmp_path)}
    child = subprocess.run(
        [*FETCH, VOICE], capture_output=True, text=True, env=environment, preexec_fn=limit_file_size
    )
    assert child.returncode == 1
    assert child.stderr.endswith(f"cannot write to {tmp_path / 'converted'}: File too large\n")
    assert list(download.rglob("*.onnx")) and not list((tmp_path / "converted").iterdir())


def test_a_killed_fetch_takes_its_converter_and_its_files_with_it(checkpoint, store, tmp_path):
    (tmp_path / "gguf.py").write_text("import time; time.sleep(600)")  # so that the converter never finishes
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with subprocess.Popen([*FETCH, NAME], stderr=subprocess.DEVNULL, env=environment) as fetch:
        while not any("smollm" in child.cmdline() for child in psutil.Process(fetch.pid).children()):
            assert fetch.poll() is None
            time.sleep(0.05)
        (converter,) = psutil.Process(fetch.pid).children()
        fetch.kill()
    deadline = time.monotonic() + 120
    while is_alive(converter):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert not list((store.folder / "converted").iterdir())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
