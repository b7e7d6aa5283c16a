"""Timers, alarms and errands as values. These fields are the stored format, so a change needs a migration."""

import calendar
import itertools
import json
import math
import secrets
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import Annotated, ClassVar, Literal, TypeVar

import msgspec
from msgspec.structs import replace

from backchat.brain.brain import ToolCall
from backchat.skills.parsing.numbers import ordinal
from backchat.skills.wording import duration_parts

# The bounds keep out NaN, and whatever else would overflow a date.
Instant = Annotated[float, msgspec.Meta(ge=0, le=1e11)]  # seconds since the epoch
# A time on the wall clock stays put when the clocks change; "in an hour" is an instant.
Moment = Annotated[datetime, msgspec.Meta(tz=False)] | Instant
LengthS = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Weekday = Annotated[int, msgspec.Meta(ge=0, le=6)]  # Monday is 0
MOST_DAYS_APART, MOST_MONTHS_APART = 3660, 120  # ten years


def new_id() -> str:
    return secrets.token_hex(6)


def _check_year(at: datetime | float) -> None:
    if isinstance(at, datetime) and not 1971 <= at.year <= 5000:
        raise ValueError("the year is out of range")


class Timer(msgspec.Struct, frozen=True, kw_only=True):
    kind: ClassVar[str] = "timer"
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
    at: Moment  # of its next ring
    weekdays: tuple[Weekday, ...] = ()  # on which it repeats
    every_s: LengthS = 0.0  # or else the interval at which it does
    every_days: Annotated[int, msgspec.Meta(ge=0, le=MOST_DAYS_APART)] = 0
    every_months: Annotated[int, msgspec.Meta(ge=0, le=MOST_MONTHS_APART)] = 0
    month_day: Annotated[int, msgspec.Meta(ge=0, le=31)] = 0  # a shorter month rings on its last day
    until: Annotated[datetime, msgspec.Meta(tz=False)] | None = None  # it rings no later than this
    planned_at: Instant | None = None  # what the clock showed when a repeating one's `at` was worked out

    def __post_init__(self) -> None:
        _check_year(self.at)

    @property
    def due_at(self) -> float:
        return self.at.timestamp() if isinstance(self.at, datetime) else self.at

    @property
    def local(self) -> datetime:
        return self.at if isinstance(self.at, datetime) else datetime.fromtimestamp(self.at)

    @property
    def repeats(self) -> bool:
        return bool(self.weekdays or self.every_days or self.every_months) or self.every_s >= 1

    def is_same_as(self, other: "Alarm") -> bool:
        return replace(self, id=other.id, planned_at=other.planned_at) == other

    def after(self, now: float) -> "Alarm | None":
        """Itself at its first ring after `now`, or None if there is none."""
        if not self.repeats:
            return None
        if self.every_s >= 1:
            rings_past = (now - self.due_at) // self.every_s + 1
            following = replace(self, at=self.due_at + rings_past * self.every_s)
        else:
            days = self._days_from(datetime.fromtimestamp(now).date())
            rings = (datetime.combine(day, self.local.time()) for day in days)
            following = replace(self, at=next(ring for ring in rings if ring.timestamp() > now))
        return None if self.until and following.local > self.until else following

    def _days_from(self, today: date) -> Iterator[date]:
        """The days on which it rings, without end. The first may be before today."""
        first = self.local.date()
        if self.every_months:
            months_since = (today.year - first.year) * 12 + today.month - first.month
            for months in itertools.count(months_since - months_since % self.every_months, self.every_months):
                year, month = divmod(first.year * 12 + first.month - 1 + months, 12)
                last_day = calendar.monthrange(year, month + 1)[1]
                yield date(year, month + 1, min(self.month_day or first.day, last_day))
        step, days_since = self.every_days or 1, (today - first).days
        for days in itertools.count(days_since - days_since % step, step):
            day = first + timedelta(days)
            if self.every_days or day.weekday() in self.weekdays:
                yield day


class StoredCall(msgspec.Struct, frozen=True):
    name: str
    arguments: str  # a JSON object, as text so that an entry can be hashed

    def __post_init__(self) -> None:
        if not isinstance(json.loads(self.arguments), dict):
            raise ValueError("the arguments are not an object")

    def as_call(self) -> ToolCall:
        return ToolCall(self.name, json.loads(self.arguments))


class Errand(msgspec.Struct, frozen=True, kw_only=True):
    """Tool calls that are made once, when they are due, with no ring."""

    id: str
    summary: str  # as an order, such as "Turn off the lamp"
    calls: tuple[StoredCall, ...]
    at: Moment
    started_at: Instant | None = None  # saved before the calls are made, so that they are never made twice

    def __post_init__(self) -> None:
        _check_year(self.at)

    @property
    def due_at(self) -> float:
        return self.at.timestamp() if isinstance(self.at, datetime) else self.at

    @property
    def deed(self) -> str:
        """The summary, to follow "I'll"."""
        return self.summary[:1].lower() + self.summary[1:]


Ringable = Timer | Alarm
Entry = Ringable | Errand
E = TypeVar("E", bound=Entry)


class Entries(msgspec.Struct, frozen=True):
    timers: tuple[Timer, ...] = ()  # oldest first
    alarms: tuple[Alarm, ...] = ()
    # These rang with nobody to dismiss them, and nobody has been told yet.
    missed_timers: tuple[Timer, ...] = ()
    missed_alarms: tuple[Alarm, ...] = ()
    errands: tuple[Errand, ...] = ()
    missed_errands: tuple[Errand, ...] = ()

    @property
    def waiting_errands(self) -> list[Errand]:
        return [errand for errand in self.errands if errand.started_at is None]

    @property
    def pending(self) -> tuple[Ringable, ...]:
        return (*self.timers, *self.alarms)

    @property
    def missed(self) -> list[Entry]:
        """The oldest first."""
        missed: list[Entry] = [*self.missed_timers, *self.missed_alarms, *self.missed_errands]
        return sorted(missed, key=lambda entry: entry.due_at)

    @property
    def version(self) -> int:
        """Of the stored format. It stays 1 for as long as the first release would read the file rightly."""
        has_new_repeats = any(each.every_days or each.every_months or each.until for each in self.alarms)
        return 2 if has_new_repeats or self.errands else 1

    def putting(self, entries: Collection[Entry]) -> "Entries":
        """With each of these in place of the one that has its id, or else added."""
        return replace(
            self,
            timers=_put(self.timers, [each for each in entries if isinstance(each, Timer)]),
            alarms=_put(self.alarms, [each for each in entries if isinstance(each, Alarm)]),
            errands=_put(self.errands, [each for each in entries if isinstance(each, Errand)]),
        )

    def without(self, entry_id: str) -> "Entries":
        return replace(
            self,
            timers=tuple(each for each in self.timers if each.id != entry_id),
            alarms=tuple(each for each in self.alarms if each.id != entry_id),
            errands=tuple(each for each in self.errands if each.id != entry_id),
        )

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

    def without_errand(self, errand: Errand) -> "Entries":
        return self.without(errand.id)

    def missing_errand(self, errand: Errand) -> "Entries":
        if errand not in self.errands:
            return self
        return replace(self.without_errand(errand), missed_errands=(*self.missed_errands, errand))

    def without_missed(self, told: Entry) -> "Entries":
        return replace(
            self,
            missed_timers=tuple(timer for timer in self.missed_timers if timer != told),
            missed_alarms=tuple(alarm for alarm in self.missed_alarms if alarm != told),
            missed_errands=tuple(errand for errand in self.missed_errands if errand != told),
        )


def _put(old: Sequence[E], new: Sequence[E]) -> tuple[E, ...]:
    return tuple({entry.id: entry for entry in (*old, *new)}.values())


def skill_of(rung: Collection[Entry]) -> str:
    if any(isinstance(entry, Errand) for entry in rung):
        return "later"
    return "timer" if rung and all(isinstance(entry, Timer) for entry in rung) else "alarm"


def length_name(seconds: float) -> str:
    """The "5 minute" of "the 5 minute timer"."""
    return " ".join(f"{count} {unit}" for count, unit in duration_parts(seconds))


def plain_name(timer: Timer) -> str:
    return timer.label or length_name(timer.seconds)


def timer_names(timers: Sequence[Timer]) -> dict[str, Timer]:
    """Each timer under a name of its own: "pasta", "5 minute", "2nd 5 minute"."""
    seen: Counter[str] = Counter()
    names = {}
    for timer in timers:
        plain = name = plain_name(timer)
        while name in names:
            seen[plain] += 1
            name = f"{ordinal(seen[plain] + 1)} {plain}"
        names[name] = timer
    return names
