"""Serves `/api/live`: admits clients, and gives each a conversation on the shared engines."""

import asyncio
import gc
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection
from websockets.frames import CloseCode
from websockets.http11 import Request, Response
from websockets.protocol import State

from backchat.assistant import Engines
from backchat.conversation.observers import Broadcast
from backchat.servers.access import Access
from backchat.servers.listening import CLOSE_S, listen, serve_on
from backchat.servers.live.call import Call
from backchat.session.events import Observer
from backchat.session.options import ConversationOptions
from backchat.system.heap import return_free_memory
from backchat.wire import live
from backchat.wire.hosts import is_loopback

GRACE_S = 8  # under the ten seconds that a container is given to stop


class LiveServer:
    """Serves on a thread of its own inside its `with` block. `observers` see every conversation."""

    def __init__(
        self, engines: Engines, observers: Iterable[Observer] = (), *, trusted: bool | None = None
    ) -> None:
        """Callers who are `trusted` get the home and the tools. By default, only on loopback."""
        web = engines.settings.web
        self._engines = engines
        self._listener = listen(web.host, web.port)
        self._broadcast = Broadcast(observers)
        if trusted is None:
            trusted = is_loopback(web.host) or engines.settings.tools.remote
        self._options = ConversationOptions(trusted=trusted)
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
        self._thread.join(2 * CLOSE_S)
        self._broadcast.close()

    def stop(self, after_reply: bool = False) -> None:
        """From any thread. With `after_reply`, replies that are sounding get a few seconds to finish."""
        if not self._grace_s.done():
            self._grace_s.set_result(GRACE_S * after_reply)

    def run(self) -> None:
        """Wait until it has been stopped and every call has ended."""
        self._thread.join()

    async def _serve(self) -> None:
        server = await serve_on(self._listener, self._answer, self._refusal)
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
        call = Call(connection, self._engines, self._broadcast, self._options)
        self._calls.add(call)
        try:
            async with self._places:  # someone who has just left may still be being forgotten
                await call.run()
        finally:
            self._calls.discard(call)
            self._engines.scheduler.ears.submit(_free_ended_calls)


def _free_ended_calls() -> None:
    gc.collect()  # a call's parts refer to each other
    return_free_memory()
