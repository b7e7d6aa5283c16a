"""What a conversation tells its observers. Each wire format is a translation of these.

The events of one exchange share an `exchange_id`, and come in the order in which they stand here.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum

from backchat.audio.samples import Audio
from backchat.brain.brain import ReplyStats, ToolCall, ToolResult
from backchat.skills.schedule import RunningTimer
from backchat.skills.schedule.overview import Upcoming
from backchat.turns.phases import Phase

# The part of the gap that a conversation cannot measure: the canceller's delay, one audio block in each
# direction, and the fading of the last word.
_UNSEEN_MS = 60


class Origin(Enum):
    SPOKEN = "spoken"
    TYPED = "typed"
    ANNOUNCED = "announced"


@dataclass(frozen=True)
class PhaseChanged:
    phase: Phase
    turn_start_ms: int | None = field(default=None, compare=False)  # if the user has a turn open


@dataclass(frozen=True)
class Wake:
    """The wake phrase was heard."""


@dataclass(frozen=True)
class Sleep:
    """It has stopped listening, until the next wake phrase."""


@dataclass(frozen=True)
class PartialTranscript:
    """The words of a turn that is still going on. A later one may differ anywhere."""

    s: str


@dataclass(frozen=True)
class Dismissed:
    """The user said only "stop" or the like, which gets no reply."""

    s: str | None  # None with native ears


@dataclass(frozen=True)
class TimersChanged:
    timers: tuple[RunningTimer, ...]


@dataclass(frozen=True)
class ScheduleChanged:
    """An entry has changed, or a ring has begun or ended."""

    items: tuple[Upcoming, ...]


@dataclass(frozen=True)
class Ringing:
    """The next exchange is a ring of these entries."""

    ids: tuple[str, ...]


@dataclass(frozen=True)
class ListsChanged:
    lists: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Forgot:
    """The brain has forgotten all but the latest exchanges."""

    kept: int


@dataclass(frozen=True)
class Notice:
    """Something went wrong or has recovered, and the conversation goes on."""

    text: str
    error: Exception | None = field(default=None, compare=False)  # what the brain raised, if anything


@dataclass(frozen=True)
class Debug:
    group: str
    text: str
    quotes_user: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class ExchangeEvent:
    exchange_id: int = field(default=0, kw_only=True, compare=False)


@dataclass(frozen=True)
class EndOfUtterance(ExchangeEvent):
    """A spoken or typed turn is over. The moments are on the conversation's sample clock."""

    speech_start_ms: int
    speech_end_ms: int
    origin: Origin = Origin.SPOKEN


@dataclass(frozen=True)
class Heard(ExchangeEvent):
    """The turn's words, unless the ears are native."""

    s: str


@dataclass(frozen=True)
class Start(ExchangeEvent):
    """The reply begins."""

    by: str  # a skill's name, "brain", or "say" for a program's announcement


@dataclass(frozen=True)
class Text(ExchangeEvent):
    """A clause, as it begins to sound. Concatenated with no separator, these give the whole reply."""

    s: str


@dataclass(frozen=True)
class RawText(ExchangeEvent):
    """The reply as the model wrote it, when there is no voice."""

    text: str


@dataclass(frozen=True)
class Phonemes(ExchangeEvent):
    """Each phoneme with its start, in milliseconds of the audio played since `Start`."""

    items: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Committed(ExchangeEvent):
    """The exchange can no longer be taken back. This may come at any time between `Heard` and `End`."""


@dataclass(frozen=True)
class ToolRequested(ExchangeEvent):
    """A call of a tool that has no `run`, for the client to carry out. It follows the commit."""

    call: ToolCall


@dataclass(frozen=True)
class ToolUsed(ExchangeEvent):
    """A tool's result. It comes before `End`, unless the reply was cut while the tool ran."""

    result: ToolResult


@dataclass(frozen=True)
class End(ExchangeEvent):
    cancelled: bool
    out_tok: int
    ms: int  # since the end of the turn
    withdrawn: bool = False  # the user carried on, and the next `Heard` holds both halves
    forgotten: bool = False  # the exchange is not in the history
    failed: bool = field(default=False, compare=False)  # an engine failed, so it said an apology
    undone: bool = field(default=False, compare=False)  # it was cut before its commit, so nothing was done


@dataclass(frozen=True)
class Trace:
    """The critical path of one reply, in milliseconds of wall time since the user's last sound."""

    paused_ms: int  # the pause was noticed
    transcribed_ms: int
    first_token_ms: int | None
    first_audio_ms: int | None
    closed_ms: int  # the end-of-turn wait ran out
    sounded_ms: int | None  # its first audio left for the device

    @property
    def gap_ms(self) -> int | None:
        """From the user's last sound to the reply's first, as a meter in the room would measure it."""
        return None if self.sounded_ms is None else self.sounded_ms + _UNSEEN_MS


@dataclass(frozen=True)
class TurnReport(ExchangeEvent):
    """Follows each `End`. Moments are seconds on the conversation's sample clock."""

    origin: Origin
    by: str
    heard: str | None  # None for an announcement, and with native ears
    said: str
    clause_ends_s: tuple[tuple[str, float], ...]  # each whole clause, with where it ends in `played`
    results: tuple[ToolResult, ...]
    interrupted: bool
    failed: bool
    raw: Audio  # empty unless the turn was spoken
    clean: Audio
    played: Audio
    played_rate: int
    epoch: float  # the `time.monotonic` at which that clock began
    in_at_s: float
    speech_start_s: float
    speech_end_s: float
    closed_s: float
    sounded_s: float | None
    ended_s: float
    stats: ReplyStats
    real_time_factor: float | None  # of the voice
    underruns: int
    dropouts: int
    trace: Trace | None  # None unless the turn was spoken in real time


Event = (
    PhaseChanged
    | Wake
    | Sleep
    | PartialTranscript
    | Dismissed
    | TimersChanged
    | ScheduleChanged
    | Ringing
    | ListsChanged
    | Forgot
    | Notice
    | Debug
    | ExchangeEvent
)
Observer = Callable[[Event], None]
