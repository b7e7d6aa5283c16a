"""Where an OpenAI-compatible server is, what it can do, and its failures in one line each."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import httpx

from backchat.brain.budget import ContextFull
from backchat.errors import BackchatError
from backchat.wire.hosts import excerpt, is_loopback
from backchat.wire.http import MISSHAPEN, http_url, not_answering

Json = dict[str, Any]

_TIMEOUT = httpx.Timeout(60, connect=3)  # a server may load its model on the first request
_DISCOVERY_TIMEOUT_S = 3
_CONTEXT_FULL = re.compile(r"exceed_context_size|context_length_exceeded|maximum context length")
_NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}


class Unreachable(BackchatError):
    """The server is down or overloaded, and may come back."""


@dataclass(frozen=True)
class Server:
    model: str
    context_tokens: int | None = None
    hears: bool = True  # unless it says otherwise
    sees: bool = True
    is_nimble: bool = False  # it caches prefixes, and drops a request as soon as its connection closes
    options: Json = field(default_factory=dict)  # beyond the standard, which other servers may refuse


class Endpoint:
    def __init__(self, url: str, key: str | None) -> None:
        parsed = _base_url(url)
        self._key = (key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise BackchatError("--llm-key has a character that no key has; copy it again")
        self.url = str(parsed)
        self.shown = str(parsed.copy_with(userinfo=b""))
        self._is_local = is_loopback(parsed.host)
        self._tls = httpx.create_ssl_context()

    def client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=_TIMEOUT,
            limits=httpx.Limits(keepalive_expiry=4),  # llama-server and vLLM hang up after 5 s
            verify=self._tls,
            trust_env=not self._is_local,  # a proxy must not be handed what was meant for this machine
        )

    async def check(self, response: httpx.Response) -> None:
        status = response.status_code
        if status in (401, 403):
            advice = "check --llm-key" if self._key else "give it one with --llm-key or BACKCHAT_LLM_KEY"
            raise BackchatError(f"{self.shown} wants a valid key (HTTP {status}); {advice}")
        if not response.is_success:
            await response.aread()
            error = self.failure(f"answered HTTP {status}", response.text)
            raise Unreachable(str(error)) if status >= 500 and type(error) is BackchatError else error

    def failure(self, what: str, body: str) -> BackchatError:
        detail = body
        with suppress(*MISSHAPEN):
            error = json.loads(body)["error"]
            detail = error if isinstance(error, str) else str(error["message"])
        detail = excerpt(detail.replace(self._key, "(the key)") if self._key else detail)
        kind = ContextFull if _CONTEXT_FULL.search(body) else BackchatError
        return kind(f"{self.shown} {what}" + (f": {detail}" if detail else ""))

    def unreachable(self, error: httpx.HTTPError) -> Unreachable:
        return Unreachable(f"{self.shown} {not_answering(error)}")


def _base_url(text: str) -> httpx.URL:
    if not (url := http_url(text)):
        raise BackchatError("--llm-url must look like http://HOST:PORT/v1 or unix:PATH")
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return url.copy_with(path=path, query=None, fragment=None)


async def discover(client: httpx.AsyncClient, endpoint: Endpoint, name: str | None) -> Server:
    """Each kind of server signs its list of models as their owner."""
    response = await client.get(f"{endpoint.url}/models", timeout=_DISCOVERY_TIMEOUT_S)
    if response.status_code != 404:
        await endpoint.check(response)
    models: list[Json] = []
    with suppress(*MISSHAPEN):
        models = [model for model in response.json()["data"] if isinstance(model["id"], str)]
    if not models and not name:
        raise BackchatError(
            f"{endpoint.shown} lists no models; check that it ends in /v1, or give --llm-name"
        )
    listed = next((model for model in models if model["id"] == name), models[0] if models else {})
    server = Server(name or listed["id"])
    match listed.get("owned_by"):
        case "llamacpp":
            server = replace(server, is_nimble=True, options=_NO_THINKING)
            props_url = endpoint.url.removesuffix("/v1") + "/props"
            response = await client.get(props_url, timeout=_DISCOVERY_TIMEOUT_S)
            if response.status_code == 401:  # it lists its models to anyone, so a wrong key shows only here
                await endpoint.check(response)
            with suppress(*MISSHAPEN):  # a proxy may pass only /v1
                props = response.json()
                server = replace(
                    server,
                    context_tokens=int(props["default_generation_settings"]["n_ctx"]),
                    hears=props["modalities"]["audio"],
                    sees=props["modalities"]["vision"],
                )
        case "vllm":
            server = replace(server, is_nimble=True, options=_NO_THINKING)
            with suppress(*MISSHAPEN):
                server = replace(server, context_tokens=int(listed["max_model_len"]))
        case "library":  # Ollama, which by default serves one request at a time
            server = replace(server, options={"reasoning_effort": "none"})
    return server
