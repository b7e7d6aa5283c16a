"""What the turn machine asks for."""

from dataclasses import dataclass
from enum import Enum, auto


@dataclass(frozen=True)
class Listen:
    """Start collecting an utterance."""

    from_ms: int
    for_wake: bool
    over_reply: bool = False


@dataclass(frozen=True)
class Transcribe:
    """Transcribe the utterance so far. This replaces any pass that is still running."""

    revision: int
    until_ms: int
    hurry: bool


@dataclass(frozen=True)
class Discard:
    """The utterance needs no reply."""


@dataclass(frozen=True)
class Prefill:
    """Let the brain read the utterance so far."""


@dataclass(frozen=True)
class Draft:
    """Start a reply to the utterance and hold it."""

    words: str  # from the pass that the machine accepted, which may not be the latest one
    rivals: tuple[str, ...] = ()


@dataclass(frozen=True)
class DropDraft:
    pass


@dataclass(frozen=True)
class Release:
    """The turn seems to be over: let the draft be heard."""

    words: str
    speech_start_ms: int
    speech_end_ms: int


@dataclass(frozen=True)
class Commit:
    """The turn is over for good: the reply's effects may run."""


class Level(Enum):
    FULL = "full"
    DUCKED = "ducked"
    SILENT = "silent"


@dataclass(frozen=True)
class Play:
    """How the reply should sound while the machine works out what is going on."""

    level: Level


class Keep(Enum):
    """What remains of an exchange that is cut."""

    HEARD = auto()  # the request, and as much of the reply as was played; only after the commit
    QUESTION = auto()  # the request, as the first half of the utterance being collected; only before it
    NOTHING = auto()  # nothing is kept, except the record of any tool calls that were made


@dataclass(frozen=True)
class Cut:
    """End the reply now."""

    keep: Keep


@dataclass(frozen=True)
class Dismiss:
    """The user said only "stop" or the like. That ends any ring, and withdraws any open question."""

    words: str


@dataclass(frozen=True)
class Backchannel:
    reason: str


@dataclass(frozen=True)
class BackchannelWithheld:
    reason: str


@dataclass(frozen=True)
class Awaken:
    """The wake phrase was heard."""


class Cue(Enum):
    """A sound to play, which is not speech."""

    WAKE = auto()
    SLEEP = auto()
    FAILURE = auto()


Command = (
    Listen
    | Transcribe
    | Discard
    | Prefill
    | Draft
    | DropDraft
    | Release
    | Commit
    | Play
    | Cut
    | Dismiss
    | Backchannel
    | BackchannelWithheld
    | Awaken
    | Cue
)
