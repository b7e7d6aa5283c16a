"""Serves `/api/live`: admits clients, and gives each a conversation on the shared engines."""

import asyncio
import logging
import os
import socket
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.protocol import State

from backchat.conversation.engines import Engines
from backchat.conversation.events import Observer
from backchat.errors import BackchatError
from backchat.servers.access import Access
from backchat.servers.live_call import Call
from backchat.wire import live

MOST_FRAME_BYTES = 1 << 20  # eleven seconds of audio
MOST_HANDSHAKES = 64
HANDSHAKE_S = 5
GRACE_S = 8  # under the ten seconds that a container is given to stop
_CLOSE_S = 0.3
_QUIET = logging.Logger("backchat.live", logging.CRITICAL)  # the library's log would show tokens


class LiveServer:
    """Serves on a thread of its own inside its `with` block. `observers` see every conversation."""

    def __init__(
        self, engines: Engines, observers: Iterable[Observer] = (), listener: socket.socket | None = None
    ) -> None:
        web = engines.settings.web
        self._engines, self._observers = engines, list(observers)
        self._listener = listener or listen(web.host, web.port)
        self.access = Access(web.host, web.token)
        host = f"[{web.host}]" if ":" in web.host else web.host or "0.0.0.0"
        self.url = f"ws://{host}:{self._listener.getsockname()[1]}{live.PATH}"
        self._calls: set[Call] = set()
        self._places = asyncio.Semaphore(web.sessions)
        self._grace_s: Future[float] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="live", daemon=True)

    def __enter__(self) -> "LiveServer":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(2 * _CLOSE_S)

    def stop(self, after_reply: bool = False) -> None:
        """From any thread. With `after_reply`, replies that are sounding get a few seconds to finish."""
        if not self._grace_s.done():
            self._grace_s.set_result(GRACE_S * after_reply)

    def run(self) -> None:
        """Wait until it has been stopped and every call has ended."""
        self._thread.join()

    async def _serve(self) -> None:
        server = await serve(
            self._answer,
            sock=self._listener,
            create_connection=_limiting_handshakes(),
            process_request=self._refusal,
            compression=None,
            server_header=None,
            max_size=MOST_FRAME_BYTES,
            open_timeout=HANDSHAKE_S,
            close_timeout=_CLOSE_S,
            logger=_QUIET,
        )
        grace_s = await asyncio.wrap_future(self._grace_s)
        server.close(close_connections=False)
        for call in self._calls:
            call.end_within(grace_s)
        await server.wait_closed()

    def _refusal(self, connection: ServerConnection, request: Request) -> Response | None:
        if refusal := self.access.refusal(connection, request):
            return refusal
        if request.path.partition("?")[0] != live.PATH or "Upgrade" not in request.headers:
            return connection.respond(HTTPStatus.UPGRADE_REQUIRED, f"Open a WebSocket to {live.PATH}.\n")
        return None

    async def _answer(self, connection: ServerConnection) -> None:
        connected = sum(call.connection.state is State.OPEN for call in self._calls)
        if connected >= self._engines.settings.web.sessions or self._grace_s.done():
            await connection.close(CloseCode.TRY_AGAIN_LATER, "every conversation is in use")
            return
        call = Call(connection, self._engines, self._observers)
        self._calls.add(call)
        try:
            async with self._places:  # someone who has just left may still be being forgotten
                await call.run()
        finally:
            self._calls.discard(call)


def listen(host: str, port: int) -> socket.socket:
    """Call it before loading the models, to learn of a busy port at once."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise BackchatError(f"cannot listen on {host}:{port}: {cause}; see --web-host, --web-port") from None


def _limiting_handshakes() -> type[ServerConnection]:
    unfinished: dict[ServerConnection, None] = {}

    class Connection(ServerConnection):
        def connection_made(self, transport: asyncio.BaseTransport) -> None:
            super().connection_made(transport)
            for other in [other for other in unfinished if other.state is not State.CONNECTING]:
                del unfinished[other]
            if len(unfinished) >= MOST_HANDSHAKES:  # the oldest goes, so that idlers cannot lock others out
                oldest = next(iter(unfinished))
                del unfinished[oldest]
                oldest.transport.abort()
            unfinished[self] = None

    return Connection
