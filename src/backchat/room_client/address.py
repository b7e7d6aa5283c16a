"""Where the server is, and how its certificate is checked."""

import asyncio
import ssl
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit
from urllib.request import HTTPSHandler, OpenerDirector, ProxyHandler

from backchat.errors import BackchatError
from backchat.wire.hosts import is_loopback, socket_url
from backchat.wire.room_client import AUTHORITY_PATH, fingerprint
from backchat.wire.route import trusted_certificates, tunnel_to

_MOST_AUTHORITY_BYTES = 16_384  # Backchat's has about 700
_DOWNLOAD_S = 5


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
        host = self._parts.hostname or ""
        self.is_exposed = not is_secure and not is_loopback(host)
        self._proxy = tunnel_to(host, self.name) if is_secure else None
        self._tls = trusted_certificates() if is_secure and not self._fingerprint else None

    def url(self, query: dict[str, str]) -> str:
        return self._parts._replace(query=urlencode(self._query | query)).geturl()

    async def websocket_options(self) -> dict[str, Any]:
        """Raises `Untrusted`, or `OSError` or `HTTPException` if the server is away."""
        if self._fingerprint and not self._tls:
            authority = await asyncio.to_thread(self._download_authority)
            if fingerprint(authority) != self._fingerprint:
                raise Untrusted("its certificate is not the one in this link; use the link that it shows now")
            self._tls = ssl.create_default_context(cadata=authority.decode())
        return {"proxy": self._proxy, "ssl": self._tls}

    def _download_authority(self) -> bytes:
        """Over a connection that is not checked, and so carries no secret. The fingerprint is the check."""
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        opener = OpenerDirector()  # with only these handlers, it follows no redirect
        opener.add_handler(ProxyHandler({"https": self._proxy} if self._proxy else {}))
        opener.add_handler(HTTPSHandler(context=unchecked))
        with opener.open(f"https://{self.name}{AUTHORITY_PATH}", timeout=_DOWNLOAD_S) as response:
            return bytes(response.read(_MOST_AUTHORITY_BYTES))
