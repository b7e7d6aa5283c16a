"""Serves the browser client, and `/api/live` on the same origin by relay."""

import asyncio
import socket
import ssl
import threading
from concurrent.futures import Future
from http import HTTPStatus
from importlib.resources import files
from urllib.parse import urlencode

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from backchat.servers.access import Access
from backchat.servers.listening import CLOSE_S, serve_on
from backchat.servers.web.relay import Relay
from backchat.wire import live

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the page's address holds the token
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class PageServer:
    """Serves on a thread of its own inside its `with` block."""

    def __init__(
        self,
        listener: socket.socket,
        access: Access,
        assistant_url: str,
        *,
        tls: ssl.SSLContext | None = None,
        phonemes: bool = False,
    ) -> None:
        self._listener, self._access, self._tls = listener, access, tls
        self._port = listener.getsockname()[1]
        self._relay = Relay(assistant_url)
        self._files = _page_files(phonemes)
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
        self._stopped.result()

    async def _serve(self) -> None:
        server = await serve_on(self._listener, self._relay.carry, self._respond, self._tls)
        server.close(close_connections=not await asyncio.wrap_future(self._stopped))
        await server.wait_closed()

    def _respond(self, connection: ServerConnection, request: Request) -> Response | None:
        path = request.path.partition("?")[0]
        # Scripts and styles are the same for everyone, and a browser cannot put the token on an import.
        if path in ("/", live.PATH) and (refusal := self._access.refusal(connection, request)):
            return refusal
        if path == live.PATH:
            return None
        if path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "The page is at /.\n")
        kind, text = self._files[path]
        response = connection.respond(HTTPStatus.OK, text)
        del response.headers["Content-Type"]
        response.headers.update(_HEADERS | {"Content-Type": f"{kind}; charset=utf-8"})
        return response


def _page_files(phonemes: bool) -> dict[str, tuple[str, str]]:
    """Each path's type and text."""
    found = {
        f"/{file.name}": (kind, file.read_text(encoding="utf-8"))
        for file in (files(__package__) / "page").iterdir()
        if (kind := _TYPES.get(file.name.rpartition(".")[2]))
    }
    kind, page = found.pop("/index.html")
    return found | {"/": (kind, page.replace("<body", "<body data-phonemes") if phonemes else page)}
