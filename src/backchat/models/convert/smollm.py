"""A SmolLM2 or SmolLM3 checkpoint as a GGUF, without PyTorch and with one tensor in memory at a time."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

VERSION = 1
# A model this wide loses little at four bits. The narrower ones lose much, and are fast enough at eight.
_FOUR_BIT_WIDTH = 2048
_ROWS_AT_ONCE = 1024
# By the checkpoint's model type: llama.cpp's name for its rules of splitting text into words.
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def convert(checkpoint_folder: Path, target_folder: Path) -> None:
    import gguf
    import ml_dtypes  # noqa: F401  (teaches NumPy the checkpoint's bfloat16)
    from safetensors import safe_open

    config = json.loads((checkpoint_folder / "config.json").read_bytes())
    architecture = config["model_type"]
    kinds = gguf.GGMLQuantizationType
    usual_kind = kinds.Q4_0 if config["hidden_size"] >= _FOUR_BIT_WIDTH else kinds.Q8_0
    writer = gguf.GGUFWriter(
        target_folder / f"{checkpoint_folder.name}-{usual_kind.name}.gguf".lower(), architecture
    )
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{usual_kind.name}"])
    _add_sizes(writer, config)
    _add_tokenizer(writer, checkpoint_folder, _PRE_TOKENIZERS[architecture])

    # A GGUF file lists all its tensors before their data, so their shapes are collected first.
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    shapes: dict[str, list[int]] = {}
    shard_of: dict[str, Path] = {}
    for shard in sorted(checkpoint_folder.glob("model*.safetensors")):
        with safe_open(shard, "numpy") as tensors:
            for key in sorted(tensors.keys()):
                shapes[key] = tensors.get_slice(key).get_shape()
                shard_of[key] = shard
    kind_of = dict.fromkeys(shapes, usual_kind)
    kind_of["model.embed_tokens.weight"] = kinds.Q8_0  # it also scores the next token, where errors show most
    for key, shape in shapes.items():
        if len(shape) == 1:
            kind_of[key] = kinds.F32
        size_bytes = math.prod(gguf.quant_shape_to_byte_shape(shape, kind_of[key]))
        name = str(names.get_name(key, try_suffixes=(".weight",)))
        writer.add_tensor_info(name, shape, np.dtype(np.float32), size_bytes, kind_of[key])
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    head_width = config["hidden_size"] // config["num_attention_heads"]
    for key, shape in shapes.items():
        # Opened for each tensor, since whatever has been read of a mapped file stays in memory.
        with safe_open(shard_of[key], "numpy") as tensors:
            tensor = tensors.get_tensor(key)
        if key.endswith(("q_proj.weight", "k_proj.weight")):
            tensor = _with_rotary_pairs(tensor, head_width)
        blocks = np.array_split(tensor, math.ceil(shape[0] / _ROWS_AT_ONCE))
        quantised = [gguf.quantize(block.astype(np.float32), kind_of[key]) for block in blocks]
        writer.write_tensor_data(np.concatenate(quantised))
    writer.close()


def _with_rotary_pairs(matrix: NDArray[Any], head_width: int) -> NDArray[Any]:
    """The checkpoint rotates channel i of a head with channel i + half; llama.cpp rotates neighbours."""
    paired = np.arange(head_width).reshape(2, -1).T.ravel()
    rows = np.arange(len(matrix)).reshape(-1, head_width)[:, paired]
    return matrix[rows.ravel()]


def _add_sizes(writer: Any, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: Any, checkpoint_folder: Path, pre_tokenizer: str) -> None:
    import gguf

    tokens, kinds = zip(*_vocabulary(checkpoint_folder), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(checkpoint_folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _vocabulary(checkpoint_folder: Path) -> list[tuple[str, int]]:
    """Each token's text and kind, in order of id."""
    from gguf import TokenType

    tokenizer = json.loads((checkpoint_folder / "tokenizer.json").read_bytes())
    by_id = {index: (text, TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        # llama.cpp leaves control tokens out of a reply, and a mark such as <tool_call> must be seen.
        kind = TokenType.CONTROL if added["special"] else TokenType.USER_DEFINED
        by_id[added["id"]] = (added["content"], kind)
    return [by_id[index] for index in range(len(by_id))]
