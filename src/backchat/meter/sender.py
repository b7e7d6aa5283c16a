"""Sends an agent's own events to a meter, if one is running."""

import threading
import time
from contextlib import suppress
from queue import Empty, Full, Queue
from typing import Any

from websockets.exceptions import InvalidURI, WebSocketException
from websockets.protocol import State
from websockets.sync.client import ClientConnection, connect
from websockets.uri import parse_uri

from backchat.errors import BackchatError
from backchat.wire import rtvi
from backchat.wire.hosts import QUIET

_RETRY_S = 1.0
_STALE_S = 0.1  # the meter stamps events on arrival, so a late one would be a wrong one


class RtviSender:
    """`send` never blocks or raises. While no meter answers, events are dropped and it keeps trying."""

    def __init__(self, url: str) -> None:
        try:
            parse_uri(url)
        except (InvalidURI, ValueError):
            raise BackchatError(
                f"{url!r} is not a WebSocket address, like ws://127.0.0.1:{rtvi.PORT}"
            ) from None
        self.connected = False
        self._url = url
        self._queue: Queue[tuple[float, rtvi.RtviMessage] | None] = Queue(256)
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rtvi", daemon=True)
        self._thread.start()

    def send(self, name: str, meta: dict[str, Any] | None = None) -> None:
        if self.connected:
            with suppress(Full):
                self._queue.put_nowait(
                    (time.monotonic(), rtvi.RtviMessage(name, "backchat", dict(meta or {})))
                )

    def close(self) -> None:
        with suppress(Full):
            self._queue.put_nowait(None)
        self._closed.set()
        self._thread.join(0.5)

    def _run(self) -> None:
        while not self._closed.is_set():
            with (
                suppress(OSError, WebSocketException),
                connect(
                    self._url, proxy=None, compression=None, open_timeout=2, close_timeout=0.2, logger=QUIET
                ) as socket,
            ):
                self.connected = True
                self._forward(socket)
            self.connected = False
            self._closed.wait(_RETRY_S)

    def _forward(self, socket: ClientConnection) -> None:
        while socket.state is State.OPEN:
            try:
                item = self._queue.get(timeout=_RETRY_S)
            except Empty:
                if self._closed.is_set():
                    return
                continue
            if item is None:
                return
            if time.monotonic() - item[0] < _STALE_S:
                with suppress(TypeError, ValueError):  # meta that is not JSON
                    socket.send(rtvi.encode(item[1]))
