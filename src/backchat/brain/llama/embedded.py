"""The brain that runs in this process.

Left to itself, the server templates and tokenises the whole conversation for every request. So a chat has
that done once for each state of the history, and after it only the open turn costs anything.
"""

import secrets
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from backchat.brain.brain import BrainTraits, Message, Picture, ReplyStats, Speech, with_open_turn
from backchat.brain.budget import ContextFull, reply_room_tokens, with_room
from backchat.brain.llama.server import LlamaServer
from backchat.brain.llama.slot import Slot
from backchat.brain.llama.warm import warm
from backchat.brain.parts import CONTROL_OPENING, as_base64, safe_parts
from backchat.brain.prompt import preamble
from backchat.brain.sampling import sampling
from backchat.brain.small import Brevity, shunned
from backchat.errors import BackchatError
from backchat.models.profiles import BrainFiles, Profile
from backchat.settings import Settings

_LEAVING_S = 5  # for a conversation that has just ended to give up its slot
_TURN_MARK = f"TURN{secrets.token_hex(8)}"
# Control tokens are left out of the stream unless named, and the voice must see these to skip what they hold.
_SHOWN_TOKENS = ["<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", '<|"|>', "<think>", "</think>"]


class EmbeddedBrain:
    def __init__(
        self, settings: Settings, profile: Profile, files: BrainFiles, warm_folder: Path | None
    ) -> None:
        """`warm_folder` is where the prefilled system prompt may be kept between runs."""
        context_tokens = settings.llm.ctx_tokens or profile.context_tokens
        self.server = server = LlamaServer(settings, files, context_tokens)
        props = server.call("/props")
        device = server.gpu or f"CPU, {server.threads} thread{'s' * (server.threads > 1)}"
        self.traits = BrainTraits(
            name=f"{files.model.stem} on {device}" + (", with MTP" if files.head else ""),
            context_tokens=min(context_tokens, props["default_generation_settings"]["n_ctx"]),
            hears=props["modalities"]["audio"],
            sees=props["modalities"]["vision"],
            prefills=True,
            cancels_cheaply=True,
            small=profile.small,
        )
        self.is_coached = profile.small and settings.sys.prompt == "voice"
        self.preamble = tuple(preamble(settings, self.traits))
        self.media_marker: str = props["media_marker"]
        self.reply_options = sampling(settings, profile) | {"preserved_tokens": _SHOWN_TOKENS}
        room_tokens = reply_room_tokens(self.traits.context_tokens, settings.llm.predict_tokens)
        self.longest_prompt_tokens = self.traits.context_tokens - room_tokens // 2
        self._free_slots = [Slot(server, index) for index in reversed(range(settings.web.sessions))]
        self._freed = threading.Condition()
        if warm_folder and not files.projector:  # the server saves no cache that could hold media
            tokens = EmbeddedChat(self, self._free_slots[0]).preamble_tokens()
            if 0 < len(tokens) <= self.longest_prompt_tokens:
                warm(server, self._free_slots, tokens, files.model, warm_folder)

    def chat(self) -> "EmbeddedChat":
        with self._freed:
            if not self._freed.wait_for(lambda: self._free_slots, _LEAVING_S):
                raise BackchatError("every conversation is in use; --web-sessions allows more")
            return EmbeddedChat(self, self._free_slots.pop())

    def release(self, slot: Slot) -> None:
        with self._freed:
            self._free_slots.append(slot)
            self._freed.notify()

    def close(self) -> None:
        self.server.close()


@dataclass(frozen=True)
class _Frame:
    """The templated conversation around the text of the user's turn."""

    earlier: tuple[Message, ...]
    settled: str  # up to the last control token before the turn; no token can span that place
    opening: str
    closing: str
    media: list[str]
    settled_tokens: list[int]  # as far as the first sound or picture


class EmbeddedChat:
    def __init__(self, brain: EmbeddedBrain, slot: Slot) -> None:
        self._brain, self._server, self._slot = brain, brain.server, slot
        self._frame: _Frame | None = None
        self._closed = False
        self._first_token = lru_cache(64)(lambda text: brain.server.tokenise(text)[0])

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        self._run(with_open_turn(messages), None, cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[str], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        if not self._brain.is_coached:
            return self._run(messages, on_text, cancelled)
        brevity = Brevity(on_text)
        return self._run(messages, brevity.take, lambda: brevity.is_over or cancelled())

    def close(self) -> None:
        """Cuts the slot's cache back to the preamble, which the next conversation will want."""
        if self._closed:
            return
        with suppress(BackchatError):
            self._slot.keep_only(self.preamble_tokens())
        self._closed = True
        self._brain.release(self._slot)

    def preamble_tokens(self) -> list[int]:
        return self._framed(self._brain.preamble).settled_tokens

    def _run(
        self,
        messages: Sequence[Message],
        on_text: Callable[[str], None] | None,
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        if self._closed:
            raise BackchatError("this conversation has been closed")
        return with_room(messages, lambda fitting: self._attempt(fitting, on_text, cancelled), cancelled)

    def _attempt(
        self,
        messages: Sequence[Message],
        on_text: Callable[[str], None] | None,
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        frame = self._framed(tuple(messages[:-1]))
        said, media = self._flattened(messages[-1])
        turn = frame.opening + said.strip() + (frame.closing if on_text else "")
        options = self._brain.reply_options
        if self._brain.is_coached:  # in prefills too, which leaves the look-ups done for the reply
            options = options | {
                "logit_bias": [[self._first_token(text), False] for text in shunned(messages)]
            }
        if media := frame.media + media:
            prompt = {"prompt_string": frame.settled + turn, "multimodal_data": media}
            return self._slot.complete(frame.settled_tokens, options, on_text, cancelled, prompt)

        tokens = frame.settled_tokens + self._server.tokenise(turn, first=not frame.settled)
        if len(tokens) > self._brain.longest_prompt_tokens:
            raise ContextFull
        computed = self._slot.feed(tokens, cancelled, leave_last_step=bool(on_text))
        if not on_text or cancelled():
            return ReplyStats()
        stats = self._slot.complete(tokens, options, on_text, cancelled)
        cached = max(0, stats.cached_tokens - computed)
        return replace(stats, cached_tokens=cached, prompt_tokens=stats.prompt_tokens + computed)

    def _framed(self, earlier: tuple[Message, ...]) -> _Frame:
        if self._frame and self._frame.earlier == earlier:
            return self._frame
        conversation, media = [], []
        for message in (*earlier, Message("user", (_TURN_MARK,))):
            text, files = self._flattened(message)
            conversation.append({"role": message.role, "content": text.strip()})
            media += files
        templated = self._server.call("/apply-template", {"messages": conversation})["prompt"]
        head, _, closing = templated.partition(_TURN_MARK)
        cut = max((match.start() for match in CONTROL_OPENING.finditer(head)), default=0)
        before_media = head[:cut].partition(self._brain.media_marker)[0]
        tokens = self._server.tokenise(before_media, first=True) if cut else []
        self._frame = _Frame(earlier, head[:cut], head[cut:], closing, media, tokens)
        return self._frame

    def _flattened(self, message: Message) -> tuple[str, list[str]]:
        """Its text, with a marker in the place of each sound or picture, and those as files."""
        text, media = "", []
        for part in safe_parts(message.parts):
            if isinstance(part, Speech) and not self._brain.traits.hears:
                raise BackchatError("this model cannot hear; use a Gemma profile or --llm-mmproj")
            if isinstance(part, Picture) and not self._brain.traits.sees:
                raise BackchatError("this model cannot see; use a Gemma profile or --llm-mmproj")
            if isinstance(part, str):
                text += part
            else:
                text += self._brain.media_marker
                media.append(as_base64(part))
        return text, media
