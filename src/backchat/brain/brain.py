"""The seam to a language model.

A chat is given the whole conversation each time and finds the shared prefix itself, so taking something
back is just not sending it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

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
    """Backchat's own text, whose control tokens are meant. In any other text they are only characters."""


Part = str | Speech | Picture


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    parts: tuple[Part, ...]


def with_open_turn(messages: Sequence[Message]) -> Sequence[Message]:
    """What to prefill: they end in a turn of the user's, if only an empty one."""
    return messages if messages and messages[-1].role == "user" else [*messages, Message("user", ())]


@dataclass(frozen=True)
class BrainTraits:
    name: str  # the model, where it runs and on what device, for the start-up block
    context_tokens: int
    hears: bool = False
    sees: bool = False
    prefills: bool = False  # `prefill` saves the next reply time
    cancels_cheaply: bool = False  # so a reply can be started at every hint of a pause
    append_only: bool = False  # nothing can be taken back, so nothing is sent on speculation
    small: bool = False  # it follows examples, not instructions

    @property
    def speculates(self) -> bool:
        return self.cancels_cheaply and not self.append_only


@dataclass(frozen=True)
class ReplyStats:
    """Zero where the brain does not say."""

    cached_tokens: int = 0
    prompt_tokens: int = 0  # those that had to be computed
    reply_tokens: int = 0
    tokens_per_s: float = 0.0
    drafted_tokens: int = 0
    accepted_tokens: int = 0


class Chat(Protocol):
    """One conversation's place in a brain. One thread at a time; failures are `BackchatError`.

    `cancelled` is polled between steps; once it is true the call returns early, without an error.
    """

    def prefill(self, messages: Sequence[Message], cancelled: Callable[[], bool]) -> None:
        """Get ready for a reply to `messages`. If the last is the user's, more may be added to it."""

    def reply(
        self, messages: Sequence[Message], on_text: Callable[[str], None], cancelled: Callable[[], bool]
    ) -> ReplyStats:
        """Stream the raw reply, thought channel and tool calls included."""

    def close(self) -> None:
        """Leave nothing of this conversation for the next."""


class Brain(Protocol):
    @property
    def traits(self) -> BrainTraits: ...

    def chat(self) -> Chat: ...

    def close(self) -> None: ...
