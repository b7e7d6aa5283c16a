"""The socket to the server, which is made again whenever it breaks.

Nothing is kept across a break, so no request can reach the server twice.
"""

import asyncio
import random
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from typing import NoReturn, Protocol

from websockets import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import broadcast

from backchat.room_client.address import Address, Untrusted
from backchat.room_client.events import Alive, Event, Ready, event_of
from backchat.wire.hosts import QUIET, excerpt
from backchat.wire.live import NOT_ALLOWED, REPLACED

_OPEN_S = 5.0
_PING_S = 2.0
_DEAD_S = 5.0  # of nothing from the server; Wi-Fi stalls for a second or two as it roams
_FIRST_RETRY_S = 0.2
_SLOWEST_RETRY_S = 3.0
_REFUSED_RETRY_S = 60.0  # someone must put it right first, and two clients of one name must not fight
_STEADY_S = 2.0  # a link that lasted this long was a success, so the next try comes at once
_MOST_FRAME_BYTES = 4 << 20  # a clip of a minute


@dataclass(frozen=True)
class Break:
    reason: str
    is_refusal: bool = False  # trying again will not help by itself


class _Direct(connect):
    """Follows no redirect, since the address carries secrets."""

    def process_redirect(self, exc: Exception) -> Exception:
        return exc


class Listener(Protocol):
    def received(self, news: Event | bytes) -> None: ...

    def broken(self, why: Break) -> None:
        """After each link, and each failure to make one."""


class Link:
    def __init__(self, address: Address, query: Callable[[], dict[str, str]], listener: Listener) -> None:
        self.heard_at = 0.0  # the server's last sign of life, by `time.monotonic`
        self._address = address
        self._query = query
        self._listener = listener
        self._ready: ClientConnection | None = None
        self._has_heartbeat = False

    @property
    def is_up(self) -> bool:
        return self._ready is not None

    def send(self, frame: str | bytes) -> None:
        """It never waits. A link that takes nothing is given up within seconds, which bounds the backlog."""
        if self._ready:
            broadcast([self._ready], frame)

    async def keep_up(self) -> NoReturn:
        retry_s = _FIRST_RETRY_S
        while True:
            began = time.monotonic()
            why = await self._attempt()
            if self.heard_at - began > _STEADY_S:
                retry_s = _FIRST_RETRY_S
            self._listener.broken(why)
            # The random part keeps a household's rooms from all calling a restarted server at once.
            await asyncio.sleep(_REFUSED_RETRY_S if why.is_refusal else retry_s * random.uniform(0.7, 1))
            retry_s = min(2 * retry_s, _SLOWEST_RETRY_S)

    async def _attempt(self) -> Break:
        try:
            async with asyncio.timeout(_OPEN_S):
                options = await self._address.websocket_options()
                socket = await _Direct(
                    self._address.url(self._query() | {"heartbeat": "1"}),
                    compression=None,
                    ping_interval=None,
                    max_size=_MOST_FRAME_BYTES,
                    logger=QUIET,
                    **options,
                )
        except (OSError, WebSocketException, HTTPException, UnicodeError, Untrusted) as error:
            return _why_not_opened(error)
        self.heard_at = time.monotonic()
        self._has_heartbeat = False
        helpers = [asyncio.create_task(self._ping(socket)), asyncio.create_task(self._watch(socket))]
        try:
            while True:
                self._take(socket, await socket.recv())
        except ConnectionClosed as closed:
            return _why_closed(closed)
        finally:
            self._ready = None
            for task in helpers:
                task.cancel()
            socket.transport.abort()

    def _take(self, socket: ClientConnection, frame: str | bytes) -> None:
        self.heard_at = time.monotonic()
        news = event_of(frame) if isinstance(frame, str) else frame
        if isinstance(news, Ready):
            self._ready = socket
        if isinstance(news, Alive):
            self._has_heartbeat = True
        elif news:
            self._listener.received(news)

    async def _ping(self, socket: ClientConnection) -> None:
        """Not needed behind `backchat web`, whose heartbeat also vouches for the assistant behind it."""
        with suppress(ConnectionClosed):
            while not self._has_heartbeat:
                pong = await socket.ping()
                await pong
                self.heard_at = time.monotonic()
                await asyncio.sleep(_PING_S)

    async def _watch(self, socket: ClientConnection) -> None:
        while (left_s := self.heard_at + _DEAD_S - time.monotonic()) > 0:
            await asyncio.sleep(left_s)
        socket.transport.abort()


def _why_not_opened(error: Exception) -> Break:
    match error:
        case Untrusted():
            return Break(str(error), is_refusal=True)
        case ssl.SSLCertVerificationError():
            advice = "use the link with ca= that `backchat web` shows, or name your CA in SSL_CERT_FILE"
            return Break(f"its certificate is not trusted ({error.verify_message}); {advice}", True)
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER"):
            return Break("it does not use TLS; begin its address with http://", is_refusal=True)
        case InvalidStatus(response=response) if response.status_code == HTTPStatus.UNAUTHORIZED:
            return Break("the token is missing or wrong; use the link that it shows now", is_refusal=True)
        case InvalidStatus(response=response) if "Location" in response.headers:
            return Break("it redirects; begin its address with https://", is_refusal=True)
        case InvalidStatus(response=response):
            status = response.status_code
            return Break(f"it answered with HTTP {status}", status < HTTPStatus.INTERNAL_SERVER_ERROR)
    return Break("it does not answer")


def _why_closed(closed: ConnectionClosed) -> Break:
    if not closed.rcvd:
        return Break("the link broke")
    if closed.rcvd.code == REPLACED:
        return Break("another client has joined this room; give each its own --name", is_refusal=True)
    return Break(excerpt(closed.rcvd.reason) or "it hung up", closed.rcvd.code == NOT_ALLOWED)
