"""How Backchat reaches another server: one rule for proxies, and one store of trusted certificates.

Requests carry tokens and what the user said, so a proxy only ever gets a TLS tunnel, which it cannot read.
It is not used within the household's network, where it could not reach the server.
"""

import ipaddress
import ssl
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies, proxy_bypass

from backchat.errors import BackchatError

if TYPE_CHECKING:  # the HTTP clients are imported only at need, since they cost a room's client 20 MB
    import httpx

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


def route_to(url: "httpx.URL") -> Route:
    """Reading the certificates is slow, so keep the route for as long as the server is in use."""
    is_secure = url.scheme == "https"
    proxy = tunnel_to(url.host, url.netloc.decode()) if is_secure else None
    return Route(is_secure, proxy, trusted_certificates())


def _is_nearby(host: str) -> bool:
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        name = host.removesuffix(".")
        return "." not in name or name.endswith(_LOCAL_DOMAINS)


def tunnel_to(host: str, netloc: str) -> str | None:
    """The proxy through which a TLS connection goes, if any."""
    proxies = getproxies()
    proxy = proxies.get("https") or proxies.get("all")
    if _is_nearby(host) or not proxy or proxy_bypass(netloc):
        return None
    from backchat.wire.http import http_url

    if "://" not in proxy:
        proxy = f"http://{proxy}"
    if not http_url(proxy):
        raise BackchatError(
            f"HTTPS_PROXY or ALL_PROXY must look like http://HOST:PORT; or add {host} to NO_PROXY"
        )
    return proxy


def trusted_certificates() -> ssl.SSLContext:
    """Those that SSL_CERT_FILE or SSL_CERT_DIR names, or else the system's, as for model downloads."""
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        raise BackchatError(f"cannot read the certificates in SSL_CERT_FILE: {error.strerror}") from None
