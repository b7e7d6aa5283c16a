"""Moonshine, a small transcriber whose cost follows the length of the clip."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

import numpy as np

from backchat.audio.samples import HEARING_RATE, Audio
from backchat.errors import BackchatError
from backchat.hearing.asr.passes import WholePasses, joined
from backchat.hearing.asr.transcriber import Transcript
from backchat.settings import Settings
from backchat.system.crisp import Crisp, device_name

_SHORTEST_SAMPLES = HEARING_RATE // 2  # well past the reach of its first convolutions


class Moonshine:
    def __init__(self, weights: Path, settings: Settings, threads: int) -> None:
        self._lang = settings.lang
        gpu = settings.asr.gpu
        self.name = f"{weights.stem} on {device_name(gpu)}"
        self.is_multilingual = False
        self._crisp = Crisp("Moonshine", show_log=settings.verbosity == 2)
        # The streaming models and the first ones have a backend each.
        backend = self._crisp.call("detect_backend_from_gguf", str(weights))
        if not backend.startswith("moonshine"):
            raise BackchatError(f"--asr-model: {weights} is not a Moonshine model")
        if not (weights.parent / "tokenizer.bin").is_file():
            raise BackchatError(f"Moonshine needs its tokenizer.bin in {weights.parent}, beside the model")
        self._crisp.set_up("Session", str(weights), n_threads=threads, backend=backend, use_gpu=gpu)

    def begin(self, vocabulary: Sequence[str] = ()) -> WholePasses:
        return WholePasses(self._transcribe)

    def in_language(self, code: str) -> "Moonshine":
        if code != self._lang:
            raise BackchatError(f"a Moonshine model knows one language; use Whisper for {code!r} as well")
        return self

    def _transcribe(self, audio: Audio) -> Transcript:
        segments = self._crisp.call("transcribe", np.pad(audio, (0, max(0, _SHORTEST_SAMPLES - len(audio)))))
        return joined(
            [
                Transcript(s.text, geometric_mean([w.confidence for w in s.words if w.confidence > 0] or [1]))
                for s in segments
            ]
        )
