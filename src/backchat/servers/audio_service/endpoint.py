"""The audio service's end of its socket. Nothing here blocks, so no client can hold up the sound."""

import os
import select
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from backchat.errors import BackchatError
from backchat.wire.frame import Frame, FrameDecoder

_MAX_FRAME_BYTES = 32 << 20  # a client may send a whole speech as one frame
# Small, so that the service's own limits decide when a client has stopped reading.
_KERNEL_BUFFER_BYTES = 16 << 10


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    """A socket that only this user can open. It replaces one that a dead service left, but no other file."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if not stat.S_ISSOCK(path.lstat().st_mode):
            raise BackchatError(f"{path} exists and is not a socket")
        with socket.socket(socket.AF_UNIX) as probe:
            try:
                probe.connect(str(path))
            except ConnectionRefusedError:
                path.unlink()
            else:
                raise BackchatError(f"{path} is in use: an audio service may be running already")
    with socket.socket(socket.AF_UNIX) as listener:
        umask = os.umask(0o177)  # a chmod afterwards would leave a moment in which anyone could connect
        try:
            listener.bind(str(path))
        except OSError as error:
            raise BackchatError(f"cannot listen at {path}: {error.strerror or error}") from None
        finally:
            os.umask(umask)
        try:
            listener.listen()
            listener.setblocking(False)
            yield listener
        finally:
            path.unlink(missing_ok=True)


class Client:
    def __init__(self, connection: socket.socket) -> None:
        connection.setblocking(False)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _KERNEL_BUFFER_BYTES)
        self.socket = connection
        self.role = ""  # the kind of its first frame
        self.raw = False
        self.ducking = False
        self.finished = False  # it will send nothing more, but may still be reading
        self.unsent = bytearray()
        self._decoder = FrameDecoder(_MAX_FRAME_BYTES)

    def events(self, reading: bool) -> int:
        """What to poll for. A hang-up is reported whatever this says, even behind unread sound."""
        events = select.POLLOUT if self.unsent else 0
        if reading and not self.finished:
            events |= select.POLLIN
        return events

    def receive(self) -> list[Frame]:
        with suppress(BlockingIOError):
            data = self.socket.recv(1 << 18)
            self.finished = not data
            return self._decoder.feed(data)
        return []

    def send(self, data: bytes = b"") -> None:
        """Send what the socket will take, and keep the rest. A failure shows in the next poll."""
        self.unsent += data
        with suppress(OSError):
            del self.unsent[: self.socket.send(self.unsent)]
