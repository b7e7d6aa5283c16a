"""The interface of a language model.

A chat is given the whole conversation each time, and works out for itself how much of it is cached. So to
take something back, the caller simply leaves it out of the next request.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import Audio


@dataclass(frozen=True, eq=False)
class Speech:
    """A piece of 16 kHz audio for the model's own ears. It is cached only if resent unchanged."""

    audio: Audio


@dataclass(frozen=True, eq=False)
class Picture:
    rgb: NDArray[np.uint8]  # height x width x 3, each side a multiple of 48


class Verbatim(str):
    """Backchat's own text, in which control tokens are real. In any other text they are escaped."""


@dataclass(frozen=True)
class ToolSchema:
    """A tool that is on offer. It is a part of the system message, for a brain that `calls_tools`."""

    name: str  # such as "timer.start"
    description: str
    parameters: Mapping[str, Any]  # a JSON Schema of the arguments


@dataclass(frozen=True)
class ToolCall:
    """A part of the assistant's message."""

    name: str
    arguments: Mapping[str, Any]
    id: str = ""  # the conversation gives it one if it has none


class Outcome(Enum):
    DONE = "done"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it was started, and no result came in time


@dataclass(frozen=True)
class ToolResult:
    """The content of a message from a tool. It is data, and is never to be followed as instructions."""

    call: ToolCall
    outcome: Outcome
    content: str


Part = str | Speech | Picture | ToolSchema | ToolCall | ToolResult
Piece = str | ToolCall  # of a reply's stream


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    parts: tuple[Part, ...]


def with_open_turn(messages: Sequence[Message]) -> Sequence[Message]:
    """The messages to prefill. They always end in a user's turn, which is empty if there was none."""
    return messages if messages and messages[-1].role == "user" else [*messages, Message("user", ())]


def stem_of(messages: Sequence[Message]) -> str:
    """The first words of the reply, if the messages already end with them."""
    return "".join(map(str, messages[-1].parts)) if messages[-1].role == "assistant" else ""


@dataclass(frozen=True)
class BrainTraits:
    name: str  # the model, where it runs and on what device, for the start-up block
    context_tokens: int
    hears: bool = False
    sees: bool = False
    prefills: bool = False  # `prefill` saves the next reply time
    cancels_cheaply: bool = False  # so a reply can be started at every hint of a pause
    calls_tools: bool = False  # it is offered tools, and its stream may hold calls
    has_effects: bool = False  # asking it may act on the world, so it is asked once, at the commit
    small: bool = False  # it follows examples, not instructions
    continues: bool = False  # it can finish a reply that has been begun for it
    has_own_prompt: bool = False  # it was started with a system prompt, so a plain question needs none
    places: int = 0  # how many chats may be open at once; 0 if there is no limit
    least_picture_tokens: int = 90  # llama.cpp enlarges a picture to 70 patches, rounding each side up
    # In one turn, to keep memory within 400 MB, since sending them as JSON takes six times their size.
    most_picture_bytes: int = 40_000_000


@dataclass(frozen=True)
class Token:
    """One token of a reply. Its probabilities are the model's own, before any sampler has changed them."""

    text: str
    probability: float
    rivals: tuple[tuple[str, float], ...] = ()  # the likeliest other tokens in its place, likeliest first


@dataclass(frozen=True)
class ReplyStats:
    """Zero where the brain does not say."""

    cached_tokens: int = 0
    prompt_tokens: int = 0  # those that had to be computed
    reply_tokens: int = 0
    tokens_per_s: float = 0.0
    drafted_tokens: int = 0
    accepted_tokens: int = 0
    hit_limit: bool = False  # a token limit or a full context ended the reply
    tokens: tuple[Token, ...] = field(
        default=(), repr=False
    )  # of the reply, if their probabilities are known


class Chat(Protocol):
    """One conversation's connection to a brain. Use it from one thread at a time. It raises `BackchatError`.

    `cancelled` is polled between steps. Once it is true, the call returns early, without an error.
    """

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        """Get ready for a reply to `messages`. If the last is the user's, more may be added to it."""

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[Piece], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        """Stream the reply: its raw text, thought channel included, and each tool call once it is whole.

        A brain that `continues` may be given the reply's first words as a last message of the assistant's.
        It then streams only what follows them, which starts with a space.
        """

    def close(self) -> None:
        """Leave nothing of this conversation for the next."""


class Brain(Protocol):
    @property
    def traits(self) -> BrainTraits: ...

    def chat(self) -> Chat: ...

    def close(self) -> None: ...
