"""One client of `/api/live`: frames in, a conversation on its own thread, frames out."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode

from backchat.assistant import Engines
from backchat.conversation.conversation import Conversation
from backchat.devices.device import CancelRequested, HoldRequested, HungUp
from backchat.devices.remote import RemoteDevice
from backchat.servers.access import query
from backchat.servers.live.codec import frame_of
from backchat.session.events import Event, Notice, Observer
from backchat.session.options import ConversationOptions
from backchat.wire import live

_BYTES_PER_S = 4 * live.RATE
MOST_BURST_S = 30  # of audio at once; in the long run a client may send at twice real time
_LEAST_FRAME_S = 0.002  # what any frame counts as; a browser's smallest block is longer
MOST_QUEUED_FRAMES = 1000  # ten seconds or more of a reply that the client has not read
_IDLE_CHECK_S = 0.25
_FAREWELL_S = 1  # for the last frames to leave; a client that is not reading is then dropped
_INPUTS: dict[live.Verb, CancelRequested | HoldRequested] = {
    live.Verb.CANCEL: CancelRequested(),
    live.Verb.HOLD: HoldRequested(held=True),
    live.Verb.RELEASE: HoldRequested(held=False),
}


class Call:
    def __init__(
        self, connection: ServerConnection, engines: Engines, observer: Observer, options: ConversationOptions
    ) -> None:
        """`observer` must return at once."""
        assert connection.request
        self.connection = connection
        self._engines, self._observer, self._options = engines, observer, options
        self._wants_phonemes = query(connection.request, "phonemes") == "1"
        self._loop = asyncio.get_running_loop()
        self._outbox: asyncio.Queue[str | bytes | None] = asyncio.Queue()
        self._device = RemoteDevice(self._send)
        self._conversation: Conversation | None = None
        self._farewell = CloseCode.GOING_AWAY, "the server is stopping"

    async def run(self) -> None:
        writing = asyncio.create_task(self._write())
        helpers = [asyncio.create_task(self._read()), asyncio.create_task(self._watch_idleness())]
        with ThreadPoolExecutor(1, "conversation") as thread:
            await self._loop.run_in_executor(thread, self._converse)
        for task in helpers:
            task.cancel()
        self._outbox.put_nowait(None)
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAREWELL_S):
                await writing
                await self.connection.close(*self._farewell)
        self.connection.transport.abort()

    def end_within(self, grace_s: float) -> None:
        if self._conversation:
            self._conversation.stop(after_reply=True)
        self._loop.call_later(grace_s, self._device.receive, HungUp())

    def _converse(self) -> None:
        try:
            self._conversation = Conversation(
                self._engines, self._device, (), self._options, wire=self._forward
            )
            self._send(live.ready(wake=self._conversation.wake_phrase))
            self._conversation.run()
        except Exception as error:  # the other calls go on
            self._farewell = CloseCode.INTERNAL_ERROR, "the conversation failed"
            self._observer(Notice(f"a conversation failed: {error!r}", error))

    def _hang_up(self, code: CloseCode, reason: str) -> None:
        self._farewell = code, reason
        self._device.receive(HungUp())

    async def _read(self) -> None:
        allowed_s, checked_at = float(MOST_BURST_S), time.monotonic()
        with suppress(ConnectionClosed):
            async for frame in self.connection:
                now = time.monotonic()
                allowed_s = min(MOST_BURST_S, allowed_s + 2 * (now - checked_at))
                allowed_s, checked_at = allowed_s - max(_LEAST_FRAME_S, len(frame) / _BYTES_PER_S), now
                if allowed_s < 0:
                    return self._hang_up(CloseCode.POLICY_VIOLATION, "sent too fast; send audio in real time")
                if isinstance(frame, bytes):
                    self._device.receive(frame)
                elif verb := live.verb_of(frame):
                    self._device.receive(_INPUTS[verb])
        return self._device.receive(HungUp())

    async def _write(self) -> None:
        with suppress(ConnectionClosed):
            while (frame := await self._outbox.get()) is not None:
                await self.connection.send(frame)

    async def _watch_idleness(self) -> None:
        while idle_s := self._engines.settings.web.idle_s:
            await asyncio.sleep(_IDLE_CHECK_S)
            if self._conversation and self._conversation.quiet_s > idle_s:
                self._hang_up(CloseCode.NORMAL_CLOSURE, f"silent for {idle_s:g} s")

    def _forward(self, event: Event) -> None:
        if frame := frame_of(event, self._wants_phonemes):
            self._send(frame)
        self._observer(event)

    def _send(self, frame: str | bytes) -> None:
        """From the conversation's thread."""
        if self._outbox.qsize() >= MOST_QUEUED_FRAMES:
            self._hang_up(CloseCode.POLICY_VIOLATION, "the client is not reading")
        else:
            self._loop.call_soon_threadsafe(self._outbox.put_nowait, frame)
