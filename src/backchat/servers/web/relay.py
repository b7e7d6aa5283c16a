"""Carries a caller's socket to the assistant, frame for frame, and its closing back."""

import asyncio
import secrets
import ssl
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from websockets import CloseCode, ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.asyncio.client import connect
from websockets.asyncio.connection import Connection
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request

from backchat.servers.access import Access, path_of, query
from backchat.wire import realtime
from backchat.wire.live import PATH

_CLOSE_S = 1.0
_OPEN_S = 5.0
_HEARTBEAT_S = 1.0
_ALIVE = '{"t":"alive"}'
_ROOM_OPTIONS = ("room", "key", "area", "pass", "rang")
_PASSED_OPTIONS = ("phonemes", "skills", "page", "wake", *_ROOM_OPTIONS)  # of a caller's query


class Relay:
    """The assistant's address and token stay here: a page is never told them."""

    def __init__(self, url: str, access: Access) -> None:
        self._url, self._access = url, access
        self._via = f"1.1 backchat-{secrets.token_hex(4)}"

    async def carry(self, page: ServerConnection) -> None:
        assert page.request
        passed = page.request.headers.get_all("Via")
        if any(self._via in hop for hop in passed):
            await page.close(CloseCode.BAD_GATEWAY, "--url leads back to this page")
            return
        headers = [("Via", hop) for hop in (*passed, self._via)]
        if not self._access.is_local(page.request):  # or the assistant would trust it as it trusts this relay
            headers.append(("Forwarded", "for=unknown"))
        try:
            assistant = await connect(
                self._url_for(page.request),
                additional_headers=headers,
                compression=None,
                proxy=None,
                max_size=None,
                open_timeout=_OPEN_S,
            )
        except (OSError, InvalidHandshake) as error:
            await page.close(*_explained(error))
            return
        up, down = asyncio.create_task(_pump(page, assistant)), asyncio.create_task(_pump(assistant, page))
        wants_heartbeat = query(page.request, "heartbeat") == "1"
        heartbeat = asyncio.create_task(_beat(assistant, page)) if wants_heartbeat else None
        await asyncio.wait((up, down), return_when=asyncio.FIRST_COMPLETED)
        if heartbeat:
            heartbeat.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_S):  # a side that has stopped reading would hold this for ever
                await assistant.close()
                await down
                await page.close(*_farewell(assistant))
        for task, connection in ((up, page), (down, assistant)):
            task.cancel()
            connection.transport.abort()

    def _url_for(self, request: Request) -> str:
        parts = urlsplit(self._url)
        if path_of(request) == realtime.PATH:
            parts = parts._replace(path=parts.path.removesuffix(PATH) + realtime.PATH)
        options = dict(parse_qsl(parts.query))
        if not self._access.is_local(request):  # a pass or a room in --url is for this machine's own user
            options = {name: value for name, value in options.items() if name not in _ROOM_OPTIONS}
        options |= {name: value for name in _PASSED_OPTIONS if (value := query(request, name))}
        return urlunsplit(parts._replace(query=urlencode(options)))


async def _pump(source: Connection, sink: Connection) -> None:
    with suppress(ConnectionClosed):
        async for message in source:
            await sink.send(message)


async def _beat(assistant: Connection, page: Connection) -> None:
    """Tells the page of each ping that the assistant answers, since a page can neither send nor see one."""
    with suppress(ConnectionClosed):
        while True:
            await asyncio.sleep(_HEARTBEAT_S)
            pong = await assistant.ping()
            await pong
            await page.send(_ALIVE)


def _farewell(assistant: Connection) -> tuple[int, str]:
    if assistant.close_code in (None, CloseCode.NO_STATUS_RCVD, CloseCode.ABNORMAL_CLOSURE):
        return CloseCode.BAD_GATEWAY, "the assistant went away"
    return assistant.close_code or 0, assistant.close_reason or ""


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, ssl.SSLCertVerificationError):
        return CloseCode.BAD_GATEWAY, "its certificate is not trusted; name its CA in SSL_CERT_FILE"
    if not isinstance(error, InvalidStatus):
        return CloseCode.BAD_GATEWAY, "no assistant answers at the address that backchat web was given"
    if (status := error.response.status_code) == HTTPStatus.UNAUTHORIZED:
        return CloseCode.BAD_GATEWAY, "it wants a token; add the right ?t=TOKEN to --url"
    return CloseCode.BAD_GATEWAY, f"its address answered with HTTP {status}"
