"""Sends a browser that speaks plain HTTP to the TLS port on to https://, where it would get an empty reply.

People leave out the "https://" when they type an address. asyncio gives a connection's first bytes only to
the TLS handshake, so that is where they are looked at.
"""

import re
import ssl
from typing import Any

_MOST_REQUEST_BYTES = 16_384
_REQUEST = re.compile(rb"GET (/[!-~]*) HTTP/1\.[01]\r\n(?:.*\r\n)*?(?i:host): *([\w.:\[\]-]+)\r\n")
_REDIRECT = (
    b"HTTP/1.1 307 Temporary Redirect\r\nLocation: https://%s%s\r\n"
    b"Content-Length: 0\r\nConnection: close\r\n\r\n"
)


class _Handshake(ssl.SSLObject):
    incoming: ssl.MemoryBIO
    outgoing: ssl.MemoryBIO
    _is_tls = False
    _request = b""

    def do_handshake(self) -> None:
        if not self._is_tls:
            self._look_at_first_bytes()
        super().do_handshake()

    def _look_at_first_bytes(self) -> None:
        """Returns only if they are not a GET. Otherwise the client's close or the time limit ends it."""
        self._request += self.incoming.read()
        if not b"GET ".startswith(self._request[:4]) or len(self._request) > _MOST_REQUEST_BYTES:
            self._is_tls = True
            self.incoming.write(self._request)
            return
        if asked := _REQUEST.match(self._request):
            self.outgoing.write(_REDIRECT % (asked[2], asked[1]))
            self._request = b""
        raise ssl.SSLWantReadError


class RedirectingContext(ssl.SSLContext):
    sslobject_class = _Handshake

    def wrap_bio(
        self, incoming: ssl.MemoryBIO, outgoing: ssl.MemoryBIO, *others: Any, **options: Any
    ) -> ssl.SSLObject:
        handshake = super().wrap_bio(incoming, outgoing, *others, **options)
        assert isinstance(handshake, _Handshake)
        handshake.incoming, handshake.outgoing = incoming, outgoing
        return handshake
