"""How fast llama.cpp runs here, measured with nothing downloaded.

The stand-in is a few layers of the `small` profile's shape, with weights of zero. They cost as much to
multiply as any others, and it runs on the same kernels, threads and GPU as a real model would.
"""

import math
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

from backchat.brain.llama.server import LlamaServer
from backchat.models.profiles import BrainFiles
from backchat.settings import Settings

# What stands between the user's last word and the first sound of the reply.
LAST_PROMPT_TOKENS = 8  # that word, and the template's markers
FIRST_REPLY_TOKENS = 4  # enough for the voice to begin

_WIDTH, _FEED_WIDTH, _HEADS = 2048, 8192, 32
_LAYERS = 4  # 150 MB, too much for a processor's cache
_SMALL_LAYERS = 24 + 3  # its output matrix costs as much as three more
_CONTEXT_TOKENS = 256
_MEASURING_S = 0.6
_FEWEST_RUNS = 2


def small_brain_ms(settings: Settings) -> float:
    """How long the `small` profile's brain would take from the user's last word to its own first words."""
    request = {"prompt": [0] * LAST_PROMPT_TOKENS, "max_tokens": FIRST_REPLY_TOKENS, "cache_prompt": False}
    request |= {"ignore_eos": True, "samplers": ["top_k"], "top_k": 1}
    times_s: list[float] = []
    with tempfile.TemporaryDirectory(prefix="backchat-", ignore_cleanup_errors=True) as folder:
        model = Path(folder, "stand-in.gguf")
        _write_stand_in(model)
        with closing(LlamaServer(settings, BrainFiles(model, None, None), _CONTEXT_TOKENS)) as server:
            while len(times_s) < _FEWEST_RUNS or sum(times_s) < _MEASURING_S:
                started = time.perf_counter()
                server.complete(request, lambda _chunk: False)
                times_s.append(time.perf_counter() - started)
    return 1000 * min(times_s) * _SMALL_LAYERS / _LAYERS  # other programs can only have added to a time


def _write_stand_in(path: Path) -> None:
    import gguf
    import numpy as np

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(_CONTEXT_TOKENS)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_FEED_WIDTH)
    writer.add_block_count(_LAYERS)
    writer.add_head_count(_HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    tokens = ["a", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)

    shapes: dict[str, tuple[int, ...]] = {"token_embd": (len(tokens), _WIDTH), "output_norm": (_WIDTH,)}
    layer_shapes = {
        **dict.fromkeys(("attn_norm", "ffn_norm"), (_WIDTH,)),
        **dict.fromkeys(("attn_q", "attn_k", "attn_v", "attn_output"), (_WIDTH, _WIDTH)),
        **dict.fromkeys(("ffn_gate", "ffn_up"), (_FEED_WIDTH, _WIDTH)),
        "ffn_down": (_WIDTH, _FEED_WIDTH),
    }
    for layer in range(_LAYERS):
        shapes |= {f"blk.{layer}.{name}": shape for name, shape in layer_shapes.items()}
    total_bytes = 0
    for name, shape in shapes.items():
        kind = gguf.GGMLQuantizationType["F32" if len(shape) == 1 else "Q4_0"]
        size_bytes = math.prod(gguf.quant_shape_to_byte_shape(shape, kind))
        writer.add_tensor_info(f"{name}.weight", shape, np.dtype(np.float32), size_bytes, kind)
        total_bytes += size_bytes + writer.data_alignment
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    os.truncate(path, path.stat().st_size + total_bytes)  # the weights are a hole, which reads as zeros
