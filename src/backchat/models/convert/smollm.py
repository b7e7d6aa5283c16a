"""SmolLM2's own checkpoint as a Q8_0 GGUF, without PyTorch."""

import json
from pathlib import Path
from typing import Any

VERSION = 1
GGUF_NAME = "smollm2-135m-q8_0.gguf"


def convert(checkpoint_folder: Path, target_folder: Path) -> None:
    import gguf
    import ml_dtypes  # noqa: F401  (teaches NumPy the checkpoint's bfloat16)
    import numpy as np
    from safetensors import safe_open

    config = json.loads((checkpoint_folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target_folder / GGUF_NAME, "llama")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    for key, add in {
        "max_position_embeddings": writer.add_context_length,
        "hidden_size": writer.add_embedding_length,
        "intermediate_size": writer.add_feed_forward_length,
        "num_hidden_layers": writer.add_block_count,
        "num_attention_heads": writer.add_head_count,
        "num_key_value_heads": writer.add_head_count_kv,
        "rms_norm_eps": writer.add_layer_norm_rms_eps,
        "rope_theta": writer.add_rope_freq_base,
    }.items():
        add(config[key])
    _add_tokenizer(writer, checkpoint_folder)

    # The checkpoint rotates channel i of a head with channel i + half; llama.cpp rotates neighbours.
    head_width = config["hidden_size"] // config["num_attention_heads"]
    paired = np.arange(head_width).reshape(2, -1).T.ravel()
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    with safe_open(checkpoint_folder / "model.safetensors", "numpy") as tensors:
        for key in sorted(tensors.keys()):
            name = str(names.get_name(key, try_suffixes=(".weight",)))
            values = tensors.get_tensor(key).astype(np.float32)
            if name.endswith(("attn_q.weight", "attn_k.weight")):
                rows = np.arange(len(values)).reshape(-1, head_width)[:, paired]
                values = values[rows.ravel()]
            if values.ndim == 1:
                writer.add_tensor(name, values)
            else:
                q8 = gguf.GGMLQuantizationType.Q8_0
                writer.add_tensor(name, gguf.quants.quantize(values, q8), raw_dtype=q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer: Any, checkpoint_folder: Path) -> None:
    import gguf

    tokens, kinds = zip(*_vocabulary(checkpoint_folder), strict=True)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(checkpoint_folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _vocabulary(checkpoint_folder: Path) -> list[tuple[str, int]]:
    """Each token's text and kind, in order of id."""
    from gguf import TokenType

    tokenizer = json.loads((checkpoint_folder / "tokenizer.json").read_bytes())
    by_id = {index: (text, TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()}
    by_id |= {added["id"]: (added["content"], TokenType.CONTROL) for added in tokenizer["added_tokens"]}
    return [by_id[index] for index in range(len(by_id))]
