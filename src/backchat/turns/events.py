"""What the turn machine is told, and what it asks for. Times are milliseconds of audio since the start."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

HOP_MS = 10


class Phase(Enum):
    ASLEEP = "asleep"
    WAITING = "waiting"
    LISTENING = "listening"
    REPLYING = "replying"
    OVERLAP = "overlap"


@dataclass(frozen=True)
class Hop:
    """10 ms have passed. This is the machine's only clock."""

    sound: bool = False  # something louder than the room and the echo
    speech: bool = False  # and it is a voice
    level: float = 0.0  # RMS
    room: float = 0.0  # the level of the room's own noise


@dataclass(frozen=True)
class Transcribed:
    revision: int
    text: str  # less any wake phrase
    confidence: float = 1.0
    no_speech: float = 0.0
    woke: bool = False
    finished: float | None = None  # an end-of-turn model's probability
    failed: bool = False
    echoed: bool = False  # the reply has just said these very words


@dataclass(frozen=True)
class ReplySounded:
    """Its first sample has gone to the speaker."""


@dataclass(frozen=True)
class ReplyFinished:
    """Its last sample has been played."""


@dataclass(frozen=True)
class CancelAsked:
    pass


@dataclass(frozen=True)
class Crowded:
    """Other conversations need the engines, or have stopped needing them."""

    crowded: bool


Event = Hop | Transcribed | ReplySounded | ReplyFinished | CancelAsked | Crowded


@dataclass(frozen=True)
class Listen:
    """Start collecting an utterance."""

    from_ms: int
    for_wake: bool


@dataclass(frozen=True)
class Transcribe:
    """One pass over the utterance, in place of any that is running."""

    revision: int
    until_ms: int
    hurry: bool


@dataclass(frozen=True)
class Discard:
    """The utterance was not for us."""


@dataclass(frozen=True)
class Prefill:
    """Let the brain read the utterance so far."""


@dataclass(frozen=True)
class Draft:
    """Start a reply to the utterance and hold it, in place of any other draft."""

    words: str  # of the pass that was believed, which may not be the latest


@dataclass(frozen=True)
class DropDraft:
    pass


@dataclass(frozen=True)
class Release:
    """The turn is over: let the draft be heard."""

    words: str
    speech_start_ms: int
    speech_end_ms: int


@dataclass(frozen=True)
class Play:
    """How the reply should sound while the machine works out what is going on."""

    level: Literal["full", "ducked", "silent"]


@dataclass(frozen=True)
class Cut:
    """End the reply now.

    `heard` keeps what was played in the history and `nothing` drops the exchange. `question` drops the reply
    and makes the utterance being collected the second half of the one that it answered.
    """

    keep: Literal["heard", "nothing", "question"]


@dataclass(frozen=True)
class Nod:
    reason: str


@dataclass(frozen=True)
class NodWithheld:
    reason: str


@dataclass(frozen=True)
class Wake:
    pass


@dataclass(frozen=True)
class Cue:
    sound: Literal["wake", "failure"]


Command = (
    Listen
    | Transcribe
    | Discard
    | Prefill
    | Draft
    | DropDraft
    | Release
    | Play
    | Cut
    | Nod
    | NodWithheld
    | Wake
    | Cue
)
