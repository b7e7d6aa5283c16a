"""Runs a converted Whisper. It holds weights only; what is remembered of a stream is the caller's."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backchat.audio.mel import FLOOR_DECADES
from backchat.system.onnx_session import open_session

Floats = NDArray[np.float32]

WINDOW_FRAMES = 1500  # of 20 ms: the 30 s that Whisper was trained on
PADDING_STRIDE = 16  # one padding frame stands for this many; at 24, words change


@dataclass(frozen=True)
class Memory:
    """Each layer's attention keys and values, by input name, as (heads, positions, head size)."""

    tensors: dict[str, Floats]

    def __len__(self) -> int:
        return int(next(iter(self.tensors.values())).shape[1])

    def __getitem__(self, positions: slice) -> "Memory":
        return Memory({name: tensor[:, positions] for name, tensor in self.tensors.items()})

    def __add__(self, later: "Memory") -> "Memory":
        return Memory({n: np.concatenate([t, later.tensors[n]], axis=1) for n, t in self.tensors.items()})

    def only(self, prefix: str) -> "Memory":
        return Memory({name: tensor for name, tensor in self.tensors.items() if name.startswith(prefix)})


class WhisperEncoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._session = open_session(folder / "encoder.onnx", threads)
        self._positions = np.load(folder / "encoder_positions.npy", mmap_mode="r")
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, mel: Floats, first_frame: int, context: dict[str, Floats], bias: Floats) -> Memory:
        """Encode `mel`, which has two columns of context before and one after two columns a frame.

        It is in decades below the loudest bin, so the speaker's level does not matter.
        """
        frames = (mel.shape[1] - 3) // 2
        feed = {
            "mel": (np.maximum(mel, -FLOOR_DECADES)[None] + 5) / 4,  # as ordinary speech was in training
            "positions": self._positions[first_frame : first_frame + frames],
            "bias": np.concatenate([bias, np.zeros(frames, np.float32)]),
        }
        results = self._session.run(None, feed | context)
        return Memory({n.removeprefix("new_"): r for n, r in zip(self._outputs, results, strict=True)})


@dataclass(frozen=True)
class Sound:
    """Encoded audio as the decoder attends to it."""

    feed: dict[str, Floats]


class WhisperModel:
    """Whisper goes wrong without the silence that pads its window, and is slow with it.

    So that silence is encoded once, at conversion, and every pass attends to a weighted sample of it.
    """

    def __init__(self, folder: Path, threads: int) -> None:
        self.config = json.loads((folder / "whisper.json").read_text())
        self._encoder = WhisperEncoder(folder, threads)
        self._decoder = open_session(folder / "decoder.onnx", threads)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._positions = np.load(folder / "decoder_positions.npy")
        self._padding = Memory(dict(np.load(folder / "padding.npz")))
        self._outputs = [output.name.removeprefix("new_") for output in self._decoder.get_outputs()]
        self.no_frames = self._padding[:0]
        heads = self.config["decoder_attention_heads"]
        empty = np.zeros((heads, 0, self._embeddings.shape[1] // heads), np.float32)
        self.no_tokens = Memory({name: empty for name in self._outputs if name != "logits"})

    def encode(self, mel: Floats, earlier: Memory) -> Memory:
        """The frames of `mel`, which come right after `earlier`."""
        padding, bias = self._padding_after(len(earlier) + mel.shape[1] // 2, len(earlier))
        context = (earlier.only("keys") + padding).tensors | (earlier.only("values") + padding).tensors
        return self._encoder.run(mel, len(earlier), context, bias)

    def sound(self, frames: Memory) -> Sound:
        padding, bias = self._padding_after(len(frames), len(frames))
        return Sound((frames.only("sound") + padding).tensors | {"sound_bias": bias})

    def decode(self, tokens: list[int], earlier: Memory, sound: Sound) -> tuple[Floats, Memory]:
        """The logits after each of `tokens`, and `earlier` extended by them."""
        known, count = len(earlier), len(tokens)
        feed = {
            "embedded": self._embeddings[tokens] + self._positions[known : known + count],
            "bias": np.triu(np.full((count, known + count), -1e4, np.float32), known + 1),
        }
        results = self._decoder.run(None, feed | earlier.tensors | sound.feed)
        named = dict(zip(self._outputs, results, strict=True))
        return named.pop("logits"), earlier + Memory(named)

    def _padding_after(self, frame: int, real_frames: int) -> tuple[Memory, Floats]:
        padding = self._padding[-(-frame // PADDING_STRIDE) :]
        bias = np.zeros(real_frames + len(padding), np.float32)
        bias[real_frames:] = np.log(PADDING_STRIDE)
        return padding, bias
