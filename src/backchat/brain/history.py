"""What a conversation remembers, and so what its brain is sent.

Everything that would spoil the brain's cached prefix waits for `tidy`, which runs while nobody is talking.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeVar

from backchat.brain.brain import BrainTraits, Message, Outcome, Part, ToolCall, ToolResult, ToolSchema
from backchat.brain.budget import MESSAGE_TOKENS, clipped, estimate_tokens, reply_room_tokens
from backchat.brain.prompt import clock_text, preamble, prompt_named
from backchat.errors import BackchatError
from backchat.language.en.doubts import without_doubt
from backchat.language.en.sources import without_source
from backchat.language.en.stems import answer_stem
from backchat.settings import Settings

T = TypeVar("T")

_TIDY_ABOVE = 0.7  # of the room; the rest is for the next turn, so that a turn seldom pays for a trim
_TIDY_DOWN_TO = 0.35
_OPENING_TOKENS = 40  # the clock and the note
_LEAST_ROOM_TOKENS = 64
_CLOCK_TOLERANCE = timedelta(minutes=3)  # a turn keeps the time it began at, unless it is this old


@dataclass(frozen=True)
class _Entry:
    """One exchange."""

    said: tuple[Part, ...]  # none for an announcement
    steps: tuple[Message, ...] = ()  # calls and their results
    reply: str = ""
    truncated: bool = False
    clock: str = ""  # empty if the model had been told that minute already
    note: str = ""
    exchanges: int = 1  # more once cut ones have been joined to it

    @cached_property
    def tokens(self) -> int:
        return _tokens(self.messages(with_steps=True))

    def messages(self, with_steps: bool) -> list[Message]:
        """Without its steps, what was done is told as the reply, unless the reply has said it all."""
        messages = [_user_message(self.clock, self.note, self.said)] if self.said else []
        reply = without_doubt(without_source(self.reply))
        if with_steps:
            messages += _answered(self.steps)
        elif self.steps and (self.truncated or not reply):
            reply = " ".join(result.content for result in _parts_of(self.steps, ToolResult))
        return [*messages, Message("assistant", (reply,))] if reply else messages


class History:
    """Has no clock and no thread. Use it from one thread at a time."""

    def __init__(
        self,
        settings: Settings,
        traits: BrainTraits,
        prompt: str | None = None,
        tools: Sequence[ToolSchema] = (),
    ) -> None:
        """`prompt` takes the place of the settings'. `tools` are on offer to the brain."""
        prompt = prompt_named(settings.sys.prompt) if prompt is None else prompt
        self._preamble = preamble(
            prompt, traits, lang=settings.lang, persona=settings.sys.persona, tools=tools
        )
        would_copy_notes = prompt == "echo" or traits.small
        self._tells_time = not would_copy_notes
        self._note = "" if would_copy_notes else settings.brg.note.strip()
        self.offers_tools = bool(tools)
        self._is_small = traits.small
        # A reply that has been begun can call no tool, and another prompt may want its replies in any form.
        self._takes_stems = traits.continues and prompt == "voice" and settings.lang == "en" and not tools
        self._forget_after = timedelta(minutes=settings.llm.forget_min)
        reserved = reply_room_tokens(traits.context_tokens, settings.llm.predict_tokens)
        if not would_copy_notes:
            reserved += _OPENING_TOKENS
        self._room_tokens = traits.context_tokens - reserved - _tokens(self._preamble)
        if self._room_tokens < _LEAST_ROOM_TOKENS:
            what = "the system prompt and the tools leave" if tools else "the system prompt leaves"
            raise BackchatError(f"{what} no room in {traits.context_tokens} tokens; raise --llm-ctx")
        self._entries: list[_Entry] = []
        self._tidied_at: datetime | None = None
        self._idle_since: datetime | None = None

    @property
    def exchange_count(self) -> int:
        return sum(entry.exchanges for entry in self._entries)

    def messages(
        self, user_parts: Sequence[Part], now: datetime, steps: Sequence[Message] = ()
    ) -> list[Message]:
        """What to send for the turn in progress, or with no parts, what to prefill ahead of it.

        `steps` are the calls that this turn has led to so far, and their results.
        """
        room_tokens = max(_LEAST_ROOM_TOKENS, self._room_tokens - _tokens(steps))
        said = clipped(user_parts, room_tokens)
        room_tokens -= estimate_tokens(said)
        kept = self._entries
        while sum(entry.tokens for entry in kept) > max(0, room_tokens):
            kept = kept[(len(kept) + 1) // 2 :]  # by halves, so that a growing turn stays prefilled
        messages = [message for entry in kept for message in entry.messages(self.offers_tools)]
        is_fresh = self._tidied_at and abs(now - self._tidied_at) < _CLOCK_TOLERANCE
        clock = self._clock(self._tidied_at if is_fresh else now, kept)
        messages += [_user_message(clock, self._next_note(), said), *_answered(steps)]
        return [*self._preamble, *_alternating(messages)]

    def stem_for(self, user_parts: Sequence[Part]) -> str:
        """The words with which the reply to this turn can be begun, before the brain has read it."""
        match user_parts:
            case [str(question)] if self._takes_stems:
                return answer_stem(question)
        return ""

    def record(
        self, user_parts: Sequence[Part], reply: str, truncated: bool, steps: Sequence[Message] = ()
    ) -> None:
        """Add an exchange. `reply` is what was heard of it."""
        self._idle_since = None
        said, reply = clipped(user_parts, self._room_tokens), reply.strip()
        if said and truncated and not reply and not self._is_small:  # a small model would copy the dots
            reply = "..."  # cut inside its first clause, and what comes next may refer to the question
        if not steps and not reply:
            return
        clock = self._clock(self._tidied_at, self._entries) if said else ""
        self._entries.append(_Entry(said, tuple(steps), reply, truncated, clock, self._next_note()))

    def settle(self, result: ToolResult) -> None:
        """A result has come for a call that was recorded without one."""
        for index, entry in enumerate(self._entries):
            if result.call in _parts_of(entry.steps, ToolCall):
                steps = tuple(_with_result(step, result) for step in entry.steps)
                self._entries[index] = replace(entry, steps=steps)

    def replace(self, messages: Iterable[Message], last_was_cut: bool = False) -> None:
        """Remember these, and nothing else. The system message is not among them."""
        entries: list[_Entry] = []
        for message in _alternating(message for message in messages if message.role != "system"):
            if message.role == "user":
                entries.append(_Entry(message.parts))
            elif all(isinstance(part, str) for part in message.parts):
                entries[-1] = replace(entries[-1], reply="".join(map(str, message.parts)))
            else:
                entries[-1] = replace(entries[-1], steps=(*entries[-1].steps, message))
        if entries and last_was_cut:
            entries[-1] = replace(entries[-1], truncated=True)
        self._entries = entries
        self._idle_since = None

    def carry_on_from(self, other: "History") -> None:
        self._entries = list(other._entries)

    def take_unanswered(self) -> tuple[tuple[Part, ...], tuple[Message, ...]]:
        """Remove the last exchange if it has no reply yet, and give its request and its steps."""
        if not self._entries or self._entries[-1].reply:
            return (), ()
        entry = self._entries.pop()
        return entry.said, entry.steps

    def tidy(self, now: datetime) -> bool:
        """Call after each turn, and every few seconds while idle. True if the prefix changed."""
        before = self.messages((), self._tidied_at or now)
        self._tidied_at = now
        self._idle_since = self._idle_since or now
        if self._forget_after and now - self._idle_since >= self._forget_after:
            self._entries = []
        self._prune_truncated()
        if sum(entry.tokens for entry in self._entries) > self._room_tokens * _TIDY_ABOVE:
            self._trim()
        return self.messages((), now) != before

    def _prune_truncated(self) -> None:
        """A run of cut replies teaches a model to cut its own. What the user said joins their next turn."""
        cut = [index for index, entry in enumerate(self._entries) if entry.truncated]
        for index in reversed(cut[:-1]):
            first, second = self._entries[index : index + 2]
            if first.steps:  # what was done is never erased
                continue
            said = (*first.said, "\n", *second.said) if first.said else second.said
            clock = second.clock or first.clock
            joined = replace(second, clock=clock, note=first.note, said=said)
            self._entries[index : index + 2] = [replace(joined, exchanges=first.exchanges + second.exchanges)]

    def _trim(self) -> None:
        entries = self._entries
        while len(entries) > 1 and sum(entry.tokens for entry in entries) > self._room_tokens * _TIDY_DOWN_TO:
            del entries[0]
        last = entries[-1]
        if last.tokens > self._room_tokens * _TIDY_ABOVE:  # too large by itself, but a follow-up needs it
            share = int(self._room_tokens * _TIDY_DOWN_TO / 2)
            reply = "".join(str(part) for part in clipped([last.reply], share))
            entries[-1] = replace(last, said=clipped(last.said, share), reply=reply)

    def _clock(self, now: datetime | None, earlier: Sequence[_Entry]) -> str:
        if not (now and self._tells_time):
            return ""
        clock = f"({clock_text(now)})"
        return "" if any(entry.clock == clock for entry in earlier) else clock

    def _next_note(self) -> str:
        return self._note if self._entries and self._entries[-1].truncated else ""


def _user_message(clock: str, note: str, said: Sequence[Part]) -> Message:
    """The clock comes first, so that it is prefilled before the user has said a word."""
    opening = (f"{clock}\n" if clock else "") + (f"{note} " if note else "")
    return Message("user", (opening, *said) if opening else tuple(said))


def _alternating(messages: Iterable[Message]) -> list[Message]:
    """Chat templates want the user to go first, and the two sides to take turns."""
    result: list[Message] = []
    for message in messages:
        if not result and message.role != "user":
            result.append(Message("user", ("",)))
        if result and result[-1].role == message.role != "tool":
            result[-1] = Message(message.role, (*result[-1].parts, "\n", *message.parts))
        else:
            result.append(message)
    return result


def _answered(steps: Sequence[Message]) -> list[Message]:
    """With each call's result right after it, since servers refuse anything else."""
    results = {result.call.id: result for result in _parts_of(steps, ToolResult)}
    messages = []
    for step in steps:
        if step.role == "tool":
            continue
        messages.append(step)
        for call in _parts_of([step], ToolCall):
            result = results.get(call.id) or ToolResult(call, Outcome.UNKNOWN, "No result has come.")
            messages.append(Message("tool", (result,)))
    return messages


def _with_result(step: Message, result: ToolResult) -> Message:
    is_its = any(earlier.call == result.call for earlier in _parts_of([step], ToolResult))
    return Message("tool", (result,)) if is_its else step


def _parts_of(messages: Iterable[Message], kind: type[T]) -> list[T]:
    return [part for message in messages for part in message.parts if isinstance(part, kind)]


def _tokens(messages: Sequence[Message]) -> int:
    return sum(estimate_tokens(message.parts) + MESSAGE_TOKENS for message in messages)
