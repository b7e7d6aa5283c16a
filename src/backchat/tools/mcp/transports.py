"""The two ways to reach an MCP server: over HTTP, or as a child process."""

import asyncio
import json
import os
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx2
import mcp
from mcp.client.oauth import BearerAuth
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client

from backchat.errors import BackchatError
from backchat.settings.acting import McpServer
from backchat.system.workers import in_own_thread
from backchat.wire.http import MISSHAPEN, http_url
from backchat.wire.route import route_to

_TIMEOUT = httpx2.Timeout(5, read=None)  # each request has a limit of its own, and notifications are rare
_SHORTEST_SECRET = 8  # a variable such as TZ=UTC is no secret, and hiding it would garble results
_KEPT_STDERR_BYTES = 16_384
_SHOWN_STDERR_CHARACTERS = 600  # Node ends its error with ten lines of stack and details
_STDERR_END_S = 1.0  # a grandchild may hold the pipe open

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
# A child inherits these, besides the few that the library passes on, such as PATH. The rest of the
# environment is withheld, since it may hold keys.
_INHERITED_VARIABLES = (
    *_PROXY_VARIABLES,
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"),
    *("LANG", "LC_ALL", "TZ", "TMPDIR"),
)


class HttpFailure(httpx2.RequestError):
    """An HTTP status that the library would report only as an internal error.

    It is that error's `__cause__`.
    """


class TokenRefused(HttpFailure):
    """The request did not run."""


class SessionUnknown(HttpFailure):
    """The request did not run, and a new session is needed."""


class RequestRefused(HttpFailure):
    """The request did not run."""


class GatewayFailure(HttpFailure):
    """The server, or a proxy before it, failed. The request may have run."""


class HttpTransport:
    def __init__(self, server: McpServer) -> None:
        url = http_url(server.url or "")
        if not url:
            raise BackchatError(f"[mcp.{server.name}]: url must start with http:// or https://")
        self._url = str(url)
        self._route = route_to(url)
        self._token = (server.token or "").strip()

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        http = httpx2.AsyncClient(
            auth=BearerAuth(self._token, allow_insecure_http=True) if self._token else None,
            timeout=_TIMEOUT,
            event_hooks={"response": [_check_status]},
            **self._route.http_options,
        )
        opening = streamable_http_client(self._url, http_client=http, keep_open_on_network_error=True)
        async with http, opening as streams:
            yield streams

    def last_output(self) -> str:
        return ""


async def _check_status(response: httpx2.Response) -> None:
    request, status = response.request, response.status_code
    if request.method != "POST" or not response.is_error:
        return
    await response.aread()
    reason = f"HTTP {status}"
    with suppress(*MISSHAPEN):
        reason += f", {response.json()['error']['message']}"
    if status in (httpx2.codes.UNAUTHORIZED, httpx2.codes.FORBIDDEN):
        raise TokenRefused(reason)
    if json.loads(request.content).get("method") == "server/discover":
        return  # any failure of this probe makes the library try the older handshake
    if status in (httpx2.codes.BAD_REQUEST, httpx2.codes.NOT_FOUND):
        # The specification answers an unknown session with 404, and its reference server with 400.
        if MCP_SESSION_ID in request.headers:
            raise SessionUnknown(reason)
        if response.headers.get("Content-Type", "").startswith("application/json"):
            return  # the library acts on some of the protocol's own errors
    raise GatewayFailure(reason) if response.is_server_error else RequestRefused(reason)


class ChildTransport:
    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._stderr = b""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        server = self._server
        program = mcp.StdioServerParameters(
            command=str(server.command), args=list(server.args), env=_environment(server), cwd=server.folder
        )
        self._stderr = b""
        read_end, write_end = os.pipe()
        reading = in_own_thread("mcp-stderr", lambda: self._keep_end_of(read_end))
        try:
            with os.fdopen(write_end, "w") as stderr:
                async with mcp.stdio_client(program, stderr) as streams:
                    yield streams
        except Exception:
            await asyncio.wait([asyncio.wrap_future(reading)], timeout=_STDERR_END_S)
            raise

    def last_output(self) -> str:
        """The end of its stderr, as one line. Once it has had a call, that may hold what the user said."""
        text = without_secrets(self._stderr.decode(errors="replace"), self._server, self._server.args)
        return "".join(filter(str.isprintable, " ".join(text.split())))[-_SHOWN_STDERR_CHARACTERS:]

    def _keep_end_of(self, pipe: int) -> None:
        with os.fdopen(pipe, "rb", buffering=0) as stderr:
            while data := stderr.read(_KEPT_STDERR_BYTES):
                self._stderr = (self._stderr + data)[-_KEPT_STDERR_BYTES:]


def _environment(server: McpServer) -> dict[str, str]:
    inherited = _variables(_INHERITED_VARIABLES)
    if _variables(_PROXY_VARIABLES):
        # Otherwise most programs would also send their requests for this machine to the proxy, with their
        # keys.
        exempt = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
        if exempt != "*":
            exempt = f"localhost,127.0.0.1,{exempt}".rstrip(",")
        inherited |= {"NO_PROXY": exempt, "no_proxy": exempt}
    replaced = {name.upper() for name in server.env}
    return {name: value for name, value in inherited.items() if name.upper() not in replaced} | server.env


def _variables(names: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper() in names}


def without_secrets(text: str, server: McpServer, others: Iterable[str] = ()) -> str:
    """The text with the server's secrets hidden.

    A server may quote its key in an error, and a URL may hold one.
    """
    proxies_with_passwords = [proxy for proxy in _variables(_PROXY_VARIABLES).values() if "@" in proxy]
    values = [*server.env.values(), *proxies_with_passwords, *others]
    secrets = [server.url, server.token, *(value for value in values if len(value) >= _SHORTEST_SECRET)]
    for secret in secrets:
        if secret and secret.strip():
            text = text.replace(secret.strip(), "[hidden]")
    return text
