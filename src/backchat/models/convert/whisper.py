"""A Hugging Face Whisper checkpoint as the folder that `WhisperModel` runs."""

import json
import shutil
from pathlib import Path

VERSION = 2


def convert(checkpoint_folder: Path, target_folder: Path) -> None:
    import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
    import numpy as np
    import onnx
    from safetensors.numpy import load_file

    from backchat.models.convert import whisper_graph

    config = json.loads((checkpoint_folder / "config.json").read_text())
    config |= json.loads((checkpoint_folder / "generation_config.json").read_text())
    stored = load_file(checkpoint_folder / "model.safetensors")
    weights = {name.removeprefix("model."): tensor.astype(np.float32) for name, tensor in stored.items()}
    (target_folder / "whisper.json").write_text(json.dumps(config))
    shutil.copyfile(checkpoint_folder / "tokenizer.json", target_folder / "tokenizer.json")
    onnx.save(whisper_graph.encoder(weights, config), target_folder / "encoder.onnx")
    onnx.save(whisper_graph.decoder(weights, config), target_folder / "decoder.onnx")
    np.save(target_folder / "embeddings.npy", weights["decoder.embed_tokens.weight"].astype(np.float16))
    for side in ("encoder", "decoder"):
        np.save(target_folder / f"{side}_positions.npy", weights[f"{side}.embed_positions.weight"])
    _encode_padding(target_folder, config)


def _encode_padding(folder: Path, config: dict[str, int]) -> None:
    import numpy as np

    from backchat.audio.mel import log_mel
    from backchat.models.whisper_model import PADDING_STRIDE, WINDOW_FRAMES, WhisperEncoder
    from backchat.system.machine import usable_cores

    # The spectrogram is scaled to its loudest bin, so silence needs something loud beside it. A 50 ms burst
    # of noise stands in for the speech.
    burst = np.random.default_rng(0).normal(size=800).astype(np.float32)
    mel = log_mel(burst, -2, 2 * WINDOW_FRAMES + 3, config["num_mel_bins"])
    heads = config["encoder_attention_heads"]
    empty = np.zeros((heads, 0, config["d_model"] // heads), np.float32)
    context = {f"{name}_{i}": empty for name in ("keys", "values") for i in range(config["encoder_layers"])}
    frames = WhisperEncoder(folder, usable_cores()).run(mel - mel.max(), 0, context, np.zeros(0, np.float32))
    sample = frames[PADDING_STRIDE // 2 :: PADDING_STRIDE]
    np.savez(folder / "padding.npz", allow_pickle=False, **sample.tensors)
