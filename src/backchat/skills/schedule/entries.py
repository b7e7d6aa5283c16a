"""Timers and alarms as values. These fields are the stored format, so a change needs a migration."""

import math
import secrets
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from backchat.skills.parsing.numbers import ordinal
from backchat.skills.wording import duration_parts

# The bounds keep out NaN, and whatever else would overflow a date.
Instant = Annotated[float, msgspec.Meta(ge=0, le=1e11)]  # seconds since the epoch
LengthS = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Weekday = Annotated[int, msgspec.Meta(ge=0, le=6)]  # Monday is 0


def new_id() -> str:
    return secrets.token_hex(6)


class Timer(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    label: str = ""
    seconds: LengthS  # as it was first set, which is how people refer to it
    ends_at: Instant | None  # None while it is paused
    paused_left_s: LengthS = 0.0

    @property
    def paused(self) -> bool:
        return self.ends_at is None

    @property
    def due_at(self) -> float:
        return math.inf if self.ends_at is None else self.ends_at

    def left_s(self, now: float) -> float:
        return self.paused_left_s if self.ends_at is None else max(0.0, self.ends_at - now)


class Alarm(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    kind: Literal["alarm", "reminder"] = "alarm"
    label: str = ""
    # Its next ring. A time on the wall clock stays put when the clocks change; "in an hour" is an instant.
    at: Annotated[datetime, msgspec.Meta(tz=False)] | Instant
    weekdays: tuple[Weekday, ...] = ()  # on which it repeats
    every_s: LengthS = 0.0  # or else the interval at which it does
    planned_at: Instant | None = None  # what the clock showed when a repeating one's `at` was worked out

    def __post_init__(self) -> None:
        if isinstance(self.at, datetime) and not 1971 <= self.at.year <= 5000:
            raise ValueError("the year is out of range")

    @property
    def due_at(self) -> float:
        return self.at.timestamp() if isinstance(self.at, datetime) else self.at

    @property
    def local(self) -> datetime:
        return self.at if isinstance(self.at, datetime) else datetime.fromtimestamp(self.at)

    @property
    def repeats(self) -> bool:
        return bool(self.weekdays) or self.every_s >= 1

    def is_same_as(self, other: "Alarm") -> bool:
        return replace(self, id=other.id, planned_at=other.planned_at) == other

    def after(self, now: float) -> "Alarm | None":
        """Itself at its first ring after `now`, or None if it does not repeat."""
        if self.every_s >= 1:
            rings_past = (now - self.due_at) // self.every_s + 1
            return replace(self, at=self.due_at + rings_past * self.every_s)
        if not self.weekdays:
            return None
        at = datetime.combine(datetime.fromtimestamp(now), self.local.time())
        while at.timestamp() <= now or at.weekday() not in self.weekdays:
            at += timedelta(days=1)
        return replace(self, at=at)


Ringable = Timer | Alarm


class Entries(msgspec.Struct, frozen=True):
    timers: tuple[Timer, ...] = ()  # oldest first
    alarms: tuple[Alarm, ...] = ()
    # These rang with nobody to dismiss them, and nobody has been told yet.
    missed_timers: tuple[Timer, ...] = ()
    missed_alarms: tuple[Alarm, ...] = ()

    @property
    def pending(self) -> tuple[Ringable, ...]:
        return (*self.timers, *self.alarms)

    @property
    def missed(self) -> list[Ringable]:
        """The oldest first."""
        missed: list[Ringable] = [*self.missed_timers, *self.missed_alarms]
        return sorted(missed, key=lambda entry: entry.due_at)

    def skipping(self, skipped: Alarm) -> "Entries":
        alarms = (alarm.after(alarm.due_at) if alarm == skipped else alarm for alarm in self.alarms)
        return replace(self, alarms=tuple(alarm for alarm in alarms if alarm))

    def rung(self, over: Collection[Ringable], now: float) -> "Entries":
        """With these rings over: a repeating alarm moves on to its next, and the rest are gone."""
        timers = tuple(timer for timer in self.timers if timer not in over)
        alarms = (
            replace(alarm, planned_at=now).after(now) if alarm in over else alarm for alarm in self.alarms
        )
        return replace(self, timers=timers, alarms=tuple(alarm for alarm in alarms if alarm))

    def missing(self, unheard: Collection[Ringable], now: float) -> "Entries":
        """With these rings over, and kept as missed. Of a repeating alarm only the latest is kept."""
        timers = [timer for timer in self.timers if timer in unheard]
        alarms = [alarm for alarm in self.alarms if alarm in unheard]
        latest_alarms = {alarm.id: alarm for alarm in (*self.missed_alarms, *alarms)}
        return replace(
            self.rung(unheard, now),
            missed_timers=(*self.missed_timers, *timers),
            missed_alarms=tuple(latest_alarms.values()),
        )

    def without_missed(self, told: Ringable) -> "Entries":
        return replace(
            self,
            missed_timers=tuple(timer for timer in self.missed_timers if timer != told),
            missed_alarms=tuple(alarm for alarm in self.missed_alarms if alarm != told),
        )


def skill_of(rung: Collection[Ringable]) -> str:
    return "timer" if rung and all(isinstance(entry, Timer) for entry in rung) else "alarm"


def length_name(seconds: float) -> str:
    """The "5 minute" of "the 5 minute timer"."""
    return " ".join(f"{count} {unit}" for count, unit in duration_parts(seconds))


def timer_names(timers: Sequence[Timer]) -> dict[str, Timer]:
    """Each timer under a name of its own: "pasta", "5 minute", "2nd 5 minute"."""
    seen: Counter[str] = Counter()
    names = {}
    for timer in timers:
        plain = name = timer.label or length_name(timer.seconds)
        while name in names:
            seen[plain] += 1
            name = f"{ordinal(seen[plain] + 1)} {plain}"
        names[name] = timer
    return names
