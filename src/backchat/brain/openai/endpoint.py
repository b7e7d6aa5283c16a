"""The address of an OpenAI-compatible server, and its failures as one-line errors."""

import json
import re
from contextlib import suppress
from typing import Any

import httpx

from backchat.brain.budget import ContextFull
from backchat.errors import BackchatError
from backchat.wire.hosts import excerpt
from backchat.wire.http import MISSHAPEN, http_url, not_answering
from backchat.wire.route import route_to

Json = dict[str, Any]

LONGEST_LOAD_S = 60  # a server may load its model on the first request
_CONNECT_S = 3
_DISCOVERY_TIMEOUT_S = 3
_KEEP_ALIVE_S = 4  # llama-server and vLLM hang up after 5 s
# Servers have no common code for a prompt that is too long, so their words are read.
_CONTEXT_FULL = re.compile(
    r"context[ _](size|length|window)[^.]*(exceed|overflow)"
    r"|(exceed|longer than|larger than|greater than|maximum)[^.]*context[ _](size|length|window)"
    r"|n_keep[^.]*>= n_ctx|context (the )?overflows|prompt is too long",
    re.IGNORECASE,
)


class Unreachable(BackchatError):
    """The server is down or overloaded, and may come back."""


class ModelLoading(Unreachable):
    """The server has said that it will answer once its model is loaded."""


class KeyRefused(BackchatError):
    pass


class ChatEndpoint:
    def __init__(self, url: str, key: str | None) -> None:
        parsed = _base_url(url)
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise BackchatError("--llm-key has a character that no key has; copy it again")
        self.has_key = bool(self._key)
        self.url = str(parsed)
        self.root_url = self.url.removesuffix("/v1")
        self.completions_url = f"{self.url}/chat/completions"
        self.shown = str(parsed.copy_with(userinfo=b""))
        self._route = route_to(parsed)
        self.discovery_timeout_s = _DISCOVERY_TIMEOUT_S

    def client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=httpx.Timeout(LONGEST_LOAD_S, connect=_CONNECT_S),
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_S),
            **self._route.http_options,
        )

    def check_key(self, response: httpx.Response) -> None:
        status = response.status_code
        if status in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            advice = "check --llm-key" if self._key else "give it one with --llm-key or BACKCHAT_LLM_KEY"
            raise KeyRefused(f"{self.shown} wants a valid key (HTTP {status}); {advice}")

    def check(self, response: httpx.Response) -> None:
        """Raises unless it is a success. The body of a failure must have been read."""
        self.check_key(response)
        if response.is_success:
            return
        error = self.failure(f"answered HTTP {response.status_code}", response.text)
        if isinstance(error, ContextFull) or not response.is_server_error:
            raise error
        if "loading model" in response.text.lower():
            raise ModelLoading(f"{self.shown} is still loading its model")
        raise Unreachable(str(error))

    def failure(self, what: str, body: str) -> BackchatError:
        detail = body
        with suppress(*MISSHAPEN):
            error = json.loads(body)["error"]
            detail = error if isinstance(error, str) else str(error["message"])
        if self._key:
            detail = detail.replace(self._key, "(the key)")
        detail = excerpt(detail)
        message = f"{self.shown} {what}: {detail}" if detail else f"{self.shown} {what}"
        return ContextFull(message) if is_context_full(body) else BackchatError(message)

    def unreachable(self, error: httpx.HTTPError) -> Unreachable:
        return Unreachable(f"{self.shown} {not_answering(error)}")


def is_context_full(refusal: str) -> bool:
    # The cause comes early, and a search of a long error page would be slow.
    return bool(_CONTEXT_FULL.search(refusal[:2000]))


def _base_url(text: str) -> httpx.URL:
    if not (url := http_url(text)):
        raise BackchatError("--llm-url must look like http://HOST:PORT/v1 or unix:PATH")
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return url.copy_with(path=path, query=None, fragment=None)
