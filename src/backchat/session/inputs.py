"""What a program can ask of a session, from any thread. They are taken in the order in which they come."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from backchat.audio.samples import Audio
from backchat.brain.brain import Message
from backchat.session.events import TurnReport
from backchat.session.setup import Setup

SAY = "say"  # the `by` of an announcement that a program makes


@dataclass(frozen=True)
class FloorRequest:
    """A request that waits until the floor is free. `report` is cancelled if the session ends first."""

    report: Future[TurnReport] = field(default_factory=Future, kw_only=True)


@dataclass(frozen=True)
class Say(FloorRequest):
    text: str
    by: str = SAY
    listen_ms: int | None = 0  # the least time to stay awake afterwards; None leaves a sleeping room asleep
    ring_ids: tuple[str, ...] = ()  # the timers or alarms for which it rings


@dataclass(frozen=True)
class SendText(FloorRequest):
    text: str


@dataclass(frozen=True)
class Respond(FloorRequest):
    """Reply to the history as it stands. Its last message is from the user or from a tool."""


@dataclass(frozen=True)
class CancelReply:
    keep_heard: bool = False  # if not, the exchange leaves the history


@dataclass(frozen=True)
class AbandonTurn:
    """Forget what the user has said so far in this turn."""


@dataclass(frozen=True)
class ReplaceHistory:
    """Replace the history. Leave out any exchange that is under way, since it adds itself when it ends."""

    messages: Sequence[Message]
    last_was_cut: bool = False


@dataclass(frozen=True)
class Reconfigure:
    """Change the setup, from the next exchange on."""

    setup: Setup


@dataclass(frozen=True)
class PlaySound:
    audio: Audio  # at the device's rate


@dataclass(frozen=True)
class Stop:
    after_reply: bool = False


SessionInput = FloorRequest | CancelReply | AbandonTurn | ReplaceHistory | Reconfigure | PlaySound | Stop
