"""How Backchat reaches another server: one rule for proxies, and one store of trusted certificates.

Requests carry tokens and what the user said, so a proxy only ever gets a TLS tunnel, which it cannot read.
It is not used within the household's network, where it could not reach the server.
"""

import ipaddress
import ssl
from dataclasses import dataclass
from typing import Any
from urllib.request import getproxies, proxy_bypass

import httpx
import httpx2

from backchat.errors import BackchatError
from backchat.wire.http import http_url

# The endings that standards reserve for names within one machine or one network.
_LOCAL_DOMAINS = (".localhost", ".local", ".home.arpa", ".internal")


@dataclass(frozen=True)
class Route:
    is_secure: bool
    proxy: str | None
    tls: ssl.SSLContext

    @property
    def http_options(self) -> dict[str, Any]:
        """The arguments for an HTTP client. They stop it from reading its own proxy settings."""
        return {"proxy": self.proxy, "verify": self.tls, "trust_env": False}

    @property
    def websocket_options(self) -> dict[str, Any]:
        """The arguments of websockets' `connect`."""
        return {"proxy": self.proxy, "ssl": self.tls if self.is_secure else None}


def route_to(url: httpx.URL) -> Route:
    """Reading the certificates is slow, so keep the route for as long as the server is in use."""
    is_secure = url.scheme == "https"
    may_use_proxy = is_secure and not _is_nearby(url.host)
    return Route(is_secure, _proxy_for(url) if may_use_proxy else None, _trusted_certificates())


def _is_nearby(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        name = host.removesuffix(".")
        return "." not in name or name.endswith(_LOCAL_DOMAINS)


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not http_url(proxy):
        raise BackchatError(
            f"HTTPS_PROXY or ALL_PROXY must look like http://HOST:PORT; or add {url.host} to NO_PROXY"
        )
    return proxy


def _trusted_certificates() -> ssl.SSLContext:
    """Those that SSL_CERT_FILE or SSL_CERT_DIR names, or else the system's, as for model downloads."""
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise BackchatError(f"cannot read the certificates in SSL_CERT_FILE: {error.strerror}") from None
