"""Smart Turn: a small model that hears from the intonation whether a turn is finished."""

from pathlib import Path

import numpy as np

from backchat.audio.mel import FLOOR_DECADES, log_mel
from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio
from backchat.system.onnx_session import open_session

_WINDOW_SAMPLES = 8 * HEARING_RATE


class SmartTurn:
    def __init__(self, weights: Path, threads: int) -> None:
        self._session = open_session(weights, threads)

    def finished(self, audio: Audio) -> float:
        recent = audio[-_WINDOW_SAMPLES:]
        window = np.pad(recent, (_WINDOW_SAMPLES - len(recent), 0))
        mel = log_mel((window - window.mean()) / (window.std() + 1e-7), 0, _WINDOW_SAMPLES // HOP_SAMPLES)
        features = (np.maximum(mel, mel.max() - FLOOR_DECADES) + 4) / 4
        feed = {self._session.get_inputs()[0].name: features[None].astype(np.float32)}
        return float(self._session.run(None, feed)[0].item())
