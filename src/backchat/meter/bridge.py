"""The RTVI bridge: a WebSocket server that stamps each event as it arrives."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from backchat.errors import BackchatError
from backchat.meter.timeline import Event, Timeline
from backchat.wire import rtvi
from backchat.wire.hosts import QUIET, is_local_page

MAX_EVENTS = 200_000  # in a session: ten hours at five a second
_MAX_MESSAGE_BYTES = 1 << 20


class Bridge:
    """Any program may connect. A web page may if it is served from this machine or from `origins`."""

    def __init__(self, host: str = "127.0.0.1", port: int = rtvi.PORT, origins: Collection[str] = ()) -> None:
        self.clients = 0
        self._origins = {origin.rstrip("/") for origin in origins}
        self._arrivals: deque[tuple[float, rtvi.RtviMessage | None]] = deque(maxlen=MAX_EVENTS)
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        listening: Future[int] = Future()
        serving = self._serve(host, port, listening)
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=(serving,), daemon=True)
        self._thread.start()
        try:
            self.port = listening.result()
        except OSError as error:
            self.close()
            reason = "it is in use" if "in use" in str(error) else error.strerror
            raise BackchatError(f"the RTVI bridge cannot listen on {host} port {port}: {reason}") from None
        self.url = f"ws://{f'[{host}]' if ':' in host else host}:{self.port}"

    def drain(self, timeline: Timeline, origin_s: float) -> None:
        """Move what has arrived to a timeline whose zero is `origin_s` on the monotonic clock."""
        while self._arrivals:
            arrival_s, message = self._arrivals.popleft()
            if message is None:
                timeline.malformed_events += 1
            elif len(timeline.events) < MAX_EVENTS:
                at_s = round(arrival_s - origin_s, 4)
                timeline.events.append(Event(at_s, message.name, message.source, message.meta))
            else:
                timeline.warn(f"Only the first {MAX_EVENTS:,} RTVI events were kept.")

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self._loop.close()

    async def _serve(self, host: str, port: int, listening: Future[int]) -> None:
        try:
            server = await serve(
                self._receive,
                host,
                port,
                process_request=self._check_origin,
                max_size=_MAX_MESSAGE_BYTES,
                compression=None,
                open_timeout=2,
                close_timeout=0.2,
                logger=QUIET,
            )
        except OSError as error:
            listening.set_exception(error)
            return
        async with server:
            listening.set_result(next(iter(server.sockets)).getsockname()[1])
            await self._closing.wait()

    def _check_origin(self, connection: ServerConnection, request: Request) -> Response | None:
        if all(
            origin in self._origins or is_local_page(origin) for origin in request.headers.get_all("Origin")
        ):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "Start the meter with --rtvi-origin for this page.\n")

    async def _receive(self, connection: ServerConnection) -> None:
        self.clients += 1
        try:
            while True:
                data = await connection.recv(decode=False)
                self._arrivals.append((time.monotonic(), rtvi.decode(data)))
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                self._arrivals.append((time.monotonic(), None))
        finally:
            self.clients -= 1
