"""The log-mel spectrogram that Whisper takes."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from backchat.audio.samples import HEARING_RATE, HOP_SAMPLES, Audio, silence

FLOOR_DECADES = 8  # the models see nothing further below the loudest bin

_WINDOW = np.hanning(401)[:-1].astype(np.float32)


@cache
def _filters(bins: int) -> NDArray[np.float32]:
    """Slaney's scale, linear to 1 kHz (15 mel) and logarithmic above, in triangles of equal area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(HEARING_RATE / 2 / 1000) / step, bins + 2)
    edges_hz = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hz = np.fft.rfftfreq(len(_WINDOW), 1 / HEARING_RATE)
    triangles = [
        np.interp(hz, [low, peak, high], [0, 2 / (high - low), 0])
        for low, peak, high in sliding_window_view(edges_hz, 3)
    ]
    return np.array(triangles, np.float32)


def log_mel(audio: Audio, first_column: int, columns: int, bins: int = 80) -> NDArray[np.float32]:
    """Power in decades, (bins, columns). Column N is centred on hop N; beyond the audio is silence."""
    start = first_column * HOP_SAMPLES - len(_WINDOW) // 2
    span = silence((columns - 1) * HOP_SAMPLES + len(_WINDOW))
    present = audio[max(start, 0) : start + len(span)]
    offset = max(-start, 0)
    span[offset : offset + len(present)] = present
    spectrum = np.fft.rfft(sliding_window_view(span, len(_WINDOW))[::HOP_SAMPLES] * _WINDOW)
    power = spectrum.real**2 + spectrum.imag**2
    mel: NDArray[np.float32] = np.log10(np.maximum(_filters(bins) @ power.T, 1e-20))
    return mel
