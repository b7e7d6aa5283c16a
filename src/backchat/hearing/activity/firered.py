"""FireRedVAD. Its library keeps no state and gives spans, so it is asked about a sliding window."""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.errors import BackchatError
from backchat.system.crisp import Crisp

_WINDOW_SAMPLES = HEARING_RATE * 400 // 1000  # the cost of a pass grows with it
_STEP_SAMPLES = HEARING_RATE * 80 // 1000
# A pass has this much audio's time to finish, so the audio loop seldom waits for it.
_ANSWER_SAMPLES = HEARING_RATE * 40 // 1000
_SHORTEST_SPAN_MS = 30  # the library's 250 would miss a "no"
_LATELY_S = 0.1  # one step, plus the end of the window that none of the model's frames covers


class FireRed:
    """The model, shared by all conversations."""

    def __init__(self, weights: Path, show_log: bool) -> None:
        if "firered" not in weights.name or "vad" not in weights.name:
            raise BackchatError(f"--vad-model: if {weights} is FireRedVAD, rename it firered-vad.gguf")
        self._weights = weights
        self._crisp = Crisp("FireRedVAD", show_log)
        self.worker = ThreadPoolExecutor(1, "firered")
        # A file that fails to load raises no error, and only gives no spans. At this threshold a good file
        # always gives one.
        if not self.speech_lately(silence(_WINDOW_SAMPLES), threshold=1e-30):
            raise BackchatError(f"--vad-model: {weights} is damaged, or is not FireRedVAD")

    def begin(self) -> "FireRedDetector":
        return FireRedDetector(self)

    def speech_lately(self, window: Audio, threshold: float = 0.5) -> bool:
        spans = self._crisp.call(
            "vad_slices",
            window,
            str(self._weights),
            threshold=threshold,
            min_speech_ms=_SHORTEST_SPAN_MS,
            min_silence_ms=_SHORTEST_SPAN_MS,
            speech_pad_ms=0,
            n_threads=1,
        )
        return any(span.end > len(window) / HEARING_RATE - _LATELY_S for span in spans)


class FireRedDetector:
    """Follows one 16 kHz stream.

    Verdicts are timed by samples and not by the clock, so runs are repeatable.
    """

    def __init__(self, model: FireRed) -> None:
        self._model = model
        self._window = silence(_WINDOW_SAMPLES)
        self._samples_since_pass = 0
        self._pass: Future[bool] | None = None
        self._speech = False

    def process(self, audio: Audio) -> float:
        self._window = np.concatenate([self._window, audio])[-_WINDOW_SAMPLES:]
        self._samples_since_pass += len(audio)
        if self._pass and self._samples_since_pass >= _ANSWER_SAMPLES:
            self._speech, self._pass = self._pass.result(), None
        if self._samples_since_pass >= _STEP_SAMPLES:
            self._samples_since_pass = 0
            self._pass = self._model.worker.submit(self._model.speech_lately, self._window)
        return float(self._speech)
