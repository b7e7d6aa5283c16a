"""A brain on an OpenAI-compatible server: llama-server, vLLM, Ollama or any other.

Requests run on a private event loop in the caller's thread, because only there can a read from a silent
server be abandoned at once.
"""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

import httpx

from backchat.brain.brain import BrainTraits, Message, Part, ReplyStats, Speech, with_open_turn
from backchat.brain.budget import ContextFull, with_room
from backchat.brain.openai.endpoint import Endpoint, Json, Server, Unreachable, discover
from backchat.brain.parts import as_base64, safe_parts
from backchat.brain.sampling import stats_from
from backchat.errors import BackchatError
from backchat.models.profiles import Profile
from backchat.settings import Settings
from backchat.wire.http import MISSHAPEN

_POLL_S = 0.005
_FIRST_BACKOFF_S = 0.25
_LONGEST_BACKOFF_S = 30.0
_LONGEST_REPLY_BACKOFF_S = 2.0  # someone is waiting for a reply, and the server may be back


class RemoteBrain:
    def __init__(self, settings: Settings, profile: Profile, patient: bool) -> None:
        self.llm, self._profile = settings.llm, profile
        self.endpoint = Endpoint(str(settings.llm.url), settings.llm.key)
        self.backoff = Backoff()
        self.server: Server | None = None
        self._trouble = ""
        chat = self.chat()
        try:
            chat.run(chat.discovered(), lambda: False)
        except Unreachable as error:
            if not patient:
                raise
            self._trouble = str(error)
        finally:
            chat.close()

    @property
    def traits(self) -> BrainTraits:
        server = self.server or Server(model="")
        wanted_tokens = self.llm.ctx_tokens or self._profile.context_tokens
        return BrainTraits(
            name=f"{server.model} at {self.endpoint.shown}" if self.server else self._trouble,
            context_tokens=min(wanted_tokens, server.context_tokens or wanted_tokens),
            hears=server.hears,
            sees=server.sees,
            prefills=server.is_nimble,
            cancels_cheaply=server.is_nimble,
        )

    def chat(self) -> "RemoteChat":
        return RemoteChat(self)

    def close(self) -> None:
        """Each chat holds its own connection."""


class Backoff:
    """Each failure in a row doubles the pause before the next request."""

    def __init__(self) -> None:
        self._pause_s = self._failed_at = 0.0

    def failed(self) -> None:
        self._pause_s = min(2 * self._pause_s or _FIRST_BACKOFF_S, _LONGEST_BACKOFF_S)
        self._failed_at = time.monotonic()

    def worked(self) -> None:
        self._pause_s = 0.0

    def remaining_s(self, longest_s: float = _LONGEST_BACKOFF_S) -> float:
        return max(0.0, self._failed_at + min(self._pause_s, longest_s) - time.monotonic())


class RemoteChat:
    def __init__(self, brain: RemoteBrain) -> None:
        self._brain, self._endpoint = brain, brain.endpoint
        self._loop = asyncio.new_event_loop()
        self._client = brain.endpoint.client()

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        if not self._brain.traits.prefills or self._brain.backoff.remaining_s():
            return
        with suppress(BackchatError):  # if the trouble lasts, the reply will report it
            # vLLM refuses to make no token.
            self._complete(with_open_turn(messages), 1, lambda _: None, cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[str], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        if wait_s := self._brain.backoff.remaining_s(_LONGEST_REPLY_BACKOFF_S):
            self.run(asyncio.sleep(wait_s), cancelled)
        return self._complete(messages, self._brain.llm.predict_tokens, on_text, cancelled)

    def close(self) -> None:
        if not self._loop.is_closed() and not self._loop.is_running():
            self._loop.run_until_complete(self._client.aclose())
            self._loop.run_until_complete(self._loop.shutdown_asyncgens())
            self._loop.close()

    def run(self, work: Coroutine[Any, Any, Any], cancelled: Callable[[], bool]) -> None:
        """Cancelling closes the connection, which is what tells the server to stop."""

        async def watch() -> None:
            task = asyncio.ensure_future(work)
            while not task.done():
                if cancelled():
                    task.cancel()
                await asyncio.wait([task], timeout=_POLL_S)
            if not task.cancelled():
                task.result()

        try:
            self._loop.run_until_complete(watch())
        except httpx.HTTPError as error:
            raise self._endpoint.unreachable(error) from None

    async def discovered(self) -> Server:
        if not self._brain.server:
            self._brain.server = await discover(self._client, self._endpoint, self._brain.llm.name)
        return self._brain.server

    def _complete(
        self,
        messages: Sequence[Message],
        max_tokens: int,
        on_text: Callable[[str], None],
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        def attempt(fitting: Sequence[Message]) -> ReplyStats:
            stream = _Stream(on_text, cancelled)
            try:
                self.run(self._request(fitting, max_tokens, stream), cancelled)
            except BackchatError as error:
                if not isinstance(error, ContextFull):
                    self._brain.backoff.failed()
                raise
            if stream.finished:
                self._brain.backoff.worked()
            return stream.stats()

        return with_room(messages, attempt, cancelled)

    async def _request(self, messages: Sequence[Message], max_tokens: int, stream: "_Stream") -> None:
        server = await self.discovered()
        body = server.options | {
            "model": server.model,
            "messages": [{"role": message.role, "content": _content(message)} for message in messages],
            "max_tokens": max_tokens,
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if self._brain.llm.temp is not None:
            body["temperature"] = self._brain.llm.temp
        request = self._client.build_request("POST", f"{self._endpoint.url}/chat/completions", json=body)
        try:
            response = await self._client.send(request, stream=True)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            # llama-server sometimes closes a kept connection just as it is used again.
            response = await self._client.send(request, stream=True)
        async with aclosing(response):
            await self._endpoint.check(response)
            async for line in _lines(response):
                if line.startswith("data:") and (data := line[5:].strip()):
                    self._take(data, stream)
        if not stream.finished:
            raise BackchatError(f"{self._endpoint.shown} stopped before the end of its reply")

    def _take(self, data: str, stream: "_Stream") -> None:
        if data == "[DONE]":
            stream.finished = True
            return
        try:
            chunk = json.loads(data)
            if chunk.get("error"):
                raise self._endpoint.failure("failed", data)
            text = stream.read(chunk)
        except MISSHAPEN:
            raise self._endpoint.failure("sent something that is not a chat completion", data) from None
        stream.give(text)


class _Stream:
    """One reply as it arrives. Thoughts and tool calls come in fields of their own, which are not read."""

    def __init__(self, on_text: Callable[[str], None], cancelled: Callable[[], bool]) -> None:
        self._on_text, self._cancelled = on_text, cancelled
        self.finished = False
        self._reported = ReplyStats()
        self._arrivals: list[float] = []

    def read(self, chunk: Json) -> str:
        if timings := chunk.get("timings"):
            self._reported = stats_from(timings)
        elif usage := chunk.get("usage"):
            cached = int((usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
            prompt, reply = (int(usage.get(key) or 0) for key in ("prompt_tokens", "completion_tokens"))
            self._reported = ReplyStats(cached, prompt - cached, reply)
        choice = (chunk.get("choices") or [{}])[0]
        self.finished |= bool(choice.get("finish_reason"))
        return str((choice.get("delta") or {}).get("content") or "")

    def give(self, text: str) -> None:
        if text and not self._cancelled():
            self._arrivals.append(time.perf_counter())
            self._on_text(text)

    def stats(self) -> ReplyStats:
        tokens = self._reported.reply_tokens or len(self._arrivals)
        span_s = self._arrivals[-1] - self._arrivals[0] if self._arrivals else 0
        rate = self._reported.tokens_per_s or ((tokens - 1) / span_s if span_s else 0.0)
        return replace(self._reported, reply_tokens=tokens, tokens_per_s=rate)


async def _lines(response: httpx.Response) -> AsyncIterator[str]:
    """httpx's own would also break at Unicode's line separators, which a reply may hold."""
    rest = ""
    async for text in response.aiter_text():
        *lines, rest = (rest + text).split("\n")
        for line in lines:
            yield line
    yield rest


def _content(message: Message) -> str | list[Json]:
    parts = safe_parts(message.parts)
    if all(isinstance(part, str) for part in parts):
        return "".join(map(str, parts))  # the form that every server takes
    return [_typed(part) for part in parts]


def _typed(part: Part) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Speech):
        return {"type": "input_audio", "input_audio": {"data": as_base64(part), "format": "wav"}}
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{as_base64(part)}"}}
