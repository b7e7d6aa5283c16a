"""What a conversation remembers, and so what its brain is sent.

Everything that would spoil the brain's cached prefix waits for `tidy`, which runs while nobody is talking.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property

from backchat.brain.brain import BrainTraits, Message, Part
from backchat.brain.budget import MESSAGE_TOKENS, clipped, estimate_tokens, reply_room_tokens
from backchat.brain.prompt import clock_text, preamble
from backchat.brain.small import asks_the_time, is_refusal
from backchat.errors import BackchatError
from backchat.settings import Settings

_TIDY_ABOVE = 0.7  # of the room; the rest is for the next turn, so that a turn seldom pays for a trim
_TIDY_DOWN_TO = 0.35
_OPENING_TOKENS = 40  # the clock and the note
_LEAST_ROOM_TOKENS = 64
_CLOCK_TOLERANCE = timedelta(minutes=3)  # a turn keeps the time it began at, unless it is this old


@dataclass(frozen=True)
class _Exchange:
    clock: str  # empty if the model had been told that minute already
    note: str
    said: tuple[Part, ...]
    reply: str
    truncated: bool

    @cached_property
    def messages(self) -> tuple[Message, Message]:
        return _user_message(self.clock, self.note, self.said), Message("assistant", (self.reply,))

    @cached_property
    def tokens(self) -> int:
        return _tokens(self.messages)


class History:
    """Has no clock and no thread. Use it from one thread at a time."""

    def __init__(self, settings: Settings, traits: BrainTraits) -> None:
        self._preamble = preamble(settings, traits)
        is_echo = settings.sys.prompt == "echo"  # it would read both back
        self._tells_time = not is_echo
        self._note = "" if is_echo else settings.brg.note.strip()
        self._append_only, self._is_small = traits.append_only, traits.small
        self._forget_after = timedelta(minutes=settings.llm.forget_min)
        reserved = reply_room_tokens(traits.context_tokens, settings.llm.predict_tokens) + _OPENING_TOKENS
        self._room_tokens = traits.context_tokens - reserved - _tokens(self._preamble)
        if self._room_tokens < _LEAST_ROOM_TOKENS:
            raise BackchatError(
                f"the system prompt leaves no room in {traits.context_tokens} tokens; raise --llm-ctx"
            )
        self._exchanges: list[_Exchange] = []
        self._tidied_at: datetime | None = None
        self._idle_since: datetime | None = None

    def messages(self, user_parts: Sequence[Part], now: datetime) -> list[Message]:
        """What to send for the turn in progress, or with no parts, what to prefill ahead of it."""
        said = clipped(user_parts, self._room_tokens)
        room_tokens = self._room_tokens - estimate_tokens(said)
        kept = self._exchanges
        while sum(exchange.tokens for exchange in kept) > room_tokens:
            kept = kept[(len(kept) + 1) // 2 :]  # by halves, so that a growing turn stays prefilled
        messages = [*self._preamble, *(message for exchange in kept for message in exchange.messages)]
        if self._append_only and not said:
            return messages  # a clock sent now could not be put right later
        fresh = self._tidied_at and abs(now - self._tidied_at) < _CLOCK_TOLERANCE
        wanted = not self._is_small or asks_the_time(said)
        clock = self._clock(self._tidied_at if fresh else now, kept) if wanted else ""
        return [*messages, _user_message(clock, self._next_note(), said)]

    def record(self, user_parts: Sequence[Part], reply: str, truncated: bool) -> None:
        """Add an exchange. `reply` is what was heard of it."""
        self._idle_since = None
        if truncated and not reply.strip() and not self._is_small:  # a small model would copy the dots
            reply = "..."  # cut inside its first clause, and what comes next may refer to the question
        said = clipped(user_parts, self._room_tokens)
        if said and reply.strip() and not (self._is_small and is_refusal(reply)):
            clock = "" if self._is_small else self._clock(self._tidied_at, self._exchanges)
            self._exchanges.append(_Exchange(clock, self._next_note(), said, reply.strip(), truncated))

    def tidy(self, now: datetime) -> bool:
        """Call after each turn, and every few seconds while idle. True if the prefix changed."""
        before = self.messages((), self._tidied_at or now)
        self._tidied_at = now
        self._idle_since = self._idle_since or now
        if self._forget_after and now - self._idle_since >= self._forget_after:
            self._exchanges = []
        self._prune_truncated()
        if sum(exchange.tokens for exchange in self._exchanges) > self._room_tokens * _TIDY_ABOVE:
            self._trim()
        return self.messages((), now) != before

    def _prune_truncated(self) -> None:
        """A run of cut replies teaches a model to cut its own. What the user said joins their next turn."""
        cut = [index for index, exchange in enumerate(self._exchanges) if exchange.truncated]
        for index in reversed(cut[:-1]):
            first, second = self._exchanges[index : index + 2]
            said = (*first.said, "\n", *second.said)
            clock = second.clock or first.clock
            self._exchanges[index : index + 2] = [replace(second, clock=clock, note=first.note, said=said)]

    def _trim(self) -> None:
        exchanges = self._exchanges
        while len(exchanges) > 1 and sum(e.tokens for e in exchanges) > self._room_tokens * _TIDY_DOWN_TO:
            del exchanges[0]
        last = exchanges[-1]
        if last.tokens > self._room_tokens * _TIDY_ABOVE:  # too large by itself, but a follow-up needs it
            share = int(self._room_tokens * _TIDY_DOWN_TO / 2)
            reply = "".join(str(part) for part in clipped([last.reply], share))
            exchanges[-1] = replace(last, said=clipped(last.said, share), reply=reply)

    def _clock(self, now: datetime | None, earlier: Sequence[_Exchange]) -> str:
        if not (now and self._tells_time):
            return ""
        clock = f"({clock_text(now)})"
        return "" if any(exchange.clock == clock for exchange in earlier) else clock

    def _next_note(self) -> str:
        return self._note if self._exchanges and self._exchanges[-1].truncated else ""


def _user_message(clock: str, note: str, said: Sequence[Part]) -> Message:
    """The clock comes first, so that it is prefilled before the user has said a word."""
    opening = (f"{clock}\n" if clock else "") + (f"{note} " if note else "")
    return Message("user", (opening, *said) if opening else tuple(said))


def _tokens(messages: Sequence[Message]) -> int:
    return sum(estimate_tokens(message.parts) + MESSAGE_TOKENS for message in messages)
