"""Audio inside Backchat is mono float32 in [-1, 1]; this converts it and measures it."""

import math

import numpy as np
from numpy.typing import NDArray

Audio = NDArray[np.float32]

HEARING_RATE = 16_000  # what every canceller, detector and transcriber takes
HOP_SAMPLES = HEARING_RATE // 100  # 10 ms, the echo canceller's frame


def silence(samples: int) -> Audio:
    return np.zeros(samples, np.float32)


def from_pcm16(data: bytes) -> Audio:
    return np.frombuffer(data, "<i2").astype(np.float32) / np.float32(32768)


def to_pcm16(audio: Audio) -> bytes:
    return bytes(np.clip(np.rint(audio * 32768), -32768, 32767).astype("<i2").tobytes())


def rms(audio: Audio) -> float:
    return math.sqrt(float(audio @ audio) / len(audio)) if len(audio) else 0.0


def window_rms(audio: Audio, window_samples: int) -> Audio:
    """The level of each whole window."""
    windows = audio[: len(audio) // window_samples * window_samples].reshape(-1, window_samples)
    levels: Audio = np.sqrt(np.einsum("ij,ij->i", windows, windows) / np.float32(window_samples))
    return levels


def to_db(amplitude: float) -> float:
    return 20 * math.log10(max(amplitude, 1e-10))


def from_db(level_db: float) -> float:
    return float(10 ** (level_db / 20))


class SampleQueue:
    """First in, first out, for audio that arrives in one block size and leaves in another."""

    def __init__(self) -> None:
        self._audio = silence(0)

    def __len__(self) -> int:
        return len(self._audio)

    def push(self, audio: Audio) -> None:
        self._audio = np.concatenate([self._audio, audio])

    def pop(self, samples: int) -> Audio:
        """Up to `samples` of the oldest audio."""
        taken, self._audio = self._audio[:samples], self._audio[samples:]
        return taken

    def pop_padded(self, samples: int) -> Audio:
        """Exactly `samples`, ending in silence if the queue runs dry."""
        taken = self.pop(samples)
        return taken if len(taken) == samples else np.concatenate([taken, silence(samples - len(taken))])
