"""Addresses of other programs, and what they send back, as every server and client here treats them."""

import ipaddress
from logging import CRITICAL, Logger
from urllib.parse import urlsplit

QUIET = Logger("backchat.websockets", CRITICAL)  # the library's log would show tokens, and a peer's mistakes
_EXCERPT_CHARACTERS = 200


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


def excerpt(text: str) -> str:
    """The start of a server's own words, as one line that is safe to print."""
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_EXCERPT_CHARACTERS]
