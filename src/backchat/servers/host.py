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
from backchat.errors import BackchatError
from backchat.servers.access import Access, path_of
from backchat.servers.admission import admitted
from backchat.servers.call import Call
from backchat.servers.listening import CLOSE_S, listen, serve_on, wait_until
from backchat.servers.live.protocol import LIVE
from backchat.servers.realtime.codec import REALTIME
from backchat.session.events import Notice, Observer
from backchat.skills.rooms.directory import NoRoomLeft, NotAllowed
from backchat.skills.rooms.room import Room
from backchat.system.heap import return_free_memory
from backchat.wire import live, realtime

GRACE_S = 8  # under the ten seconds that a container is given to stop
LONG_SILENCE_S = 30  # longer than anyone thinks between two turns
_ANSWER_S = 1.5  # longer than a poor network's usual stall

_PROTOCOLS = {live.PATH: LIVE, realtime.PATH: REALTIME}


class LiveServer:
    """Serves on a thread of its own inside its `with` block. `observers` see every conversation."""

    def __init__(self, engines: Engines, observers: Iterable[Observer] = ()) -> None:
        web = engines.settings.web
        self._engines = engines
        self._listener = listen(web.host, web.port)
        self._broadcast = Broadcast(observers)
        self.access = Access(web.host, web.token)
        host = f"[{web.host}]" if ":" in web.host else web.host or "0.0.0.0"
        origin = f"ws://{host}:{self._listener.getsockname()[1]}"
        self.url = origin + live.PATH
        self.realtime_url = origin + realtime.PATH
        self._calls: set[Call] = set()
        self._occupants: dict[Room, Call] = {}
        self._places = asyncio.Semaphore(web.sessions)
        self._grace_s: Future[float] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="host", daemon=True)

    def __enter__(self) -> "LiveServer":
        self._caretaker = self._engines.open_caretaker()
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(2 * CLOSE_S)
        self._caretaker.close()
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
        protocol = _PROTOCOLS[path_of(request)]
        try:
            options = await asyncio.to_thread(admitted, request, protocol, self.access, self._engines)
        except BackchatError as error:
            await self._turn_away(connection, error)
            return
        if not options.room and self._is_full():
            await self._free_a_place()
        call = Call(connection, protocol, self._engines, self._broadcast, options)
        if not call.room and (self._is_full() or self._grace_s.done()):
            await connection.close(CloseCode.TRY_AGAIN_LATER, "every conversation is in use")
            return
        self._calls.add(call)
        try:
            if call.room:
                await self._occupy(call.room, call)
            else:
                async with self._places:  # someone who has just left may still be being forgotten
                    await call.run()
        finally:
            self._calls.discard(call)
            self._engines.scheduler.ears.submit(_free_ended_calls)

    async def _turn_away(self, connection: ServerConnection, error: BackchatError) -> None:
        if isinstance(error, NotAllowed):
            await connection.close(live.NOT_ALLOWED, str(error))
        elif isinstance(error, NoRoomLeft):
            await connection.close(CloseCode.TRY_AGAIN_LATER, str(error))
        else:  # it may name a file, which is for the server's owner to know
            self._broadcast(Notice(f"a room could not be opened: {error}"))
            await connection.close(CloseCode.INTERNAL_ERROR, "the room could not be opened")

    async def _occupy(self, room: Room, call: Call) -> None:
        """The newest connection wins, since the one before may be a dead socket that has yet to time out."""
        vacated = None
        if room in self._occupants:
            self._occupants[room].hang_up(live.REPLACED, "This room has been joined from somewhere else.")
            vacated = self._occupants[room].has_ended
        self._occupants[room] = call
        if self._grace_s.done():
            call.end_within(0)
        try:
            await call.run(after=vacated)
        finally:
            if self._occupants.get(room) is call:
                del self._occupants[room]
            await asyncio.to_thread(self._engines.household.rooms.leave, room)

    def _callers(self) -> list[Call]:
        return [call for call in self._calls if call.holds_a_place]

    def _is_full(self) -> bool:
        return len(self._callers()) >= self._engines.settings.web.sessions

    async def _free_a_place(self) -> None:
        """End one call whose client has gone, or else the one that has been silent longest, if for long."""
        callers = self._callers()
        answers = await asyncio.gather(*(call.answers_within(_ANSWER_S) for call in callers))
        gone = [call for call, answered in zip(callers, answers, strict=True) if not answered]
        silent = [call for call in callers if call.quiet_s >= LONG_SILENCE_S and not call.is_waiting]
        silent.sort(key=lambda call: call.quiet_s, reverse=True)
        for call in (*gone, *silent):
            if self._is_full():  # a place may have come free meanwhile
                call.hang_up(CloseCode.NORMAL_CLOSURE, "another caller took the conversation")


def _free_ended_calls() -> None:
    gc.collect()  # a call's parts refer to each other
    return_free_memory()
