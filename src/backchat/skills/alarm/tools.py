"""What can be done to alarms and reminders, by the skill or by a brain."""

import math
import re
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal, get_args

import msgspec
from msgspec.structs import replace

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.durations import DAY_S, MINUTE_S
from backchat.skills.parsing.repeats import END_OF_DAY
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.alarm_words import alarm_words, list_words, set_words
from backchat.skills.schedule.entries import MOST_DAYS_APART, MOST_MONTHS_APART, Alarm, Entries, new_id
from backchat.skills.schedule.skill import Ids
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.skills.wording import counted, day_words, time_words
from backchat.tools.tool import Effects, Tool

MOST_ALARMS = 100
_DayCode = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAY_CODES: tuple[_DayCode, ...] = get_args(_DayCode)
_FURTHEST_S = 10 * 366 * DAY_S
_TOO_FAR = "That is too far ahead for an alarm."
_NOT_FOUND = "I can't find that alarm."
_PASSED = "That time has already passed."

_Time = Annotated[str, msgspec.Meta(description="24-hour HH:MM")]
_Date = Annotated[str, msgspec.Meta(description="YYYY-MM-DD")]


class NewAlarm(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    time: _Time = ""
    date: _Date = ""
    seconds: Annotated[int, msgspec.Meta(ge=0, description="from now, in place of a time")] = 0
    repeat: tuple[_DayCode, ...] = ()
    every_seconds: Annotated[int, msgspec.Meta(ge=0, le=DAY_S)] = 0
    every_days: Annotated[int, msgspec.Meta(ge=0)] = 0
    every_months: Annotated[int, msgspec.Meta(ge=0)] = 0
    month_day: Annotated[int, msgspec.Meta(ge=0, le=31, description="if the date's month lacks it")] = 0
    until: Annotated[str, msgspec.Meta(description="YYYY-MM-DD, perhaps with THH:MM")] = ""
    for_seconds: Annotated[int, msgspec.Meta(ge=0, description="in place of until")] = 0
    label: Annotated[str, msgspec.Meta(max_length=400)] = ""
    kind: Literal["alarm", "reminder"] = "alarm"


class _MovedAlarm(NewAlarm, frozen=True):
    id: str = ""


class AlarmChoice(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    time: _Time = ""
    date: _Date = ""
    label: str = ""
    kind: Literal["alarm", "reminder", "any"] = "any"
    all: bool = False
    newest: bool = False

    def covers(self, alarm: Alarm) -> bool:
        return (
            (not self.time or _parsed_time(self.time) == alarm.local.time().replace(second=0, microsecond=0))
            and (not self.date or _parsed_date(self.date) == alarm.local.date())
            and self.label.lower() in alarm.label.lower()
            and self.kind in ("any", alarm.kind)
        )


def built_alarm(new: NewAlarm, entries: Entries, now: float) -> Alarm:
    """Raises `BackchatError`, with the reason as a sentence, if there can be no such alarm."""
    if len(entries.alarms) >= MOST_ALARMS:
        raise BackchatError(f"You already have {MOST_ALARMS} alarms and reminders. Cancel one first.")
    if 0 < new.every_seconds < MINUTE_S:
        raise BackchatError("I can repeat it at most once a minute.")
    if (
        new.every_days > MOST_DAYS_APART
        or new.every_months > MOST_MONTHS_APART
        or new.for_seconds > _FURTHEST_S
    ):
        raise BackchatError(_TOO_FAR)
    on_days = [each for each in (new.repeat, new.every_days, new.every_months) if each]
    if on_days and (len(on_days) > 1 or new.every_seconds or not new.time):
        raise BackchatError("To repeat on certain days, it needs one time of day.")
    at = _named_moment(new, now)
    alarm = Alarm(
        id=new_id(),
        kind=new.kind,
        label=new.label,
        at=at,
        weekdays=tuple(sorted({DAY_CODES.index(code) for code in new.repeat})),
        every_s=new.every_seconds,
        every_days=new.every_days,
        every_months=new.every_months,
        month_day=(new.month_day or at.day) if new.every_months and isinstance(at, datetime) else 0,
        until=_parsed_end(new.until) if new.until else None,
    )
    if not alarm.repeats:
        if alarm.due_at <= now:
            raise BackchatError(_PASSED)
        return replace(alarm, until=None)
    first = alarm.after(max(now, alarm.due_at - 1)) if on_days or alarm.due_at <= now else alarm
    if not first or (first.until and first.local > first.until):
        raise BackchatError("It would end before its first ring.")
    return replace(first, planned_at=now, until=first.until or _end_of_span(new, first, now))


def _end_of_span(new: NewAlarm, first: Alarm, now: float) -> datetime | None:
    """ "For 3 days" is three rings, whether the first is today or tomorrow."""
    if not new.for_seconds:
        return None
    if new.every_seconds:
        start = first.due_at if new.time else now
        return datetime.fromtimestamp(math.ceil(start + new.for_seconds))
    return datetime.combine(first.local + timedelta(days=max(0, new.for_seconds // DAY_S - 1)), END_OF_DAY)


def _named_moment(new: NewAlarm, now: float) -> datetime | float:
    if not new.time:
        delay_s = new.seconds or new.every_seconds
        if not delay_s:
            raise BackchatError("An alarm needs a time.")
        if delay_s > _FURTHEST_S:
            raise BackchatError(_TOO_FAR)
        return now + delay_s
    present = datetime.fromtimestamp(now)
    at = datetime.combine(_parsed_date(new.date) if new.date else present, _parsed_time(new.time))
    if (at - present).total_seconds() > _FURTHEST_S:
        raise BackchatError(_TOO_FAR)
    if at.date() < present.date():
        raise BackchatError(_PASSED)
    return at + timedelta(days=1) if not new.date and at.timestamp() <= now else at


def _parsed_time(text: str) -> time:
    if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", text)):
        raise BackchatError("The time must be HH:MM, on the 24-hour clock.")
    return time(int(match[1]), int(match[2]))


def _parsed_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BackchatError("The date must be YYYY-MM-DD.") from None


def _parsed_end(text: str) -> datetime:
    day, _, clock = text.partition("T")
    return datetime.combine(_parsed_date(day), _parsed_time(clock) if clock else END_OF_DAY)


def choice_of(alarm: Alarm) -> AlarmChoice:
    return AlarmChoice(f"{alarm.local:%H:%M}", alarm.local.date().isoformat(), alarm.label, alarm.kind)


def alarm_call(verb: str, arguments: NewAlarm | AlarmChoice) -> ToolCall:
    return ToolCall(f"alarm.{verb}", msgspec.json.decode(msgspec.json.encode(arguments)))


class AlarmTools:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def tools(self) -> list[Tool]:
        acts = Effects.ALLOWED
        return [
            typed_tool("alarm.set", "Set an alarm or a reminder.", NewAlarm, self._set, acts),
            typed_tool("alarm.list", "List the alarms and reminders.", NoArguments, self._list, Effects.NONE),
            typed_tool("alarm.cancel", "Cancel an alarm or a reminder.", AlarmChoice, self._cancel, acts),
            typed_tool("alarm.skip", "Skip a repeating alarm's next ring.", AlarmChoice, self._skip, acts),
            typed_tool("alarm.move", "Put an alarm in another's place.", _MovedAlarm, self._move, acts),
            typed_tool("alarm.restore", "Undo a change to alarms.", Ids, self._restore, acts),
        ]

    def _set(self, new: NewAlarm) -> str:
        now = self._schedule.now()
        alarm = built_alarm(new, self._schedule.entries, now)

        def add(entries: Entries) -> Entries:
            others = (other for other in entries.alarms if not other.is_same_as(alarm))
            return replace(entries, alarms=(*others, alarm))

        self._schedule.change(add)
        return set_words(alarm, now)

    def _move(self, new: _MovedAlarm) -> str:
        now = self._schedule.now()
        moved = replace(built_alarm(new, Entries(), now), id=new.id)

        def move(entries: Entries) -> Entries:
            old = next((alarm for alarm in entries.alarms if alarm.id == new.id), None)
            if not old:
                raise BackchatError(_NOT_FOUND)
            # One for the 31st is still for the 31st, though its next ring is on the 30th.
            keeps_its_day = old.every_months and moved.every_months and old.local.date() == moved.local.date()
            return entries.putting([replace(moved, month_day=old.month_day) if keeps_its_day else moved])

        self._schedule.change(move)
        return set_words(moved, now)

    def _restore(self, restored: Ids) -> str:
        alarms = [each for each in self._schedule.restore(restored.ids) if isinstance(each, Alarm)]
        if len(alarms) != 1:
            return "They're back as they were."
        return f"Your {alarm_words(alarms[0], self._schedule.now())} is back."

    def _list(self, _: NoArguments) -> str:
        alarms, now = self._schedule.entries.alarms, self._schedule.now()
        return " ".join(
            list_words([alarm for alarm in alarms if alarm.kind == kind], kind, now)
            for kind in ("alarm", "reminder")
        )

    def _cancel(self, choice: AlarmChoice) -> str:
        chosen = self._chosen(choice)
        self._schedule.change(
            lambda entries: replace(
                entries, alarms=tuple(alarm for alarm in entries.alarms if alarm not in chosen)
            )
        )
        if len(chosen) > 1:
            return f"Cancelled {counted(len(chosen), chosen[0].kind)}."
        return f"Cancelled the {alarm_words(chosen[0], self._schedule.now())}."

    def _skip(self, choice: AlarmChoice) -> str:
        alarm = self._chosen(replace(choice, all=False))[0]
        self._schedule.change(lambda entries: entries.skipping(alarm))
        today = datetime.fromtimestamp(self._schedule.now()).date()
        skipped = (
            f"Skipping the {alarm.kind} at {time_words(alarm.local)} {day_words(alarm.local.date(), today)}."
        )
        following = alarm.after(alarm.due_at)
        return (
            f"{skipped} It next rings {day_words(following.local.date(), today)}." if following else skipped
        )

    def _chosen(self, choice: AlarmChoice) -> list[Alarm]:
        chosen = [alarm for alarm in self._schedule.entries.alarms if choice.covers(alarm)]
        if choice.newest:
            chosen = [alarm for alarm in chosen if alarm.label == choice.label][-1:]
        if len(chosen) > 1 and not choice.all:  # "" is a part of every label, so an exact one comes first
            chosen = [alarm for alarm in chosen if choice.time and alarm.label == choice.label] or chosen
        if not chosen:
            raise BackchatError(_NOT_FOUND)
        if len(chosen) > 1 and not choice.all:
            raise BackchatError(f"Which one? {list_words(chosen, chosen[0].kind, self._schedule.now())}")
        return chosen
