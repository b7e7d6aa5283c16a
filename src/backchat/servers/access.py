"""Who may talk to a server: whoever has the token, or with none, only programs and pages on this machine."""

import hmac
import secrets
from http import HTTPStatus
from urllib.parse import parse_qs

from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

from backchat.wire.hosts import is_local_page, is_loopback


class Access:
    def __init__(self, host: str, token: str | None) -> None:
        self.made_token = not token and not is_loopback(host)
        self.token = secrets.token_urlsafe(16) if self.made_token else token

    def refusal(self, connection: ServerConnection, request: Request) -> Response | None:
        if self.token:
            if hmac.compare_digest(_comparable(query(request, "t")), _comparable(self.token)):
                return None
            return connection.respond(
                HTTPStatus.UNAUTHORIZED, "The token is missing or wrong: add ?t=TOKEN.\n"
            )
        # Any page that the user visits may open a socket to loopback, and only its origin gives it away.
        if all(is_local_page(origin) for origin in request.headers.get_all("Origin")):
            return None
        return connection.respond(HTTPStatus.FORBIDDEN, "A page from another host needs --web-token.\n")


def query(request: Request, key: str) -> str:
    return parse_qs(request.path.partition("?")[2]).get(key, [""])[0]


def _comparable(token: str) -> bytes:
    """A "+" that is pasted into an address, as from a base64 token, arrives as a space."""
    return token.replace(" ", "+").encode(errors="surrogatepass")
