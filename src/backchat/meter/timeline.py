"""What happened, and when. Every moment is in seconds on the one clock that both lanes share."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from backchat.audio.samples import Audio
from backchat.meter.stored import Decibels, Milliseconds, Seconds

HANGOVER_S = 0.25  # a block bridges a shorter gap, such as that between two words; an edge never includes it


class Span(NamedTuple):
    start_s: Seconds
    end_s: Seconds

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s


class Event(NamedTuple):
    """Something the agent said about itself."""

    at_s: Seconds
    name: str
    source: str
    meta: dict[str, Any]


class Discontinuity(NamedTuple):
    """A stretch in which a lane's timing cannot be trusted."""

    start_s: Seconds
    end_s: Seconds
    reason: str


class Leak(NamedTuple):
    """The other party's voice, heard in this lane."""

    lane: str  # "user" or "bot"
    gain_db: Decibels
    found_s: Seconds  # blocks before this moment were detected without knowing of it


class DeviceInfo(NamedTuple):
    name: str
    latency_ms: Milliseconds | None = None
    bluetooth: bool = False
    drift_ppm: float | None = None


class Envelope:
    """A lane's outline for drawing, a byte a step. When it is full the step doubles, so it never grows."""

    STEP_S = 0.01

    def __init__(self, capacity: int) -> None:
        self.step_s = self.STEP_S
        self.tallest = 0
        self._heights = np.zeros(capacity, np.uint8)
        self._used = 0

    @property
    def heights(self) -> NDArray[np.uint8]:
        return self._heights[: self._used]

    def add_levels(self, start_s: float, step_s: float, levels: Audio) -> None:
        # The square root keeps quiet speech visible beside loud speech.
        self.add_heights(start_s, step_s, (255 * np.sqrt(np.minimum(levels, 1))).astype(np.uint8))

    def add_heights(self, start_s: float, step_s: float, heights: NDArray[np.uint8]) -> None:
        if not len(heights):
            return
        while start_s + len(heights) * step_s >= len(self._heights) * self.step_s:
            halved = self._heights.reshape(-1, 2).max(axis=1)
            self._heights = np.concatenate([halved, np.zeros_like(halved)])
            self._used = (self._used + 1) // 2
            self.step_s *= 2
        slots = ((start_s + (np.arange(len(heights)) + 0.5) * step_s) / self.step_s).astype(np.intp)
        np.maximum(slots, 0, out=slots)
        np.maximum.at(self._heights, slots, heights)
        self._used = max(self._used, int(slots[-1]) + 1)
        self.tallest = max(self.tallest, int(heights.max()))

    def columns(self, start_s: float, end_s: float, count: int) -> NDArray[np.uint8]:
        """The greatest height in each of `count` equal parts of a stretch."""
        edges = np.floor(np.linspace(start_s, end_s, count + 1) / self.step_s).astype(np.intp)
        inside = (edges[:-1] >= 0) & (edges[:-1] < self._used)
        columns = np.zeros(count, np.uint8)
        if inside.any():
            columns[inside] = np.maximum.reduceat(self.heights[: edges[-1] + 1], edges[:-1][inside])
        return columns


@dataclass
class Lane:
    """One party's sounds. Each is in one of the three lists, which only grow."""

    envelope: Envelope
    blocks: list[Span] = field(default_factory=list)  # speech
    tones: list[Span] = field(default_factory=list)  # steady sounds, such as a test signal
    noises: list[Span] = field(default_factory=list)
    has_speech: bool = False  # some block is a real voice beyond doubt
    sounding: Span | None = None  # what has not been judged yet

    @property
    def all_blocks(self) -> list[Span]:
        """What counts as the party's voice. Tones stand in for it in a lane that has no real one."""
        judged = self.blocks if self.has_speech or not self.tones else sorted(self.blocks + self.tones)
        return [*judged, self.sounding] if self.sounding else judged

    @property
    def ignored(self) -> list[Span]:
        return sorted(self.noises + self.tones) if self.has_speech else self.noises


@dataclass
class Timeline:
    source: str
    # 22 minutes at full detail, which keeps the report small.
    user: Lane = field(default_factory=lambda: Lane(Envelope(1 << 17)))
    bot: Lane = field(default_factory=lambda: Lane(Envelope(1 << 17)))
    started: str = field(default_factory=lambda: datetime.now().astimezone().isoformat(timespec="seconds"))
    duration_s: float = 0.0
    events: list[Event] = field(default_factory=list)
    malformed_events: int = 0
    discontinuities: list[Discontinuity] = field(default_factory=list)
    leaks: list[Leak] = field(default_factory=list)
    devices: dict[str, DeviceInfo] = field(default_factory=dict)  # "mic" and "system"
    warnings: list[str] = field(default_factory=list)
    reply_starts_s: list[float] = field(default_factory=list)  # where a reply is known to be a new one
    clips: list[dict[str, Any]] | None = None  # the caller's results

    def warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def note_discontinuity(self, gap: Discontinuity, origin_s: float) -> None:
        """A device that stays away reports at every read, so each note reaches a little ahead."""
        start_s, end_s = max(0.0, gap.start_s - origin_s), gap.end_s - origin_s
        last = self.discontinuities[-1] if self.discontinuities else None
        if last and last.end_s >= start_s and (last.reason == gap.reason or "changed" not in gap.reason):
            if end_s <= last.end_s:
                return
            start_s, end_s = last.end_s, end_s + 1
        self.discontinuities.append(Discontinuity(round(start_s, 3), round(end_s, 3), gap.reason))

    def recent(self, blocks: int) -> "Timeline":
        """Only each lane's last blocks, so that following a long session live stays cheap."""
        user, bot = (
            replace(lane, blocks=lane.blocks[-blocks:], tones=lane.tones[-blocks:])
            for lane in (self.user, self.bot)
        )
        return replace(self, user=user, bot=bot, events=self.events[-10 * blocks :])
