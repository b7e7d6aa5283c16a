"""The brain that runs in this process.

Left to itself, the server templates and tokenises the whole conversation for every request, and a prefill
cannot be stopped inside a batch. So a chat keeps its history templated and tokenised, sends tokens, and
feeds them in steps short enough to stop between.
"""

import secrets
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from backchat.brain.brain import BrainTraits, Message, Picture, ReplyStats, Speech
from backchat.brain.budget import reply_room_tokens, shrunk
from backchat.brain.llama_server import ContextFull, Json, LlamaServer
from backchat.brain.parts import CONTROL_OPENING, as_base64, safe_parts
from backchat.brain.sampling import sampling, stats_from
from backchat.errors import BackchatError
from backchat.models.profiles import BrainFiles, Profile
from backchat.settings import Settings

_STEP_S = 0.03  # how long a cancelled prefill may hold the cores
_STEP_TOKENS = range(8, 513, 4)  # ggml's kernels take four tokens at a time; fewer than 8 waste the weights
_TURN_MARK = f"TURN{secrets.token_hex(8)}"
# Control tokens are left out of the stream unless named, and the voice must see these to skip what they hold.
_SHOWN_TOKENS = ["<|channel>", "<channel|>", "<|tool_call>", "<tool_call|>", '<|"|>', "<think>", "</think>"]


class EmbeddedBrain:
    def __init__(self, settings: Settings, profile: Profile, files: BrainFiles) -> None:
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
        self.media_marker: str = props["media_marker"]
        self.reply_options = sampling(settings, profile) | {"preserved_tokens": _SHOWN_TOKENS}
        room_tokens = reply_room_tokens(self.traits.context_tokens, settings.llm.predict_tokens)
        self.longest_prompt_tokens = self.traits.context_tokens - room_tokens // 2
        self._free_slots = [_Slot(index) for index in reversed(range(settings.web.sessions))]
        self._lock = threading.Lock()

    def chat(self) -> "EmbeddedChat":
        with self._lock:
            if not self._free_slots:
                raise BackchatError("every conversation is in use; --web-sessions allows more")
            return EmbeddedChat(self, self._free_slots.pop())

    def release(self, slot: "_Slot") -> None:
        with self._lock:
            self._free_slots.append(slot)

    def close(self) -> None:
        self.server.close()


class _Slot:
    def __init__(self, index: int) -> None:
        self.index = index
        self.tokens: list[int] = []  # known to be in its cache
        self.tokens_per_s = 0.0  # of prefill, lately


@dataclass(frozen=True)
class _Frame:
    """The templated conversation around the text of the user's turn."""

    earlier: tuple[Message, ...]
    settled: str  # up to the last control token before the turn; no token can span that place
    opening: str
    closing: str
    media: list[str]
    settled_tokens: list[int]  # empty if there is media, which the server takes only with a text prompt


class EmbeddedChat:
    def __init__(self, brain: EmbeddedBrain, slot: _Slot) -> None:
        self._brain, self._server, self._slot = brain, brain.server, slot
        self._frame: _Frame | None = None
        self._closed = False

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        if not messages or messages[-1].role != "user":
            messages = [*messages, Message("user", ())]
        self._run(messages, None, cancelled)

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[str], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        return self._run(messages, on_text, cancelled)

    def close(self) -> None:
        """Cuts the slot's cache back to the system prompt, which the next conversation will want."""
        if self._closed:
            return
        with suppress(BackchatError):
            earlier = self._frame.earlier if self._frame else ()
            system = tuple(message for message in earlier[:1] if message.role == "system")
            tokens = self._framed(system).settled_tokens or self._tokenised(" ", first=True)
            self._feed(tokens[: max(1, _shared(tokens, self._slot.tokens))])
        self._closed = True
        self._brain.release(self._slot)

    def _run(
        self,
        messages: Sequence[Message],
        on_text: Callable[[str], None] | None,
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        if self._closed:
            raise BackchatError("this conversation has been closed")
        while not cancelled():
            try:
                return self._attempt(messages, on_text, cancelled)
            except ContextFull:
                if not (smaller := shrunk(messages)):
                    raise BackchatError("the prompt does not fit in the context; raise --llm-ctx") from None
                messages = smaller
        return ReplyStats()

    def _attempt(
        self,
        messages: Sequence[Message],
        on_text: Callable[[str], None] | None,
        cancelled: Callable[[], bool],
    ) -> ReplyStats:
        frame = self._framed(tuple(messages[:-1]))
        said, media = self._flattened(messages[-1])
        turn = frame.opening + said.strip() + (frame.closing if on_text else "")
        if media := frame.media + media:
            self._slot.tokens = []
            prompt = {"prompt_string": frame.settled + turn, "multimodal_data": media}
            return stats_from(self._generate(prompt, on_text, cancelled))

        tokens = frame.settled_tokens + self._tokenised(turn, first=not frame.settled)
        if len(tokens) > self._brain.longest_prompt_tokens:
            raise ContextFull
        computed = 0
        while (held := _shared(tokens, self._slot.tokens)) < len(tokens) and not cancelled():
            step = self._step_tokens()
            if on_text and len(tokens) - held <= 2 * step:
                break  # the reply's own request takes the rest in one batch
            computed += self._feed(tokens[: held + step])
        if not on_text or cancelled():
            return ReplyStats()
        self._slot.tokens = tokens[:held]
        timings = self._generate(tokens, on_text, cancelled)
        if timings.get("predicted_n"):
            self._slot.tokens = tokens
        return stats_from(timings, prefilled_tokens=computed)

    def _step_tokens(self) -> int:
        affordable = self._slot.tokens_per_s * _STEP_S
        return max((size for size in _STEP_TOKENS if size <= affordable), default=_STEP_TOKENS[0])

    def _feed(self, tokens: list[int]) -> int:
        """Make `tokens` the slot's whole cache. Returns how many had to be computed."""
        slot, started = self._slot, time.perf_counter()
        slot.tokens = []  # unknown, if this fails
        computed = int(self._generate(tokens, None, lambda: False).get("prompt_n", 0))
        slot.tokens = tokens
        if computed >= _STEP_TOKENS[0]:
            slot.tokens_per_s = computed / (time.perf_counter() - started)
        return computed

    def _generate(
        self, prompt: Any, on_text: Callable[[str], None] | None, cancelled: Callable[[], bool]
    ) -> Json:
        timings: Json = {}

        def on_chunk(chunk: Json) -> bool:
            timings.update(chunk.get("timings", ()))
            if cancelled():
                return True
            if on_text and (text := chunk["choices"][0]["text"]):
                on_text(text)
            return cancelled()

        options = (
            self._brain.reply_options if on_text else {"max_tokens": 0, "samplers": ["top_k"], "top_k": 1}
        )
        request = {"prompt": prompt, "id_slot": self._slot.index, "timings_per_token": True}
        self._server.complete(options | request | {"return_progress": True}, on_chunk)
        return timings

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
        tokens = self._tokenised(head[:cut], first=True) if cut and not media else []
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

    def _tokenised(self, text: str, first: bool) -> list[int]:
        tokens: list[int] = self._server.call("/tokenize", {"content": text, "add_special": first})["tokens"]
        return tokens


def _shared(first: list[int], second: list[int]) -> int:
    """The length of their common start."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(first), len(second)))
