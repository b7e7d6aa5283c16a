"""A brain on an OpenAI-compatible server: llama-server, vLLM, Ollama or any other.

Requests run on a private event loop in the caller's thread, because only there can a read from a silent
server be abandoned at once.
"""

import asyncio
import json
import math
import time
from collections.abc import Callable, Coroutine, Sequence
from contextlib import aclosing, closing, suppress
from dataclasses import dataclass, replace
from typing import Any

import httpx
from httpx_sse import EventSource

from backchat.brain.brain import BrainTraits, Chat, Message, Piece, ReplyStats, stem_of, with_open_turn
from backchat.brain.budget import ContextFull, with_room
from backchat.brain.openai.dialect import Dialect
from backchat.brain.openai.discovery import ServedModel, ServerKind, discover
from backchat.brain.openai.endpoint import LONGEST_LOAD_S, ChatEndpoint, Json, ModelLoading, Unreachable
from backchat.brain.openai.messages import WireConversation
from backchat.brain.openai.stream import CompletionStream
from backchat.brain.repeats import guarded
from backchat.brain.sampling import AFTER_STEM_OPTIONS
from backchat.errors import BackchatError
from backchat.models.profiles import Profile
from backchat.settings import Settings
from backchat.wire.http import MISSHAPEN

_POLL_S = 0.005
_FIRST_BACKOFF_S = 0.25
_LONGEST_BACKOFF_S = 30.0
_LONGEST_REPLY_BACKOFF_S = 2.0  # someone is waiting for a reply, and the server may be back
_LOADING_REPORT_S = 1.0
_STAYS_LOADED_S = 240  # Ollama unloads a model that has been idle for five minutes


class RemoteBrain:
    def __init__(self, settings: Settings, profile: Profile, patient: bool) -> None:
        """If `patient`, a server that is down is no error, and is used once it answers."""
        self._context_tokens = settings.llm.ctx_tokens or profile.context_tokens
        self.llm = settings.llm
        self.endpoint = ChatEndpoint(str(settings.llm.url), settings.llm.key)
        self.backoff = Backoff()
        self.served: ServedModel | None = None
        self.dialect = Dialect(())
        self.answered_at_s = -math.inf
        self._trouble = ""
        with closing(RemoteChat(self)) as chat:
            try:
                chat.run(chat.discovered(), lambda: False)
            except Unreachable as error:
                if not patient:
                    raise
                self._trouble = str(error)

    @property
    def traits(self) -> BrainTraits:
        served = self.served or ServedModel("", ServerKind())
        is_nimble = served.kind.is_nimble and not self.llm.effects
        return BrainTraits(
            name=f"{served.name} at {self.endpoint.shown}" if self.served else self._trouble,
            context_tokens=min(self._context_tokens, served.context_tokens or self._context_tokens),
            hears=served.hears,
            sees=served.sees,
            prefills=is_nimble,
            cancels_cheaply=is_nimble,
            calls_tools=self.dialect.takes_tools,
            has_effects=self.llm.effects,
            continues=is_nimble and served.continues,
        )

    def chat(self) -> Chat:
        return guarded(RemoteChat(self), self.traits)

    def close(self) -> None:
        """Each chat holds its own connection."""


class Backoff:
    """Each failure in a row doubles the pause before the next request."""

    def __init__(self) -> None:
        self._pause_s = 0.0
        self._failed_at_s = 0.0

    def failed(self) -> None:
        self._pause_s = min(2 * self._pause_s or _FIRST_BACKOFF_S, _LONGEST_BACKOFF_S)
        self._failed_at_s = time.monotonic()

    def worked(self) -> None:
        self._pause_s = 0.0

    def remaining_s(self, longest_s: float = _LONGEST_BACKOFF_S) -> float:
        return max(0.0, self._failed_at_s + min(self._pause_s, longest_s) - time.monotonic())


@dataclass(frozen=True)
class _Completion:
    """One attempt at a reply."""

    conversation: WireConversation
    stream: CompletionStream
    give: Callable[[Piece], None]
    options: Json


class RemoteChat:
    def __init__(self, brain: RemoteBrain) -> None:
        self._brain = brain
        self._endpoint = brain.endpoint
        self._loop = asyncio.new_event_loop()
        self._client = brain.endpoint.client()

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        if not self._brain.traits.prefills or self._brain.backoff.remaining_s():
            return
        with suppress(BackchatError):  # if the trouble lasts, the reply will report it
            self._complete(self._prefill, with_open_turn(messages), lambda _: None, cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        """An empty piece of text is a sign of progress: the model is loading, or a call is being written."""
        if wait_s := self._brain.backoff.remaining_s(_LONGEST_REPLY_BACKOFF_S):
            self.run(asyncio.sleep(wait_s), cancelled)
        return self._complete(self._reply_once_loaded, messages, on_text, cancelled)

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

    async def discovered(self) -> ServedModel:
        if not self._brain.served:
            served = await discover(self._client, self._endpoint, self._brain.llm.name)
            self._brain.dialect = Dialect(served.kind.less_thinking, served.opens_thought)
            self._brain.served = served
        return self._brain.served

    def _complete(
        self,
        work: Callable[[_Completion], Coroutine[Any, Any, None]],
        messages: Sequence[Message],
        on_text: Callable[[Piece], None],
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        repeated = stem_of(messages)
        options = AFTER_STEM_OPTIONS if repeated else {}

        def give(piece: Piece) -> None:
            nonlocal repeated
            if (
                repeated and piece and isinstance(piece, str)
            ):  # some releases of llama-server send the stem back
                piece, repeated = piece.removeprefix(repeated), ""
            if not cancelled():
                on_text(piece)

        def attempt(fitting: Sequence[Message]) -> ReplyStats:
            stream = CompletionStream()
            try:
                self.run(work(_Completion(WireConversation(fitting), stream, give, options)), cancelled)
            except ContextFull as error:
                if stream.has_answered:  # another attempt would repeat what has been spoken
                    raise BackchatError(str(error)) from None
                raise
            except BackchatError:
                self._brain.backoff.failed()
                raise
            if stream.finished:
                self._brain.backoff.worked()
            return stream.stats()

        return with_room(messages, attempt, cancelled)

    async def _prefill(self, completion: _Completion) -> None:
        await self._request(completion, reply_tokens=None)

    async def _reply_once_loaded(self, completion: _Completion) -> None:
        give_up_at_s = time.monotonic() + LONGEST_LOAD_S
        while True:
            try:
                return await self._reply(completion)
            except ModelLoading:
                if time.monotonic() > give_up_at_s:
                    raise
            completion.give("")
            await asyncio.sleep(_LOADING_REPORT_S)

    async def _reply(self, completion: _Completion) -> None:
        await self.discovered()
        dialect, stream = self._brain.dialect, completion.stream
        if dialect.starts_in_thought:
            stream.expect_thought()
        reporting = asyncio.ensure_future(self._report_loading(completion.give))
        try:
            await self._request(completion, self._brain.llm.predict_tokens)
        finally:
            reporting.cancel()
        if text := stream.held_answer():
            completion.give(text)
        # Some servers hide their template, and some remove the thought themselves. So each reply also updates
        # whether the next one is expected to start inside a thought.
        if stream.has_answered:
            dialect.starts_in_thought = stream.opening.was_seen
        if stream.has_thought:
            dialect.thinks = True
            if not stream.has_answered:
                raise BackchatError(
                    f"{self._endpoint.shown} spent its whole reply thinking; use a model that can skip that"
                )
        try:
            calls = stream.calls()
        except MISSHAPEN:
            raise BackchatError(
                f"{self._endpoint.shown} sent a tool call that is not whole; --llm-predict may be too small"
            ) from None
        for call in calls:
            completion.give(replace(call, name=completion.conversation.tool_name(call.name)))

    async def _report_loading(self, give: Callable[[Piece], None]) -> None:
        """Send signs of progress while a server loads its model in silence.

        The request's time-out ends this.
        """
        served = await self.discovered()
        while served.kind.loads_on_demand:
            await asyncio.sleep(_LOADING_REPORT_S)
            if time.monotonic() - self._brain.answered_at_s < _STAYS_LOADED_S:
                return
            give("")

    async def _request(self, completion: _Completion, reply_tokens: int | None) -> None:
        """Send the request, and send it again after each refusal that the dialect can learn from."""
        served = await self.discovered()
        dialect, conversation = self._brain.dialect, completion.conversation
        while True:
            body = {"model": served.name, "messages": conversation.messages, "stream": True}
            body |= dialect.fields(reply_tokens) | completion.options
            if conversation.tools and dialect.takes_tools:
                body["tools"] = conversation.tools
            if self._brain.llm.temp is not None:
                body["temperature"] = self._brain.llm.temp
            async with aclosing(await self._post(body)) as response:
                if response.is_success:
                    return await self._read(response, completion)
                await response.aread()
            if not dialect.learn(body, response):
                self._endpoint.check(response)

    async def _post(self, body: Json) -> httpx.Response:
        request = self._client.build_request("POST", self._endpoint.completions_url, json=body)
        try:
            return await self._client.send(request, stream=True)
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx.WriteError):
            # The server may have received the request, and would then act twice.
            if not self._brain.traits.cancels_cheaply:
                raise
            # llama-server sometimes closes a kept connection just as it is used again.
            return await self._client.send(request, stream=True)

    async def _read(self, response: httpx.Response, completion: _Completion) -> None:
        response.headers["Content-Type"] = "text/event-stream"  # home-made servers often call it plain text
        async with aclosing(EventSource(response).aiter_sse()) as events:
            async for event in events:
                self._brain.answered_at_s = time.monotonic()
                self._take(event.data.strip(), completion)
        if not completion.stream.finished:
            raise BackchatError(f"{self._endpoint.shown} stopped before the end of its reply")

    def _take(self, data: str, completion: _Completion) -> None:
        if not data:
            return
        if data == "[DONE]":
            completion.stream.finished = True
            return
        try:
            chunk = json.loads(data)
            if chunk.get("error"):
                raise self._endpoint.failure("failed", data)
            text = completion.stream.read(chunk)
        except MISSHAPEN:
            raise self._endpoint.failure("sent something that is not a chat completion", data) from None
        if text is not None:
            completion.give(text)
