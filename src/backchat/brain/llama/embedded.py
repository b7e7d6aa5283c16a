"""The brain that runs in this process."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from backchat.brain.brain import (
    BrainTraits,
    Chat,
    Message,
    Piece,
    ReplyStats,
    ToolCall,
    ToolSchema,
    stem_of,
    with_open_turn,
)
from backchat.brain.budget import ContextFull, estimate_tokens, reply_room_tokens, with_room
from backchat.brain.llama.call_opening import LOOK_OPTIONS, NO_CALL_OPTIONS, CallOpening, bare_call_options
from backchat.brain.llama.frame import Framer, Prompt, chat_body, trimmed_conversation
from backchat.brain.llama.server import Json, LlamaServer
from backchat.brain.llama.slot import Slot
from backchat.brain.llama.warm import warm
from backchat.brain.openai.stream import CompletionStream
from backchat.brain.prompt import configured_preamble, shipped_text
from backchat.brain.repeats import guarded
from backchat.brain.sampling import AFTER_STEM_OPTIONS, sampling
from backchat.errors import BackchatError
from backchat.models.profiles import BrainFiles, Profile
from backchat.models.store import Store
from backchat.settings import Settings
from backchat.wire.http import MISSHAPEN

_TOOL_EXAMPLE_TOKENS = 256  # what the prompt grows by when it has to explain tools
_LEAVING_S = 5  # for a conversation that has just ended to give up its slot
# Control tokens are left out of the stream unless named, and the voice must see these to skip what they hold.
_SHOWN_TOKENS = ["<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", '<|"|>', "<think>", "</think>"]


class EmbeddedBrain:
    def __init__(
        self,
        settings: Settings,
        profile: Profile,
        files: BrainFiles,
        store: Store,
        tools: Sequence[ToolSchema] = (),
    ) -> None:
        """`tools` are those that conversations will usually offer. The context grows to hold them."""
        tool_tokens = estimate_tokens(tools) + _TOOL_EXAMPLE_TOKENS if tools and profile.calls_tools else 0
        context_tokens = settings.llm.ctx_tokens or profile.context_tokens + tool_tokens
        template = shipped_text(profile.template) if profile.template else ""
        self.server = server = LlamaServer(settings, files, context_tokens, template)
        props = server.call("/props")
        device = server.gpu or f"CPU, {server.threads} thread{'s' if server.threads > 1 else ''}"
        self.traits = BrainTraits(
            name=f"{files.model.stem} on {device}" + (", with MTP" if files.head else ""),
            context_tokens=min(context_tokens, props["default_generation_settings"]["n_ctx"]),
            hears=props["modalities"]["audio"],
            sees=props["modalities"]["vision"],
            prefills=True,
            cancels_cheaply=True,
            calls_tools=profile.calls_tools and props["chat_template_caps"]["supports_tool_calls"],
            small=profile.small,
            continues=True,
            places=settings.web.sessions,
        )
        self.preamble = tuple(configured_preamble(settings, self.traits, tools))
        self.invents_tools = profile.erratic
        self._media_marker: str = props["media_marker"]
        greedy = profile.erratic or settings.sys.prompt == "echo"
        self.reply_options = sampling(settings.llm.predict_tokens, settings.llm.temp, greedy=greedy)
        room_tokens = reply_room_tokens(self.traits.context_tokens, settings.llm.predict_tokens)
        self.longest_prompt_tokens = self.traits.context_tokens - room_tokens // 2
        self._free_slots = [Slot(server, index) for index in reversed(range(settings.web.sessions))]
        self._freed = threading.Condition()
        if profile.brain and not files.projector:  # the server saves no cache that could hold media
            tokens = self._framer().tokens_before_turn(self.preamble)
            if 0 < len(tokens) <= self.longest_prompt_tokens:
                warm(
                    server, self._free_slots, tokens, files.model, store.folder / "prefilled" / profile.brain
                )

    def chat(self) -> Chat:
        with self._freed:
            if not self._freed.wait_for(lambda: self._free_slots, _LEAVING_S):
                raise BackchatError("every conversation is in use; --web-sessions allows more")
            chat = EmbeddedChat(self, self._free_slots.pop(), self._framer())
        return guarded(chat, self.traits)

    def release(self, slot: Slot) -> None:
        with self._freed:
            self._free_slots.append(slot)
            self._freed.notify()

    def close(self) -> None:
        self.server.close()

    def _framer(self) -> Framer:
        return Framer(self.server, self.traits, self._media_marker)


class EmbeddedChat:
    def __init__(self, brain: EmbeddedBrain, slot: Slot, framer: Framer) -> None:
        self._brain = brain
        self._slot = slot
        self._framer = framer
        self._closed = False

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        self._check_open()
        with_room(with_open_turn(messages), lambda fitting: self._prefill(fitting, cancelled), cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        self._check_open()
        return with_room(messages, lambda fitting: self._reply(fitting, on_text, cancelled), cancelled)

    def close(self) -> None:
        """Cuts the slot's cache back to the preamble, which the next conversation will want."""
        if self._closed:
            return
        with suppress(BackchatError):
            self._slot.keep_only(self._framer.tokens_before_turn(self._brain.preamble))
        self._closed = True
        self._brain.release(self._slot)

    def _check_open(self) -> None:
        if self._closed:
            raise BackchatError("this conversation has been closed")

    def _prompt(self, messages: Sequence[Message], *, closed: bool) -> Prompt:
        prompt = self._framer.prompt(messages, closed=closed)
        if len(prompt.tokens) > self._brain.longest_prompt_tokens:
            raise ContextFull
        return prompt

    def _prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> ReplyStats:
        prompt = self._prompt(messages, closed=False)
        if prompt.with_media:
            self._slot.fill(prompt.tokens, cancelled, prompt.with_media)
        else:
            self._slot.feed(prompt.tokens, cancelled)
        return ReplyStats()

    def _reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        prompt = self._prompt(messages, closed=True)
        fed_tokens = 0
        if not prompt.with_media:  # an empty text is a sign of progress
            fed_tokens = self._slot.feed(
                prompt.tokens, cancelled, leave_last_step=True, on_progress=lambda: on_text("")
            )
        if cancelled():
            return ReplyStats()
        if stem_of(messages):
            stats = self._reply_in_words(prompt, AFTER_STEM_OPTIONS, on_text, cancelled)
        elif not any(isinstance(part, ToolSchema) for part in messages[0].parts):
            stats = self._reply_in_words(prompt, {}, on_text, cancelled)
        elif self._brain.invents_tools:
            stats = self._reply_after_a_look(messages, prompt, on_text, cancelled)
        else:
            stats = self._reply_with_tools(messages, prompt, on_text, cancelled)
        cached_tokens = max(0, stats.cached_tokens - fed_tokens)
        return replace(stats, cached_tokens=cached_tokens, prompt_tokens=stats.prompt_tokens + fed_tokens)

    def _reply_in_words(
        self, prompt: Prompt, options: Json, on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        options = self._brain.reply_options | {"preserved_tokens": _SHOWN_TOKENS} | options
        return self._slot.complete(prompt.tokens, options, on_text, cancelled, prompt.with_media)

    def _reply_after_a_look(
        self,
        messages: Sequence[Message],
        prompt: Prompt,
        on_text: Callable[[Piece], None],
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        """Let the model write freely at first, to see whether the tool that it wants is one that it has."""
        opening = CallOpening(on_text)
        stats = self._reply_in_words(
            prompt, LOOK_OPTIONS, opening.take, lambda: opening.has_ended or cancelled()
        )
        if cancelled() or not opening.is_call:
            return stats
        conversation = trimmed_conversation(messages)
        offered = {tool["function"]["name"]: tool["function"] for tool in conversation.tools}
        if opening.name not in offered:
            return self._reply_in_words(prompt, NO_CALL_OPTIONS, on_text, cancelled)
        if opening.has_tag:
            return self._reply_with_tools(messages, prompt, on_text, cancelled)
        # The server would take a call with no tag for words, so it is held to its schema and read here.
        written: list[Piece] = []
        stats = self._reply_in_words(
            prompt, bare_call_options(offered[opening.name]), written.append, cancelled
        )
        if not cancelled():
            with _whole_call():
                call = json.loads("".join(map(str, written)))
            on_text(ToolCall(conversation.tool_name(call["name"]), call["arguments"]))
        return stats

    def _reply_with_tools(
        self,
        messages: Sequence[Message],
        prompt: Prompt,
        on_text: Callable[[Piece], None],
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        """The chat endpoint knows each model's form of call, and holds a call to its tool's schema."""
        conversation = trimmed_conversation(messages)
        stream = CompletionStream()
        if self._framer.opens_thought:  # this endpoint writes its own prompt, in which it stays open
            stream.expect_thought()
        body = chat_body(conversation) | self._brain.reply_options
        stats = self._slot.complete_chat(prompt.tokens, body, stream.read, on_text, cancelled)
        if cancelled():
            return stats
        if text := stream.held_answer():
            on_text(text)
        with _whole_call():
            calls = stream.calls()
        for call in calls:
            on_text(replace(call, name=conversation.tool_name(call.name)))
        return stats


@contextmanager
def _whole_call() -> Iterator[None]:
    try:
        yield
    except MISSHAPEN:
        raise BackchatError("the model's tool call is not whole; --llm-predict may be too small") from None
