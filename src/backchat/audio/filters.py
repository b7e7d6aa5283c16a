"""Butterworth filters, as impulse responses so that NumPy runs the loop."""

import numpy as np

from backchat.audio.samples import Audio, silence

_ORDER = 4
_RING_CYCLES = 5  # of the corner frequency: the slowest pole has decayed by 100 dB


def butterworth(rate: int, low_hz: float, high_hz: float | None, samples: int) -> Audio:
    """The impulse response of a fourth-order high-pass or band-pass. `samples` must outlast its ringing."""
    warped = 1j * np.tan(np.pi * np.fft.rfftfreq(samples)[:, None])  # the bilinear transform
    poles = np.exp(1j * np.pi * (2 * np.arange(_ORDER) + _ORDER + 1) / (2 * _ORDER))
    response = np.prod(warped / (warped - poles * np.tan(np.pi * low_hz / rate)), axis=1)
    if high_hz:
        response /= np.prod(warped / np.tan(np.pi * high_hz / rate) - poles, axis=1)
    return np.fft.irfft(response, samples).astype(np.float32)


class HighPass:
    def __init__(self, corner_hz: float, rate: int) -> None:
        taps = min(rate, round(_RING_CYCLES * rate / corner_hz))
        self._taps = butterworth(rate, corner_hz, None, 4 * taps)[:taps]
        self._history = silence(taps - 1)

    def process(self, audio: Audio) -> Audio:
        if not len(audio):
            return audio
        joined = np.concatenate([self._history, audio])
        self._history = joined[len(audio) :]
        return np.convolve(joined, self._taps, "valid").astype(np.float32, copy=False)
