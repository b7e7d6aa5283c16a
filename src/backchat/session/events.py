"""What a conversation tells its observers, besides the events of `backchat.wire.live`."""

from collections.abc import Callable
from dataclasses import dataclass

from backchat.audio.samples import Audio
from backchat.brain.brain import ReplyStats
from backchat.turns.events import Phase
from backchat.wire import live


@dataclass(frozen=True)
class PhaseChanged:
    phase: Phase


@dataclass(frozen=True)
class RawText:
    """The reply as the model wrote it, when there is no voice."""

    text: str


@dataclass(frozen=True)
class Notice:
    """Something went wrong, or right again, and the conversation goes on."""

    text: str


@dataclass(frozen=True)
class Debug:
    group: str
    text: str


@dataclass(frozen=True)
class Trace:
    """The critical path of one reply, in milliseconds of wall time since the user's last sound."""

    paused_ms: int  # the pause was noticed
    transcribed_ms: int
    first_token_ms: int | None
    first_audio_ms: int | None
    closed_ms: int  # the end-of-turn wait ran out
    sounded_ms: int | None


@dataclass(frozen=True)
class TurnReport:
    """Follows each reply's end. Moments are seconds on the conversation's sample clock."""

    heard: str | None  # None with native ears
    said: str
    interrupted: bool
    failed: bool
    raw: Audio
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
    trace: Trace | None  # None when fed faster than real time


Event = live.Event | PhaseChanged | RawText | Notice | Debug | TurnReport
Observer = Callable[[Event], None]
