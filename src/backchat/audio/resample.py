"""Rate conversion. FFmpeg's resampler holds back about 1 ms, where FFT-based ones hold back tens."""

from contextlib import suppress

import av
import av.filter
import numpy as np

from backchat.audio.samples import Audio, silence


class Resampler:
    """Converts one mono stream, block by block."""

    def __init__(self, from_rate: int, to_rate: int) -> None:
        self._from_rate = from_rate
        # Not AudioResampler, whose graph starts a thread for each core and keeps them until it is collected.
        self._graph = graph = av.filter.Graph()
        graph.threads = 1
        graph.link_nodes(
            graph.add("abuffer", f"sample_rate={from_rate}:sample_fmt=flt:channel_layout=mono"),
            graph.add("aformat", f"sample_rates={to_rate}:sample_fmts=flt"),
            graph.add("abuffersink"),
        ).configure()

    def process(self, audio: Audio) -> Audio:
        if not len(audio):
            return audio
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(audio, np.float32)[None], "flt", "mono")
        frame.sample_rate = self._from_rate
        return self._converted(frame)

    def flush(self) -> Audio:
        """What was held back; the stream ends here."""
        return self._converted(None)

    def _converted(self, frame: av.AudioFrame | None) -> Audio:
        self._graph.push(frame)
        pieces = [silence(0)]
        with suppress(BlockingIOError, EOFError):
            while True:
                pieces.append(np.asarray(self._graph.pull().to_ndarray()[0], np.float32))
        return np.concatenate(pieces)


def resample(audio: Audio, from_rate: int, to_rate: int) -> Audio:
    resampler = Resampler(from_rate, to_rate)
    return np.concatenate([resampler.process(audio), resampler.flush()])
