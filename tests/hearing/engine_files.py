"""Model files that the real libraries load, for engines whose published weights may be out of reach."""

import json
import struct

import gguf
import numpy as np
from safetensors.numpy import load_file

from backchat.audio.mel import _filters


def write_gguf(path, architecture, tensors=None, sizes=None):
    writer = gguf.GGUFWriter(path, architecture)
    for key, size in (sizes or {}).items():
        writer.add_uint32(f"{architecture}.{key}", size)
    for name, tensor in (tensors or {}).items():
        writer.add_tensor(name, np.asarray(tensor, np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def write_firered(path):
    """FireRedVAD's whole network, with weights that make it a detector of loud frames."""
    shapes = {
        "dfsmn.fc1.0.weight": (256, 80),
        "dfsmn.fc1.0.bias": 256,
        "dfsmn.fc2.0.weight": (128, 256),
        "dfsmn.fc2.0.bias": 128,
        "dfsmn.dnns.0.weight": (256, 128),
        "dfsmn.dnns.0.bias": 256,
        "out.weight": (1, 256),
        "out.bias": 1,
    }
    blocks = [f"dfsmn.fsmns.{index}" for index in range(7)]
    for block in blocks:
        shapes |= {f"{block}.fc1.0.weight": (256, 128), f"{block}.fc1.0.bias": 256}
        shapes |= {f"{block}.fc2.weight": (128, 256)}
    for memory in ("dfsmn.fsmn1", *(f"{block}.fsmn" for block in blocks)):
        shapes |= {f"{memory}.look{way}_filter.weight": (128, 1, 20) for way in ("back", "ahead")}
    tensors = {name: np.zeros(shape) for name, shape in shapes.items()}
    tensors["dfsmn.fc1.0.weight"][0] = 1 / 80  # the mean log-mel energy, which the other layers hand on
    for name in ("dfsmn.fc2.0.weight", "dfsmn.dnns.0.weight", "out.weight"):
        tensors[name][0, 0] = 1
    tensors["out.bias"][0] = -11
    return write_gguf(path, "firered-vad", tensors | {"cmvn.mean": np.zeros(80), "cmvn.std": np.ones(80)})


def write_moonshine(path, words):
    """A streaming Moonshine of one layer a side, with random weights, and its tokenizer."""
    width, tokens = 80, ["<unk>", "<s>", "</s>", *(f"\u2581{word}" for word in words)]
    sizes = {"vocab_size": len(tokens)}
    shapes = {
        "encoder.embedder.log_k": 1,
        "encoder.embedder.linear.weight": (width, 80),
        "encoder.embedder.conv1.weight": (2 * width, width, 5),
        "encoder.embedder.conv1.bias": 2 * width,
        "encoder.embedder.conv2.weight": (width, 2 * width, 5),
        "encoder.embedder.conv2.bias": width,
        "decoder.embed_tokens.weight": (len(tokens), width),
        "decoder.pos_emb.weight": (4096, width),
        "decoder.output.weight": (len(tokens), width),
    }
    for half, attentions in (("encoder", ["attn"]), ("decoder", ["attn", "cross_attn"])):
        sizes |= {f"{half}.embedding_length": width, f"{half}.feed_forward_length": width}
        sizes |= {f"{half}.block_count": 1, f"{half}.attention.head_count": 2}
        layer, inner = f"{half}.layers.0", width * len(attentions)  # the decoder's is gated
        shapes |= {f"{half}.output_norm.weight": width}
        shapes |= {f"{layer}.{part}_norm.weight": width for part in (*attentions, "ffn")}
        shapes |= {f"{layer}.{a}.{part}.weight": (width, width) for a in attentions for part in "qkvo"}
        shapes |= {f"{layer}.ffn.fc1.weight": (inner, width), f"{layer}.ffn.fc1.bias": inner}
        shapes |= {f"{layer}.ffn.fc2.weight": (width, width), f"{layer}.ffn.fc2.bias": width}
    random = np.random.default_rng(0)
    tensors = {name: random.normal(0, 0.3, shape) for name, shape in shapes.items()}
    tensors["decoder.output.weight"][:3] = 0  # so that it says words
    encoded = [token.encode() for token in tokens]
    path.with_name("tokenizer.bin").write_bytes(b"".join(bytes([len(token)]) + token for token in encoded))
    return write_gguf(path, "moonshine_streaming", tensors, sizes)


_WHISPER_CPP_NAMES = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def write_whisper_cpp(checkpoint, path):
    """A Whisper checkpoint folder in whisper.cpp's format, with its real weights."""
    config = json.loads((checkpoint / "config.json").read_text())
    vocabulary = json.loads((checkpoint / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
    # A token's bytes are written as themselves where they print, and from U+0100 up where they do not.
    unprintable = [*range(33), *range(127, 161), 173]
    as_bytes = {256 + index: byte for index, byte in enumerate(unprintable)}
    sizes = ["vocab_size"]
    for half, side in (("encoder", "source"), ("decoder", "target")):
        sizes += [f"max_{side}_positions", "d_model", f"{half}_attention_heads", f"{half}_layers"]
    filters = _filters(config["num_mel_bins"])
    with path.open("wb") as file:

        def integers(*values):
            file.write(struct.pack(f"<{len(values)}i", *values))

        integers(0x67676D6C, *(config[size] for size in sizes), len(filters), 1, *filters.shape)
        file.write(filters.tobytes())
        integers(len(vocabulary))
        for token in sorted(vocabulary, key=vocabulary.get):
            integers(len(token))
            file.write(token.translate(as_bytes).encode("latin-1"))
        for name, tensor in load_file(checkpoint / "model.safetensors").items():
            for theirs, ours in _WHISPER_CPP_NAMES.items():
                name = name.replace(theirs, ours)
            halved = tensor.ndim > 1 and "positional" not in name
            shape = (len(tensor), 1) if "conv" in name and tensor.ndim == 1 else tensor.shape
            integers(len(shape), len(name), halved, *shape[::-1])
            file.write(name.encode() + tensor.astype("<f2" if halved else "<f4").tobytes())
    return path
