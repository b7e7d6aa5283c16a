"""The audio service's socket, from a client's side. docs/audio-service.md describes each frame."""

import json
import os
import socket
import struct
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from backchat.errors import BackchatError
from backchat.wire.frame import Frame, FrameDecoder

# A client's first frame.
TAP = "e"
MOUTH = "m"
CONTROLLER = "c"
DEVICE = "v"
STATUS = "s"
QUIT = "q"
# From a mouth, a device or a controller.
SOUND = "P"
FLUSH = "F"
DRAIN = "D"
DUCK = "d"
RESTORE = "u"
# From the service. A tap gets SOUND frames. A mouth that sent DRAIN gets the single byte DRAINED.
REPORT = "S"
BLOCK = "B"
ERROR = "E"
DRAINED = b"D"

# A BLOCK's payload begins with the samples that the speaker has taken, those that it has sounded, and the
# card's dropouts.
PROGRESS = struct.Struct("<QQI")
RATES_HZ = range(8_000, 192_001)
_ANSWER_S = 10.0


class NoService(BackchatError):
    """Nothing listens at the path."""


class ServiceGone(BackchatError):
    """The service closed the connection."""


def default_socket() -> Path:
    folder = os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()
    return Path(folder) / f"backchat-audio-{os.getuid()}.sock"


def rate_payload(rate: int) -> bytes:
    return f"rate={rate}".encode()


class Connection:
    """A blocking connection that has sent its first frame."""

    def __init__(self, path: Path, first: Frame) -> None:
        self._path = path
        self._decoder = FrameDecoder()
        self.socket = socket.socket(socket.AF_UNIX)
        try:
            if path.stat().st_uid != os.getuid():  # in a shared folder, anyone could have put it there
                raise BackchatError(f"{path} belongs to another user")
            self.socket.settimeout(_ANSWER_S)
            self.socket.connect(str(path))
            self.socket.sendall(first.encode())
        except BaseException as error:
            self.close()
            if isinstance(error, FileNotFoundError | ConnectionError):
                raise NoService(f"no audio service at {path}; `backchat audio start` starts one") from None
            if isinstance(error, OSError):
                raise BackchatError(f"cannot reach {path}: {error.strerror or error}") from None
            raise

    def wait_forever(self) -> None:
        """Turn off the time-out, for a client that may rightly receive nothing for a long time."""
        self.socket.settimeout(None)

    def receive(self) -> Iterator[list[Frame]]:
        """Frames as they come. It only ends by raising `BackchatError`."""
        while True:
            yield self.decode(self.receive_bytes())

    def receive_bytes(self) -> bytes:
        try:
            data = self.socket.recv(1 << 16)
        except TimeoutError:
            raise BackchatError(f"the audio service at {self._path} does not answer") from None
        except OSError:
            data = b""
        if not data:
            raise ServiceGone(f"the audio service at {self._path} hung up")
        return data

    def decode(self, data: bytes) -> list[Frame]:
        frames = self._decoder.feed(data)
        if frames and frames[-1].kind == ERROR:
            raise BackchatError(frames[-1].payload.decode(errors="replace"))
        return frames

    def first_frames(self) -> list[Frame]:
        while not (frames := self.decode(self.receive_bytes())):
            pass
        return frames

    def interrupt(self) -> None:
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self.socket.close()


def status(path: Path) -> dict[str, Any]:
    with closing(Connection(path, Frame(STATUS))) as connection:
        report = connection.first_frames()[0]
    with suppress(ValueError, RecursionError):
        match json.loads(report.payload):
            case {"rate": int(rate)} as fields if report.kind == REPORT and rate in RATES_HZ:
                return dict(fields)
    raise stranger(path)


def stranger(path: Path) -> BackchatError:
    return BackchatError(f"{path} is not Backchat's audio service")
