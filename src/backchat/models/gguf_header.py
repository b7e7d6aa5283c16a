"""Checks whether GGUF files belong together, since llama.cpp aborts the process on some that do not.

The gguf package would take seconds to index a large vocabulary; all that is needed here comes before it.
"""

import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from backchat.errors import BackchatError

_SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9
_LONGEST_VALUE = 1 << 26  # bytes or items; anything longer is damage
_FEWEST_BITS = 4  # for each weight, in the quantisations that people run
_MOST_LAYERS = 512  # llama.cpp's limit


@dataclass(frozen=True)
class Header:
    architecture: str
    width: int | None  # of the hidden state that it puts out
    vocabulary_size: int | None
    is_head: bool  # it has layers that predict further tokens
    layers: int
    token_bytes: int  # the size of the cache for each token
    host_bytes: int  # a lower bound on the size of the per-layer embeddings, which never go to a GPU


def check_fit(model: Path, projector: Path | None, head: Path | None) -> None:
    trunk = read_header(model)
    if trunk.architecture == "clip":
        raise BackchatError(f"{model} is a projector, not a language model; give it to --llm-mmproj")
    if trunk.architecture.endswith("-assistant"):
        raise BackchatError(f"{model} is a draft head, not a language model; give it to --mtp-model")
    if projector and read_header(projector).architecture != "clip":
        raise BackchatError(f"{projector} is not a projector; those are named mmproj-*.gguf")
    if head and (reason := _misfit(trunk, read_header(head))):
        raise BackchatError(
            f"the draft head {head.name} does not fit {model.name}: {reason}; "
            "take both from one repository, or use --mtp-off"
        )


def _misfit(trunk: Header, head: Header) -> str | None:
    if not head.is_head:
        return "it is not an MTP head"
    if head.architecture.removesuffix("-assistant") != trunk.architecture:
        return f"it is for {head.architecture.removesuffix('-assistant')}, not {trunk.architecture}"
    if head.width != trunk.width:
        return f"it is for a model {head.width} wide, not {trunk.width}"
    return "their vocabularies differ" if head.vocabulary_size != trunk.vocabulary_size else None


def read_header(path: Path) -> Header:
    keys: dict[str, Any] = {}
    vocabulary_size = None
    try:
        with path.open("rb") as file:
            magic, _, _, count = _unpack(file, "4sIQQ")
            if magic != b"GGUF":
                raise ValueError
            for _ in range(count):
                key, (kind,) = _value(file, _STRING), _unpack(file, "I")
                if key == "tokenizer.ggml.tokens":
                    _, vocabulary_size = _unpack(file, "IQ")
                    break
                keys[key] = _value(file, kind)
        architecture = str(keys["general.architecture"])
        own = {key.removeprefix(f"{architecture}."): value for key, value in keys.items()}
        layers, token_bytes = int(own.get("block_count", 0)), _token_bytes(own)
        embeddings = (vocabulary_size or 0) * layers * int(own.get("embedding_length_per_layer_input", 0))
    except (ValueError, LookupError, TypeError, OverflowError, struct.error, RecursionError):
        raise BackchatError(f"{path} is not a GGUF file, or is damaged") from None
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    width = own.get("embedding_length_out") or own.get("embedding_length")
    is_head = architecture.endswith("-assistant") or bool(own.get("nextn_predict_layers"))
    return Header(
        architecture, width, vocabulary_size, is_head, layers, token_bytes, embeddings * _FEWEST_BITS // 8
    )


def _token_bytes(own: dict[str, Any]) -> int:
    def of(layer: int, key: str) -> int:
        value = own.get(f"attention.{key}", 0)
        return int(value[layer] if isinstance(value, list) else value)

    total = 0
    sharing_layers = own.get("attention.shared_kv_layers", 0)  # the last ones, which read an earlier cache
    for layer in range(min(own.get("block_count", 0) - sharing_layers, _MOST_LAYERS)):
        heads = of(layer, "head_count") or 1
        length = of(layer, "key_length") or int(own.get("embedding_length", 0)) // heads
        if of(layer, "sliding_window_pattern"):
            length = of(layer, "key_length_swa") or length
        total += (of(layer, "head_count_kv") or heads) * length * 4  # a key and a value, of 16 bits
    return total


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))


def _value(file: BinaryIO, kind: int) -> Any:
    if kind not in (_STRING, _ARRAY):
        return _unpack(file, _SCALARS[kind])[0]
    *item_kind, length = _unpack(file, "Q" if kind == _STRING else "IQ")
    if length > _LONGEST_VALUE:
        raise ValueError
    if kind == _STRING:
        return file.read(length).decode(errors="replace")
    return [_value(file, item_kind[0]) for _ in range(length)]
