"""Where the server is, and how its certificate is checked."""

import ssl
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx

from backchat.errors import BackchatError
from backchat.wire.hosts import is_loopback, socket_url
from backchat.wire.room_client import AUTHORITY_PATH, fingerprint
from backchat.wire.route import Route, route_to

_MOST_AUTHORITY_BYTES = 16_384  # Backchat's has about 700


class Untrusted(BackchatError):
    """The server is not the one that the link vouches for."""


class Address:
    """A link as `backchat web` shows it. Its `ca` is the fingerprint of a self-signed certificate."""

    def __init__(self, link: str) -> None:
        self._parts = urlsplit(socket_url(link, "the server's address"))
        self._query = dict(parse_qsl(self._parts.query))
        self._fingerprint = self._query.pop("ca", "").lower()
        is_secure = self._parts.scheme == "wss"
        if self._fingerprint and not is_secure:
            raise BackchatError("a link with ca= must begin with https://")
        self.name = self._parts.netloc.rpartition("@")[2]  # safe to print
        self.is_exposed = not is_secure and not is_loopback(self._parts.hostname or "")
        self._origin = f"{'https' if is_secure else 'http'}://{self.name}"
        try:
            self._usual_route = route_to(httpx.URL(self._origin))
        except httpx.InvalidURL:
            raise BackchatError("the server's address has no valid host name") from None
        self._pinned_route: Route | None = None

    def url(self, query: dict[str, str]) -> str:
        return self._parts._replace(query=urlencode(self._query | query)).geturl()

    async def route(self) -> Route:
        """Raises `Untrusted`, or `httpx.HTTPError` if the server is away."""
        if not self._fingerprint:
            return self._usual_route
        if not self._pinned_route:
            authority = await self._download_authority()
            if fingerprint(authority) != self._fingerprint:
                raise Untrusted("its certificate is not the one in this link; use the link that it shows now")
            tls = ssl.create_default_context(cadata=authority.decode())
            self._pinned_route = replace(self._usual_route, tls=tls)
        return self._pinned_route

    async def _download_authority(self) -> bytes:
        """Over a connection that is not checked, and so carries no secret. The fingerprint is the check."""
        options: dict[str, Any] = self._usual_route.http_options | {"verify": False}
        authority = b""
        async with (
            httpx.AsyncClient(**options) as client,
            client.stream("GET", self._origin + AUTHORITY_PATH) as response,
        ):
            async for piece in response.aiter_raw():
                authority += piece
                if len(authority) > _MOST_AUTHORITY_BYTES:
                    break
        return authority
