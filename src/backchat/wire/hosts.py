"""Helpers that all servers and clients share, for checking addresses and quoting a peer's text."""

import ipaddress
from logging import CRITICAL, Logger
from urllib.parse import urlsplit, urlunsplit

from websockets import InvalidURI
from websockets.uri import parse_uri

from backchat.errors import BackchatError
from backchat.wire.live import PATH

QUIET = Logger("backchat.websockets", CRITICAL)  # the library's log would show tokens, and a peer's mistakes
_EXCERPT_CHARACTERS = 200
_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_local_page(origin: str) -> bool:
    try:
        return is_loopback(urlsplit(origin).hostname or "")
    except ValueError:
        return False


def socket_url(text: str, called: str = "--url") -> str:
    """An assistant's address as a user would paste it: its socket, its page, or only HOST:PORT."""
    try:
        parts = urlsplit(text.strip() if "://" in text else f"ws://{text.strip()}")
        url = urlunsplit(
            (_SCHEMES[parts.scheme], parts.netloc, parts.path.rstrip("/") or PATH, parts.query, "")
        )
        parse_uri(url)
    except (KeyError, ValueError, InvalidURI):  # the address is not quoted, since it may hold a token
        raise BackchatError(f"{called} must look like ws://HOST:PORT{PATH}?t=TOKEN") from None
    return url


def excerpt(text: str) -> str:
    """The start of a server's own words, as one line that is safe to print."""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_EXCERPT_CHARACTERS]
