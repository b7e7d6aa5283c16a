"""Starts Home Assistant so that it talks to nothing beyond this machine. Run by its own Python."""

import sys

import aiohttp
from homeassistant import __main__, bootstrap
from homeassistant.helpers import aiohttp_client


def refuse_other_hosts(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if host not in ("127.0.0.1", "::1", "localhost"):
        raise OSError(f"the tests' Home Assistant stays on loopback, and may not use {host}")


class PlainResolver(aiohttp.ThreadedResolver):
    """In place of Home Assistant's own, which listens for multicast DNS."""

    real_close = aiohttp.ThreadedResolver.close


sys.addaudithook(refuse_other_hosts)
aiohttp_client._async_make_resolver = lambda _: PlainResolver()
bootstrap.DEFAULT_INTEGRATIONS -= {"marketplace"}  # it polls GitHub
sys.exit(__main__.main())
