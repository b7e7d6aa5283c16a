"""One client: frames in, a conversation on its own thread, frames out, all within limits."""

import asyncio
import math
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from websockets.asyncio.server import ServerConnection
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.protocol import State

from backchat.assistant import Engines
from backchat.conversation.conversation import Conversation
from backchat.devices.device import HungUp
from backchat.devices.remote import RemoteDevice
from backchat.servers.codec import CallParts, Codec, WireProtocol
from backchat.session.events import Event, Notice, Observer
from backchat.session.options import ConversationOptions

MOST_WORK_BURST_S = 30  # of frames other than audio, at once
_MOST_SPEED = 2  # times real time, in the long run
_LEAST_FRAME_S = 0.002  # what any frame counts as; a browser's smallest block is longer
MOST_QUEUED_FRAMES = 1000  # ten seconds or more of a reply that the client has not read
_IDLE_CHECK_S = 0.25
_FAREWELL_S = 1  # for the last frames to leave; a client that is not reading is then dropped


class _TooFast(Exception):
    pass


class _RateLimit:
    def __init__(self, most_burst_s: float) -> None:
        self._most_burst_s = most_burst_s
        self._allowed_s = most_burst_s
        self._checked_at_s = time.monotonic()

    def charge(self, cost_s: float) -> None:
        now_s = time.monotonic()
        earned_s = _MOST_SPEED * (now_s - self._checked_at_s)
        self._checked_at_s = now_s
        self._allowed_s = min(self._most_burst_s, self._allowed_s + earned_s)
        self._allowed_s -= max(_LEAST_FRAME_S, cost_s)
        if self._allowed_s < 0:
            raise _TooFast


class Call:
    def __init__(
        self,
        connection: ServerConnection,
        protocol: WireProtocol,
        engines: Engines,
        observer: Observer,
        options: ConversationOptions,
    ) -> None:
        """`observer` must return at once."""
        assert connection.request
        self.room = options.room
        self.has_ended = asyncio.Event()  # its conversation has; the farewell may take longer
        self._connection = connection
        self._request = connection.request
        self._protocol = protocol
        self._engines = engines
        self._observer = observer
        self._options = options
        self._loop = asyncio.get_running_loop()
        self._outbox: asyncio.Queue[str | bytes | None] = asyncio.Queue()
        self._device = RemoteDevice(self._play, protocol.line)
        self._conversation: Conversation | None = None
        self._codec: Codec | None = None
        self._farewell: tuple[int, str] | None = None  # set once the call is ending
        self._has_sent = False
        self._sign_of_life = asyncio.Event()

    @property
    def holds_a_place(self) -> bool:
        """A room needs none, since it takes the brain only while it is spoken to."""
        return self._connection.state is State.OPEN and not self._farewell and not self.room

    @property
    def is_waiting(self) -> bool:
        """For a ring, or as a room for its wake phrase. Its silence then does not mean it is forgotten."""
        if not self._conversation:
            return False
        entries = self._conversation.schedule.entries
        will_ring = any(entry.due_at < math.inf for entry in (*entries.pending, *entries.errands))
        return will_ring or bool(self.room and self._conversation.wake_phrase)

    @property
    def quiet_s(self) -> float:
        return self._conversation.quiet_s if self._conversation else 0

    async def run(self, after: asyncio.Event | None = None) -> None:
        """Its conversation begins only `after` that is set."""
        writing = asyncio.create_task(self._write())
        try:
            if after:
                await after.wait()
            await self._converse()
        except Exception as error:  # the other calls go on
            self._fail(error)
        self.has_ended.set()
        self.hang_up(CloseCode.GOING_AWAY, "the server is stopping")
        assert self._farewell
        self._outbox.put_nowait(None)
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAREWELL_S):
                await writing
                await asyncio.gather(self._connection.close(*self._farewell), self._drain())
        self._connection.transport.abort()

    def hang_up(self, code: int, reason: str) -> None:
        """The first reason is the one that the client is given."""
        self._farewell = self._farewell or (code, reason)
        self._device.receive(HungUp())

    def end_within(self, grace_s: float) -> None:
        """Let a reply that is under way finish first."""
        if self._conversation:
            self._conversation.stop(after_reply=True)
        self._loop.call_later(grace_s if self._conversation else 0, self._device.receive, HungUp())

    async def answers_within(self, timeout_s: float) -> bool:
        """Whether its client is still there."""
        self._sign_of_life.clear()
        # A relay answers pings for a client that has gone, so there a stream that has begun must go on.
        must_stream = "Via" in self._request.headers and self._protocol.line.streams_always and self._has_sent
        with suppress(TimeoutError, ConnectionClosed):
            async with asyncio.timeout(timeout_s):
                if not must_stream:
                    pong = asyncio.ensure_future(await self._connection.ping())
                    pong.add_done_callback(self._ponged)
                return await self._sign_of_life.wait()
        return False

    def _ponged(self, pong: asyncio.Future[float]) -> None:
        if not pong.cancelled() and not pong.exception():
            self._sign_of_life.set()

    async def _converse(self) -> None:
        create = partial(Conversation, self._engines, self._device, (), self._options, wire=self._observe)
        with ThreadPoolExecutor(1, "conversation") as thread:
            conversation = self._conversation = await self._loop.run_in_executor(thread, create)
            helpers = []
            try:
                codec = self._codec = await self._protocol.open_codec(self._parts(conversation))
                helpers = [
                    asyncio.create_task(self._read(codec)),
                    asyncio.create_task(self._watch_idleness()),
                ]
            except Exception as error:  # it must still run, to give back what it holds
                self._fail(error)
            try:
                await self._loop.run_in_executor(thread, conversation.run)
            finally:
                for task in helpers:
                    task.cancel()

    def _parts(self, conversation: Conversation) -> CallParts:
        return CallParts(
            self._request,
            self._options,
            self._engines,
            conversation,
            self._device,
            self._send,
            _RateLimit(self._protocol.most_audio_burst_s).charge,
            _RateLimit(MOST_WORK_BURST_S).charge,
            self._observer,
            is_over=lambda: self._farewell is not None,
        )

    def _fail(self, error: Exception) -> None:
        self.hang_up(CloseCode.INTERNAL_ERROR, "the conversation failed")
        self._observer(Notice(f"a conversation failed: {error!r}", error))

    async def _read(self, codec: Codec) -> None:
        try:
            with suppress(ConnectionClosed):
                async for frame in self._connection:
                    self._has_sent = True
                    self._sign_of_life.set()
                    if len(frame) > self._protocol.most_frame_bytes:
                        self.hang_up(CloseCode.MESSAGE_TOO_BIG, "the frame is too large")
                        return
                    await codec.receive(frame)
            self.hang_up(CloseCode.NORMAL_CLOSURE, "")
        except _TooFast:
            self.hang_up(CloseCode.POLICY_VIOLATION, "sent too fast; send audio in real time")
        except Exception as error:
            self._fail(error)

    async def _drain(self) -> None:
        """A client that is still sending reads why it was closed only once its frames have been taken."""
        with suppress(ConnectionClosed):
            async for _ in self._connection:
                pass

    async def _write(self) -> None:
        with suppress(ConnectionClosed):
            while (frame := await self._outbox.get()) is not None:
                await self._connection.send(frame)

    async def _watch_idleness(self) -> None:
        while idle_s := self._engines.settings.web.idle_s:
            await asyncio.sleep(_IDLE_CHECK_S)
            if self.quiet_s > idle_s and not self.is_waiting:
                self.hang_up(CloseCode.NORMAL_CLOSURE, f"silent for {idle_s:g} s")

    def _send(self, frame: str | bytes) -> None:
        if self._outbox.qsize() >= MOST_QUEUED_FRAMES:
            self.hang_up(CloseCode.POLICY_VIOLATION, "the client is not reading")
        else:
            self._outbox.put_nowait(frame)

    def _observe(self, event: Event) -> None:
        """On the conversation's thread."""
        self._loop.call_soon_threadsafe(self._with_codec, lambda codec: codec.observe(event))
        self._observer(event)

    def _play(self, pcm: bytes) -> None:
        """On the conversation's thread."""
        self._loop.call_soon_threadsafe(self._with_codec, lambda codec: codec.play(pcm))

    def _with_codec(self, step: Callable[[Codec], None]) -> None:
        try:
            if self._codec:
                step(self._codec)
        except Exception as error:
            self._codec = None
            self._fail(error)
