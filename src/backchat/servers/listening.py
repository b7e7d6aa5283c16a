"""Taking WebSocket connections within limits, for the assistant's host and the browser client's alike."""

import asyncio
import os
import socket
import time
from collections.abc import Awaitable, Callable, Sequence
from ssl import SSLContext

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.http11 import Request, Response
from websockets.protocol import State
from websockets.typing import Subprotocol

from backchat.errors import BackchatError
from backchat.wire import realtime
from backchat.wire.hosts import QUIET

MOST_HANDSHAKES = 64
_MOST_UNREAD_FRAMES = 4  # so that a client's largest frames cannot fill the memory
HANDSHAKE_S = 5
CLOSE_S = 0.3
_PING_S = 10  # a client that has vanished frees its place within twice this
_SIGNAL_CHECK_S = 0.1
_FLAGS = "--web-host, --web-port"


async def serve_on(
    listener: socket.socket,
    handler: Callable[[ServerConnection], Awaitable[None]],
    respond: Callable[[ServerConnection, Request], Response | None],
    tls: SSLContext | None = None,
) -> Server:
    """`respond` answers a request itself, or returns None to let it become a WebSocket."""
    return await serve(
        handler,
        sock=listener,
        ssl=tls,
        create_connection=_limiting_handshakes(),
        process_request=respond,
        select_subprotocol=_select_subprotocol,
        compression=None,
        server_header=None,
        max_size=realtime.MOST_EVENT_BYTES,  # the largest of any protocol; a call holds to its own
        max_queue=_MOST_UNREAD_FRAMES,
        open_timeout=HANDSHAKE_S,
        ping_interval=_PING_S,
        ping_timeout=_PING_S,
        close_timeout=CLOSE_S,
        logger=QUIET,
    )


def listen(host: str, port: int, flags: str = _FLAGS) -> socket.socket:
    """`flags` are those that an error tells the user to look at."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, dualstack_ipv6=host == "::" and socket.has_dualstack_ipv6()
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise BackchatError(f"cannot listen on {host}:{port}: {cause}; see {flags}") from None


def check_free(host: str, port: int, flags: str = _FLAGS) -> None:
    """Before the models load. The port stays shut meanwhile, so that a proxy sends calls elsewhere."""
    listen(host, port, flags).close()


def wait_until(condition: Callable[[], bool]) -> None:
    """For the main thread, which alone runs signal handlers.

    In an untimed wait it would miss a signal that lands on another thread, and on Windows even Ctrl-C.
    """
    while not condition():
        time.sleep(_SIGNAL_CHECK_S)


def _select_subprotocol(_: ServerConnection, offered: Sequence[Subprotocol]) -> Subprotocol | None:
    """Realtime's clients in a browser offer this one, and hang up unless it is taken."""
    return Subprotocol("realtime") if "realtime" in offered else None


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
