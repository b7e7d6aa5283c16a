"""Serves `/api/live` and `/v1/realtime`: admits clients, and gives each a conversation on the engines."""

import asyncio
import gc
import threading
from collections.abc import Iterable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from backchat.assistant import Engines
from backchat.conversation.observers import Broadcast
from backchat.servers.access import Access, path_of
from backchat.servers.call import Call
from backchat.servers.listening import CLOSE_S, listen, serve_on, wait_until
from backchat.servers.live.protocol import LIVE
from backchat.servers.realtime.codec import REALTIME
from backchat.session.events import Observer
from backchat.system.heap import return_free_memory
from backchat.wire import live, realtime

GRACE_S = 8  # under the ten seconds that a container is given to stop
LONG_SILENCE_S = 30  # longer than anyone thinks between two turns
_ANSWER_S = 1.5  # longer than a poor network's usual stall

_PROTOCOLS = {live.PATH: LIVE, realtime.PATH: REALTIME}


class LiveServer:
    """Serves on a thread of its own inside its `with` block. `observers` see every conversation."""

    def __init__(
        self, engines: Engines, observers: Iterable[Observer] = (), *, trusted: bool | None = None
    ) -> None:
        """Callers who are `trusted` get the home and the tools. By default, those on this machine are."""
        web = engines.settings.web
        self._engines = engines
        self._trusted = True if trusted is None and engines.settings.tools.remote else trusted
        self._listener = listen(web.host, web.port)
        self._broadcast = Broadcast(observers)
        self.access = Access(web.host, web.token)
        host = f"[{web.host}]" if ":" in web.host else web.host or "0.0.0.0"
        origin = f"ws://{host}:{self._listener.getsockname()[1]}"
        self.url = origin + live.PATH
        self.realtime_url = origin + realtime.PATH
        self._calls: set[Call] = set()
        self._places = asyncio.Semaphore(web.sessions)
        self._grace_s: Future[float] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="host", daemon=True)

    def __enter__(self) -> "LiveServer":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(2 * CLOSE_S)
        self._broadcast.close()

    def stop(self, after_reply: bool = False) -> None:
        """From any thread. With `after_reply`, replies that are sounding get a few seconds to finish."""
        with suppress(InvalidStateError):  # the first call counts
            self._grace_s.set_result(GRACE_S if after_reply else 0)

    def run(self) -> None:
        """Wait until it has been stopped and every call has ended."""
        wait_until(lambda: not self._thread.is_alive())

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
        if path_of(request) not in _PROTOCOLS or "Upgrade" not in request.headers:
            advice = f"Open a WebSocket to {' or '.join(_PROTOCOLS)}.\n"
            return connection.respond(HTTPStatus.UPGRADE_REQUIRED, advice)
        return None

    async def _answer(self, connection: ServerConnection) -> None:
        request = connection.request
        assert request
        if self._is_full():
            await self._make_room()
        if self._is_full() or self._grace_s.done():
            await connection.close(CloseCode.TRY_AGAIN_LATER, "every conversation is in use")
            return
        trusted = self.access.is_local(request) if self._trusted is None else self._trusted
        call = Call(connection, _PROTOCOLS[path_of(request)], self._engines, self._broadcast, trusted=trusted)
        self._calls.add(call)
        try:
            async with self._places:  # someone who has just left may still be being forgotten
                await call.run()
        finally:
            self._calls.discard(call)
            self._engines.scheduler.ears.submit(_free_ended_calls)

    def _callers(self) -> list[Call]:
        return [call for call in self._calls if call.holds_a_place]

    def _is_full(self) -> bool:
        return len(self._callers()) >= self._engines.settings.web.sessions

    async def _make_room(self) -> None:
        """End one call whose client has gone, or else the one that has been silent longest, if for long."""
        callers = self._callers()
        answers = await asyncio.gather(*(call.answers_within(_ANSWER_S) for call in callers))
        gone = [call for call, answered in zip(callers, answers, strict=True) if not answered]
        silent = [call for call in callers if call.quiet_s >= LONG_SILENCE_S and not call.has_timers]
        silent.sort(key=lambda call: call.quiet_s, reverse=True)
        for call in (*gone, *silent):
            if self._is_full():  # a place may have come free meanwhile
                call.hang_up(CloseCode.NORMAL_CLOSURE, "another caller took the conversation")


def _free_ended_calls() -> None:
    gc.collect()  # a call's parts refer to each other
    return_free_memory()
