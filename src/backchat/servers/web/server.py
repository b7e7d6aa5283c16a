"""Serves the browser client, and the assistant's sockets on the same origin by relay."""

import asyncio
import socket
import ssl
import threading
from concurrent.futures import Future
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from backchat.servers.access import Access, path_of
from backchat.servers.listening import CLOSE_S, serve_on, wait_until
from backchat.servers.web.relay import Relay
from backchat.wire import live, realtime
from backchat.wire.room_client import AUTHORITY_PATH

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the page's address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class _PageFile(NamedTuple):
    content_type: str
    text: str


class PageServer:
    """Serves on a thread of its own inside its `with` block.

    `authority` is the certificate that signed a self-signed `tls`. The page offers it for installing.
    """

    def __init__(
        self,
        listener: socket.socket,
        access: Access,
        assistant_url: str,
        *,
        tls: ssl.SSLContext | None = None,
        authority: Path | None = None,
        phonemes: bool = False,
    ) -> None:
        self._listener, self._access, self._tls = listener, access, tls
        self._port = listener.getsockname()[1]
        self._relay = Relay(assistant_url, access)
        self._files = _page_files(phonemes, authority)
        self._stopped: Future[bool] = Future()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()), name="page", daemon=True)

    def link(self, address: str, with_token: bool = True) -> str:
        host = f"[{address}]" if ":" in address else address
        query = "?" + urlencode({"t": self._access.token}) if self._access.token and with_token else ""
        return f"{'https' if self._tls else 'http'}://{host}:{self._port}/{query}"

    def __enter__(self) -> "PageServer":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join(2 * CLOSE_S)

    def stop(self, after_calls: bool = False) -> None:
        """From any thread. The port shuts at once, so that a proxy sends new calls elsewhere."""
        if not self._stopped.done():
            self._stopped.set_result(after_calls)

    def run(self) -> None:
        """Wait until it has been stopped."""
        wait_until(self._stopped.done)

    async def _serve(self) -> None:
        server = await serve_on(self._listener, self._relay.carry, self._respond, self._tls)
        server.close(close_connections=not await asyncio.wrap_future(self._stopped))
        await server.wait_closed()

    def _respond(self, connection: ServerConnection, request: Request) -> Response | None:
        path = path_of(request)
        if path in (live.PATH, realtime.PATH):
            return self._access.refusal(connection, request)
        # Scripts and styles are the same for everyone, and a browser cannot put the token on an import.
        if path == "/" and (refusal := self._access.refusal(connection, request)):
            if refusal.status_code != HTTPStatus.UNAUTHORIZED:
                return refusal
            return _served(connection, self._files["/expired.html"], HTTPStatus.UNAUTHORIZED)
        if path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "The page is at /.\n")
        return _served(connection, self._files[path], HTTPStatus.OK)


def _served(connection: ServerConnection, file: _PageFile, status: HTTPStatus) -> Response:
    response = connection.respond(status, file.text)
    del response.headers["Content-Type"]
    response.headers.update(_HEADERS | {"Content-Type": file.content_type})
    return response


def _page_files(phonemes: bool, authority: Path | None) -> dict[str, _PageFile]:
    """By their paths."""
    found = {
        f"/{file.name}": _PageFile(f"{kind}; charset=utf-8", file.read_text(encoding="utf-8"))
        for file in (files(__package__) / "page").iterdir()
        if (kind := _TYPES.get(file.name.rpartition(".")[2]))
    }
    body = "<body"
    if phonemes:
        body += " data-phonemes"
    if authority:
        body += " data-self-signed"
        found[AUTHORITY_PATH] = _PageFile("application/x-x509-ca-cert", authority.read_text())
    page = found.pop("/index.html")
    return found | {"/": page._replace(text=page.text.replace("<body", body))}
