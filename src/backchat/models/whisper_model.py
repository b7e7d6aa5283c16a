"""Runs a converted Whisper. It holds only the weights; the caller keeps each stream's state."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from backchat.audio.mel import FLOOR_DECADES
from backchat.system.network import Floats
from backchat.system.onnx_session import open_session

WINDOW_FRAMES = 1500  # of 20 ms: the 30 s that Whisper was trained on
PADDING_STRIDE = 16  # one frame of padding stands for this many; at 24 the transcripts begin to change
_HIDDEN = -1e4  # added to an attention score, it leaves no weight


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
        """Encode `mel`, which has two columns for each frame, and as context two more before and one after.

        Its values are decades below the loudest bin, so the speaker's level does not matter.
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
    frames: int  # the frames of real audio, which come before the padding


@dataclass(frozen=True)
class Branch:
    """Tokens that continue from the first `shared` positions of the decoder's memory."""

    shared: int
    tokens: list[int]


@dataclass(frozen=True)
class DecoderStep:
    logits: Floats  # a row for what follows each token that was given
    memory: Memory  # extended by those tokens
    queries: list[Floats]  # each layer's attention queries into the audio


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
        self.no_frames = self._padding[:0]
        layers, heads = self.config["decoder_layers"], self.config["decoder_attention_heads"]
        empty = np.zeros((heads, 0, self._embeddings.shape[1] // heads), np.float32)
        names = [f"{kind}_{layer}" for layer in range(layers) for kind in ("keys", "values")]
        self.no_tokens = Memory(dict.fromkeys(names, empty))
        self._query_names = [f"sound_queries_{layer}" for layer in range(layers)]
        # Where a checkpoint does not say which heads follow the speech, those of the later layers do.
        later_heads = list(product(range(layers // 2, layers), range(heads)))
        self._alignment_heads = self.config.get("alignment_heads") or later_heads

    def encode(self, mel: Floats, earlier: Memory) -> Memory:
        """The frames of `mel`, which come right after `earlier`."""
        padding, bias = self._padding_after(len(earlier) + mel.shape[1] // 2, len(earlier))
        context = (earlier.only("keys") + padding).tensors | (earlier.only("values") + padding).tensors
        return self._encoder.run(mel, len(earlier), context, bias)

    def sound(self, frames: Memory) -> Sound:
        padding, bias = self._padding_after(len(frames), len(frames))
        return Sound((frames.only("sound") + padding).tensors | {"sound_bias": bias}, len(frames))

    def decode(self, tokens: list[int], earlier: Memory, sound: Sound) -> DecoderStep:
        names = list(earlier.tensors)
        outputs = ["logits", *(f"new_{name}" for name in names), *self._query_names]
        logits, *others = self._run(outputs, [Branch(len(earlier), tokens)], earlier, sound)
        added = Memory(dict(zip(names, others, strict=False)))
        return DecoderStep(logits, earlier + added, others[len(names) :])

    def decode_branches(self, branches: Sequence[Branch], earlier: Memory, sound: Sound) -> Floats:
        """The logits after each token of each branch.

        One step for all costs far less than a step for each.
        """
        return self._run(["logits"], branches, earlier, sound)[0]

    def attention(self, step: DecoderStep, rows: slice, sound: Sound) -> Floats:
        """How much of its attention each of these rows of logits gave each frame, padding included."""
        weights = []
        for layer, head in self._alignment_heads:
            keys = sound.feed[f"sound_keys_{layer}"][head]
            scores = (
                step.queries[layer][head, rows] @ keys.T / np.sqrt(keys.shape[1]) + sound.feed["sound_bias"]
            )
            weight = np.exp(scores - scores.max(axis=1, keepdims=True))
            weights.append(weight / weight.sum(axis=1, keepdims=True))
        mean: Floats = np.mean(weights, axis=0)
        return mean

    def _run(
        self, outputs: list[str], branches: Sequence[Branch], earlier: Memory, sound: Sound
    ) -> list[Floats]:
        count = sum(len(branch.tokens) for branch in branches)
        # A token sees what its branch shares with `earlier`, and its own branch up to itself.
        bias = np.full((count, len(earlier) + count), _HIDDEN, np.float32)
        embedded: list[Floats] = []
        for branch in branches:
            first_row = len(embedded)
            for offset, token in enumerate(branch.tokens):
                row = first_row + offset
                bias[row, : branch.shared] = 0
                bias[row, len(earlier) + first_row : len(earlier) + row + 1] = 0
                embedded.append(self._embeddings[token] + self._positions[branch.shared + offset])
        feed = {"embedded": np.array(embedded), "bias": bias}
        return list(self._decoder.run(outputs, feed | earlier.tensors | sound.feed))

    def _padding_after(self, frame: int, real_frames: int) -> tuple[Memory, Floats]:
        padding = self._padding[-(-frame // PADDING_STRIDE) :]
        bias = np.zeros(real_frames + len(padding), np.float32)
        bias[real_frames:] = np.log(PADDING_STRIDE)
        return padding, bias
