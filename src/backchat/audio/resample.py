"""Rate conversion. FFmpeg's resampler holds back about 1 ms, where FFT-based ones hold back tens."""

import av
import numpy as np

from backchat.audio.samples import Audio, silence


class Resampler:
    """Converts one mono stream, block by block."""

    def __init__(self, from_rate: int, to_rate: int) -> None:
        self._from_rate = from_rate
        self._resampler = av.AudioResampler("flt", "mono", to_rate)

    def process(self, audio: Audio) -> Audio:
        if not len(audio):
            return audio
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio, np.float32)[None], "flt", "mono")
        frame.sample_rate = self._from_rate
        return _joined(self._resampler.resample(frame))

    def flush(self) -> Audio:
        """What was held back; the stream ends here."""
        return _joined(self._resampler.resample(None))


def resample(audio: Audio, from_rate: int, to_rate: int) -> Audio:
    resampler = Resampler(from_rate, to_rate)
    return np.concatenate([resampler.process(audio), resampler.flush()])


def _joined(frames: list[av.AudioFrame]) -> Audio:
    return np.concatenate([silence(0), *(frame.to_ndarray()[0] for frame in frames)])
