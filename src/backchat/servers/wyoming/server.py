"""Takes Wyoming connections, and hands each request to the part that serves it."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import NoReturn

import msgspec
from wyoming import asr, audio, error, info, ping, tts, wake
from wyoming import event as wire

from backchat.assistant import Engines
from backchat.conversation.observers import Broadcast
from backchat.errors import BackchatError
from backchat.models.store import Store
from backchat.servers.listening import listen
from backchat.servers.wyoming.agent import PipelineAgent
from backchat.servers.wyoming.listening import AudioInput, detect, transcribe
from backchat.servers.wyoming.offer import DEFAULT_VOICE, describe
from backchat.servers.wyoming.peer import MOST_LINE_BYTES, BoundedText, Peer, PeerGone, fields
from backchat.servers.wyoming.speaking import synthesize
from backchat.session.events import Observer
from backchat.wire.hosts import is_loopback

FLAGS = "--host, --port"
MOST_CONNECTIONS = 64
MOST_STREAMS = 16  # of audio; each has a thread, a noise filter and a detector
_TIDY_S = 30.0
_STOP_S = 5.0

_log = logging.getLogger(__name__)


class _Transcribing(msgspec.Struct):
    language: BoundedText | None = None


class WyomingServer:
    """Serves on a thread of its own inside its `with` block. `observers` see the agent's conversations."""

    def __init__(
        self,
        engines: Engines,
        host: str,
        port: int,
        observers: Iterable[Observer] = (),
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._engines, self._host, self._notify = engines, host, notify
        self._info = describe(engines, Store())
        self._listener = listen(host, port, FLAGS)
        self.port: int = self._listener.getsockname()[1]
        self._broadcast = Broadcast(observers)
        self._agent = PipelineAgent(engines, [self._broadcast])
        self._connections: set[asyncio.Task[None]] = set()
        self._stream_count = 0
        self._stopping: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve()), name="wyoming", daemon=True
        )

    def __enter__(self) -> "WyomingServer":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(_STOP_S)
        self._broadcast.close()

    @property
    def is_serving(self) -> bool:
        return self._thread.is_alive()

    def stop(self) -> None:
        """From any thread."""
        if not self._stopping.done():
            self._stopping.set_result(None)

    async def _serve(self) -> None:
        server = await asyncio.start_server(self._accept, sock=self._listener, limit=MOST_LINE_BYTES)
        if not is_loopback(self._host):
            await self._announce()
        stopping = asyncio.wrap_future(self._stopping)
        while not stopping.done():
            await asyncio.wait([stopping], timeout=_TIDY_S)
            await self._agent.forget_old()
        server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)
        await self._agent.close()

    async def _announce(self) -> None:
        from wyoming.zeroconf import HomeAssistantZeroconf

        name = f"backchat-{socket.gethostname().partition('.')[0]}-{self.port}"
        address = self._listener.getsockname()[0]
        try:
            # With no host, it finds the address that the network sees.
            self._announcer = HomeAssistantZeroconf(
                self.port, name, None if address in ("0.0.0.0", "::") else address
            )
            await self._announcer.register_server()
        except Exception as failure:
            self._notify(
                f"Home Assistant will not find this by itself ({failure}); add it there by its address"
            )

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MOST_CONNECTIONS:
            writer.transport.abort()
            return
        connection = asyncio.create_task(self._attend(Peer(reader, writer)))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _attend(self, peer: Peer) -> None:
        try:
            with suppress(PeerGone):
                await peer.send(error.Error(await self._serve_until_failure(peer)))
        finally:
            await peer.close()

    async def _serve_until_failure(self, peer: Peer) -> str:
        """Returns what to tell the client."""
        try:
            await self._take_requests(peer)
        except PeerGone:
            raise
        except BackchatError as failure:
            return str(failure)
        except Exception:
            _log.warning("a Wyoming request failed", exc_info=True)
            return "Backchat failed; its log says why"

    async def _take_requests(self, peer: Peer) -> NoReturn:
        """Events of other kinds are passed over, such as the audio that follows an early transcript."""
        purpose: wire.Event | None = None  # the `transcribe` or `detect` that the next audio is for
        while True:
            event = await peer.receive()
            kind = event.type
            if info.Describe.is_type(kind):
                await peer.send(self._info)
            elif ping.Ping.is_type(kind):
                await peer.send(ping.Pong())
            elif asr.Transcribe.is_type(kind) or wake.Detect.is_type(kind):
                purpose = event
            elif audio.AudioStart.is_type(kind) or (purpose and audio.AudioChunk.is_type(kind)):
                await self._listen(peer, AudioInput(peer, event), purpose)
                purpose = None
            elif tts.Synthesize.is_type(kind) or tts.SynthesizeStart.is_type(kind):
                await synthesize(self._engines, peer, event, DEFAULT_VOICE)
            elif asr.Transcript.is_type(kind):
                await self._agent.answer(peer, event)

    async def _listen(self, peer: Peer, source: AudioInput, purpose: wire.Event | None) -> None:
        if self._stream_count >= MOST_STREAMS:
            raise BackchatError(f"Backchat listens to at most {MOST_STREAMS} streams at once")
        self._stream_count += 1
        try:
            if purpose and wake.Detect.is_type(purpose.type):
                if not self._info.wake:
                    raise BackchatError("there is no wake phrase, since Backchat was started with --kwd-off")
                await detect(self._engines, peer, source, self._info.wake[0].models[0].name)
            else:
                await transcribe(self._engines, peer, source, self._language_of(purpose))
        finally:
            self._stream_count -= 1

    def _language_of(self, request: wire.Event | None) -> str | None:
        asked = fields(request, _Transcribing).language if request else None
        if not asked:
            return None
        code = asked.replace("_", "-").partition("-")[0].lower()
        if code not in self._info.asr[0].models[0].languages:
            raise BackchatError(f"Backchat cannot transcribe {asked[:20]!r}")
        return code
