"""The microphone's high-pass."""

import numpy as np

from backchat.audio.samples import Audio, silence

_ORDER = 4
_RING_CYCLES = 5  # of the corner frequency: the slowest pole has decayed by 100 dB


class HighPass:
    """A fourth-order Butterworth, applied as its impulse response so that NumPy runs the loop."""

    def __init__(self, corner_hz: float, rate: int) -> None:
        taps = min(rate, round(_RING_CYCLES * rate / corner_hz))
        delay = np.exp(-2j * np.pi * np.fft.rfftfreq(4 * taps))
        # The bilinear transform of s / (s - pole), cleared of the (1 + delay) that is zero at Nyquist.
        s, unit = (1 - delay) / np.tan(np.pi * corner_hz / rate), 1 + delay
        poles = np.exp(1j * np.pi * (2 * np.arange(_ORDER) + _ORDER + 1) / (2 * _ORDER))
        response = np.prod([s / (s - pole * unit) for pole in poles], axis=0)
        self._taps = np.fft.irfft(response)[:taps].astype(np.float32)
        self._history = silence(taps - 1)

    def process(self, audio: Audio) -> Audio:
        if not len(audio):
            return audio
        joined = np.concatenate([self._history, audio])
        self._history = joined[len(audio) :]
        return np.convolve(joined, self._taps, "valid").astype(np.float32, copy=False)
