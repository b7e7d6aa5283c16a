"""What the turn machine is told. Times are milliseconds of audio since the conversation began."""

from dataclasses import dataclass
from enum import Enum, auto

HOP_MS = 10


@dataclass(frozen=True)
class Hop:
    """10 ms have passed. This is the machine's only clock.

    The last three fields compare this hop's level with the user's voice. That voice is measured in the open
    turn, or in the last turn if none is open.
    """

    sound: bool = False  # something louder than the room and the echo
    speech: bool = False  # the sound is a voice
    clatter: bool = False  # no louder than the room often is, and much fainter than the user
    distant: bool = False  # so faint that it must be somebody else
    trailing: bool = False  # loud enough to be the soft end of the user's last word


class Clarity(Enum):
    INVENTED = auto()  # the transcriber found words in a noise
    DOUBTFUL = auto()
    CLEAR = auto()


class Understanding(Enum):
    """What the skills make of some words."""

    NONE = auto()
    PART = auto()  # a request of theirs, with something missing
    WHOLE = auto()


@dataclass(frozen=True)
class Transcribed:
    """The result of one pass over the turn."""

    revision: int
    text: str  # without any wake phrase
    clarity: Clarity = Clarity.CLEAR
    woke: bool = False
    failed: bool = False
    echoed: bool = False  # the reply has just said these very words
    over_question: bool = False  # it was said over the end of a reply that asks something
    rivals: tuple[str, ...] = ()
    follows_up: bool = False  # it answers or corrects what a skill has just said
    after_question: bool = False  # the last reply asked something
    # The log odds that the sentence is complete, and that the user has finished talking.
    text_odds: tuple[float, float] | None = None
    understanding: Understanding = Understanding.NONE
    cadence: tuple[float, float] | None = None  # the last sound's fade in ms, and its glide in semitones
    last_log_prob: float | None = None  # how sure the transcriber is of the last word or mark


class Stakes(Enum):
    """What committing the reply would set off."""

    TALK = auto()  # nothing
    EFFECTS = auto()
    CLOSED_EFFECTS = auto()  # effects, and the request is complete enough that no afterthought is expected


@dataclass(frozen=True)
class FloorTaken:
    """A typed turn or an announcement begins. It is sent only while the floor is free."""

    listen_ms: int | None = 0  # the least time to stay awake afterwards; None leaves a sleeping room asleep


@dataclass(frozen=True)
class ReplySounded:
    """The reply's first sample has gone to the speaker."""


@dataclass(frozen=True)
class ReplyProgressed:
    """Sent often while a reply is uncommitted, since both fields can change while it is being written."""

    stakes: Stakes
    played: bool  # all of it has been heard


@dataclass(frozen=True)
class ReplyFinished:
    """The reply is committed, and has nothing more to play or to do."""


@dataclass(frozen=True)
class CancelAsked:
    keep_heard: bool = False


@dataclass(frozen=True)
class HoldChanged:
    """The user holds the turn open, as with a push-to-talk key, or has let go."""

    held: bool


@dataclass(frozen=True)
class TurnAbandoned:
    """What the user has said so far is to be forgotten."""


@dataclass(frozen=True)
class DraftOutdated:
    """The history or the options have changed under the draft."""


class Effort(Enum):
    """How much work may be done ahead of time, on the guess that the turn is over."""

    EAGER = auto()  # draft a reply at every pause
    CERTAIN = auto()  # the brain cannot take a draft back cheaply, so draft only once the turn is over
    SHARING = auto()  # other conversations need the engines, so also make fewer passes


@dataclass(frozen=True)
class EffortChanged:
    effort: Effort


MachineEvent = (
    Hop
    | Transcribed
    | FloorTaken
    | ReplySounded
    | ReplyProgressed
    | ReplyFinished
    | CancelAsked
    | HoldChanged
    | TurnAbandoned
    | DraftOutdated
    | EffortChanged
)
