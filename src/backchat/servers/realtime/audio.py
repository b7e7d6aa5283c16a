"""One direction of a Realtime connection's audio, between its format on the wire and 24 kHz PCM."""

from typing import Literal

import av
import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import from_pcm16, to_pcm16
from backchat.wire.realtime import G711_RATE, PCM_RATE, ALawFormat, MuLawFormat, WireFormat

_G711_CODECS = {MuLawFormat(): "pcm_mulaw", ALawFormat(): "pcm_alaw"}
PCM_BYTES_PER_S = 2 * PCM_RATE


class AudioDecoder:
    def __init__(self, wire_format: WireFormat) -> None:
        self._codec = None
        if wire_format in _G711_CODECS:
            self._codec = _g711(wire_format, "r")
            self._resampler = Resampler(G711_RATE, PCM_RATE)

    def decode(self, data: bytes) -> bytes:
        if not (self._codec and data):
            return data
        samples = b"".join(frame.to_ndarray().tobytes() for frame in self._codec.decode(av.Packet(data)))
        return to_pcm16(self._resampler.process(from_pcm16(samples)))


class AudioEncoder:
    def __init__(self, wire_format: WireFormat) -> None:
        self._codec = None
        if wire_format in _G711_CODECS:
            self._codec = _g711(wire_format, "w")
            self._resampler = Resampler(PCM_RATE, G711_RATE)

    def encode(self, pcm: bytes) -> bytes:
        if not self._codec:
            return pcm
        samples = np.frombuffer(to_pcm16(self._resampler.process(from_pcm16(pcm))), "<i2")
        if not len(samples):
            return b""
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate = G711_RATE
        return b"".join(map(bytes, self._codec.encode(frame)))


def _g711(wire_format: WireFormat, mode: Literal["r", "w"]) -> av.AudioCodecContext:
    codec = av.CodecContext.create(_G711_CODECS[wire_format], mode)
    assert isinstance(codec, av.AudioCodecContext)
    codec.sample_rate = G711_RATE
    codec.layout = "mono"
    codec.format = "s16"
    return codec
