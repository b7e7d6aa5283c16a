"""The audio service as a conversation's device: its microphone and its speaker, on one connection."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from backchat.audio.samples import Audio, from_pcm16, to_pcm16
from backchat.devices.device import Block, DeviceTraits
from backchat.devices.linked import LinkedDevice
from backchat.devices.playout import Playout
from backchat.devices.service import wire
from backchat.devices.soundcard.device import LEAD_S
from backchat.wire.frame import Frame

_LEAD_S = LEAD_S + 0.02  # the service's own delay comes on top
_PAIR_BYTES = 4  # one sample of the microphone and one of the reference
_SILENT_S = 3.0  # longer than the service takes to notice that its card has gone, and say so


class _ServiceLink(wire.Connection):
    def __init__(self, path: Path, rate: int) -> None:
        super().__init__(path, Frame(wire.DEVICE, wire.rate_payload(rate)))
        try:
            self._early = self.first_frames()
        except BaseException:
            self.close()
            raise
        self.socket.settimeout(_SILENT_S)
        self.playout = Playout(rate, _LEAD_S)
        _, _, dropouts = wire.PROGRESS.unpack_from(self._early[0].payload)
        self._dropouts_before: int = dropouts  # the service counts from its own start
        self._dropouts: int = dropouts

    def decode(self, data: bytes) -> list[Frame]:
        frames = super().decode(data)
        for frame in frames:
            audio_bytes = len(frame.payload) - wire.PROGRESS.size
            if frame.kind != wire.BLOCK or audio_bytes < 0 or audio_bytes % _PAIR_BYTES:
                raise wire.stranger(self._path)
        return frames

    def receive(self) -> Iterator[list[Frame]]:
        yield self._early
        yield from super().receive()

    def digest(self, frames: list[Frame]) -> Block | None:
        for frame in frames:
            taken, sounded, self._dropouts = wire.PROGRESS.unpack_from(frame.payload)
            self.playout.report(taken, sounded, dry=bool(frame.w))
        pairs = from_pcm16(b"".join(frame.payload[wire.PROGRESS.size :] for frame in frames)).reshape(-1, 2)
        return Block(*np.ascontiguousarray(pairs.T)) if len(pairs) else None

    def send(self, audio: Audio) -> None:
        self.socket.sendall(Frame(wire.SOUND, to_pcm16(audio)).encode())

    def dropouts(self) -> int:
        return self._dropouts - self._dropouts_before


class ServiceDevice(LinkedDevice[_ServiceLink]):
    """A `Device`. While it is open no other client can play sound. It reconnects if the service restarts."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = Path(path)
        rate = wire.status(self._path)["rate"]
        self.traits = DeviceTraits(f"the audio service at {path}", rate, echo_cancelled=True)

    def _connect(self, away_s: float | None) -> _ServiceLink:
        return _ServiceLink(self._path, self.traits.out_rate)
