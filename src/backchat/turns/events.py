"""What the turn machine is told. Times are milliseconds of audio since the conversation began."""

from dataclasses import dataclass
from enum import Enum, auto

HOP_MS = 10


@dataclass(frozen=True)
class Hop:
    """10 ms have passed. This is the machine's only clock.

    The last three fields compare the hop with the user's voice, in the open turn or else the last one.
    """

    sound: bool = False  # something louder than the room and the echo
    speech: bool = False  # and it is a voice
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
    text: str  # less any wake phrase
    clarity: Clarity = Clarity.CLEAR
    woke: bool = False
    failed: bool = False
    echoed: bool = False  # the reply has just said these very words
    over_question: bool = False  # it was said over the end of a reply that asks something
    rivals: tuple[str, ...] = ()
    follows_up: bool = False  # it answers or corrects what a skill has just said
    after_question: bool = False  # the last reply asked something
    text_odds: tuple[float, float] | None = None  # log odds that its sentence is whole, and yields the floor
    understanding: Understanding = Understanding.NONE


class Stakes(Enum):
    """What committing the reply would set off."""

    TALK = auto()  # nothing
    EFFECTS = auto()
    CLOSED_EFFECTS = auto()  # effects, of a request to which nothing could sensibly be added


@dataclass(frozen=True)
class FloorTaken:
    """A typed turn or an announcement begins. It is sent only while the floor is free."""

    listen_ms: int | None = 0  # the least time to stay awake afterwards; with None it wakes nothing


@dataclass(frozen=True)
class ReplySounded:
    """Its first sample has gone to the speaker."""


@dataclass(frozen=True)
class ReplyProgressed:
    """Sent often while a reply is uncommitted, since both of these can change as it is written."""

    stakes: Stakes
    played: bool  # all of it has been heard


@dataclass(frozen=True)
class ReplyFinished:
    """It is committed, and there is nothing more to play or to do."""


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
    """How much work may be done on a guess."""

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
