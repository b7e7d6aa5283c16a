"""The frame that the runner's socket and the audio service share: a 10-byte header, then the payload."""

import struct
from dataclasses import dataclass

from backchat.errors import BackchatError

MAGIC = 0x01
HEADER = struct.Struct("<BcHHI")  # magic, kind, w, h, payload length
MAX_PAYLOAD_BYTES = 64 << 20  # a 4K image is 25 MB


class FrameError(BackchatError):
    """The bytes are not a valid frame.

    The next frame cannot be found after that, so the connection is over.
    """


@dataclass(frozen=True)
class Frame:
    kind: str
    payload: bytes = b""
    w: int = 0
    h: int = 0

    def __post_init__(self) -> None:
        if not (len(self.kind) == 1 and self.kind.isascii() and self.kind.isalpha()):
            raise FrameError(f"a frame's kind is one ASCII letter, not {self.kind!r}")
        if not (0 <= self.w <= 0xFFFF and 0 <= self.h <= 0xFFFF):
            raise FrameError(f"a frame's sides are at most 65535, not {self.w} x {self.h}")

    def encode(self) -> bytes:
        return HEADER.pack(MAGIC, self.kind.encode(), self.w, self.h, len(self.payload)) + self.payload


class FrameDecoder:
    """Bytes in, whole frames out, however the bytes were split."""

    def __init__(self, max_payload_bytes: int = MAX_PAYLOAD_BYTES) -> None:
        self._max_payload_bytes = max_payload_bytes
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        """Raises `FrameError` at a bad header, without waiting for the payload it announces."""
        pending = self._pending
        pending += data
        frames = []
        while pending:
            if pending[0] != MAGIC:
                raise FrameError(f"a frame starts with byte 0x01, not {pending[0]:#04x}")
            if len(pending) < HEADER.size:
                break
            _, kind, w, h, length = HEADER.unpack_from(pending)
            if length > self._max_payload_bytes:
                raise FrameError(f"a frame of {length} bytes is over the limit of {self._max_payload_bytes}")
            end = HEADER.size + length
            if len(pending) < end:
                break
            frames.append(Frame(kind.decode("latin-1"), bytes(pending[HEADER.size : end]), w, h))
            del pending[:end]
        return frames
