"""Who may talk to a server: whoever has the token, or with none, only programs and pages on this machine."""

import hmac
import secrets
from http import HTTPStatus
from urllib.parse import parse_qs

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from backchat.wire.hosts import is_local_page, is_loopback

# A browser cannot set a header on a WebSocket, so Realtime's clients there send the key as a subprotocol.
_KEY_SUBPROTOCOL = "openai-insecure-api-key."
_PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Real-IP")


class Access:
    def __init__(self, host: str, token: str | None) -> None:
        self._is_loopback = is_loopback(host)
        self.made_token = not token and not self._is_loopback
        self.token = secrets.token_urlsafe(16) if self.made_token else token

    def refusal(self, connection: ServerConnection, request: Request) -> Response | None:
        if self.token:
            expected = _comparable(self.token)
            if any(hmac.compare_digest(_comparable(given), expected) for given in _tokens_in(request)):
                return None
            advice = "The token is missing or wrong: add ?t=TOKEN, or give it as the API key.\n"
            return connection.respond(HTTPStatus.UNAUTHORIZED, advice)
        # Any page that the user visits may open a socket to loopback, and only its origin gives it away.
        if all(is_local_page(origin) for origin in request.headers.get_all("Origin")):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "A page from another host needs --web-token.\n")

    def is_local(self, request: Request) -> bool:
        """Whether the caller is on this machine: the server is on loopback, and no proxy says otherwise."""
        return self._is_loopback and not any(header in request.headers for header in _PROXY_HEADERS)


def path_of(request: Request) -> str:
    return request.path.partition("?")[0]


def query(request: Request, key: str) -> str:
    return parse_qs(request.path.partition("?")[2]).get(key, [""])[0]


def _tokens_in(request: Request) -> list[str]:
    """One from each place, so that a request is not many guesses."""
    authorization = next(iter(request.headers.get_all("Authorization")), "")
    scheme, _, bearer = authorization.partition(" ")
    subprotocols = ",".join(request.headers.get_all("Sec-WebSocket-Protocol"))
    key = subprotocols.partition(_KEY_SUBPROTOCOL)[2].partition(",")[0]
    return [query(request, "t"), bearer.strip() if scheme.lower() == "bearer" else "", key.strip()]


def _comparable(token: str) -> bytes:
    """A "+" that is pasted into an address, as from a base64 token, arrives as a space."""
    return token.replace(" ", "+").encode(errors="surrogatepass")
