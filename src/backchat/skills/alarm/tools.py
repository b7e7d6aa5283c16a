"""What can be done to alarms and reminders, by the skill or by a brain."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Annotated, Literal, get_args

import msgspec
from msgspec.structs import replace

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.durations import DAY_S, HOUR_S, MINUTE_S
from backchat.skills.parsing.when import EVERY_DAY, WEEKEND, WORKDAYS
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Alarm, Entries, Timer, new_id
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.skills.wording import (
    WEEKDAYS,
    counted,
    day_words,
    duration_words,
    listed,
    said_back,
    sentence,
    time_words,
)
from backchat.tools.tool import Effects, Tool

MOST_ALARMS = 100
SNOOZE_S = 9 * MINUTE_S  # as on a bedside clock
_DayCode = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAY_CODES: tuple[_DayCode, ...] = get_args(_DayCode)
_FURTHEST_S = 10 * 366 * DAY_S
_MOST_READ_OUT = 6
_USUAL_DAYS = {EVERY_DAY: "every day", WORKDAYS: "on weekdays", WEEKEND: "on weekends"}

_Time = Annotated[str, msgspec.Meta(description="24-hour HH:MM")]
_Date = Annotated[str, msgspec.Meta(description="YYYY-MM-DD")]


class NewAlarm(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    time: _Time = ""
    date: _Date = ""
    seconds: Annotated[int, msgspec.Meta(ge=0, description="from now, in place of a time")] = 0
    repeat: tuple[_DayCode, ...] = ()
    every_seconds: Annotated[int, msgspec.Meta(ge=0, le=DAY_S)] = 0
    label: Annotated[str, msgspec.Meta(max_length=400)] = ""
    kind: Literal["alarm", "reminder"] = "alarm"


class AlarmChoice(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    time: _Time = ""
    date: _Date = ""
    label: str = ""
    kind: Literal["alarm", "reminder", "any"] = "any"
    all: bool = False

    def covers(self, alarm: Alarm) -> bool:
        return (
            (not self.time or _parsed_time(self.time) == alarm.local.time().replace(second=0, microsecond=0))
            and (not self.date or _parsed_date(self.date) == alarm.local.date())
            and self.label.lower() in alarm.label.lower()
            and self.kind in ("any", alarm.kind)
        )


class _Snooze(msgspec.Struct, forbid_unknown_fields=True):
    seconds: Annotated[int, msgspec.Meta(ge=1, le=DAY_S)] = SNOOZE_S


def built_alarm(new: NewAlarm, entries: Entries, now: float) -> Alarm:
    """Raises `BackchatError`, with the reason as a sentence, if there can be no such alarm."""
    if len(entries.alarms) >= MOST_ALARMS:
        raise BackchatError(f"You already have {MOST_ALARMS} alarms and reminders. Cancel one first.")
    if 0 < new.every_seconds < MINUTE_S:
        raise BackchatError("I can repeat it at most once a minute.")
    weekdays = tuple(sorted({DAY_CODES.index(code) for code in new.repeat}))
    if weekdays and (new.every_seconds or not new.time):
        raise BackchatError("To repeat on certain days, it needs one time of day.")
    at = _first_ring(new, weekdays, now)
    alarm = Alarm(
        id=new_id(), kind=new.kind, label=new.label, at=at, weekdays=weekdays, every_s=new.every_seconds
    )
    return replace(alarm, planned_at=now) if alarm.repeats else alarm


def _first_ring(new: NewAlarm, weekdays: Sequence[int], now: float) -> datetime | float:
    too_far = BackchatError("That is too far ahead for an alarm.")
    if not new.time:
        delay_s = new.seconds or new.every_seconds
        if not delay_s:
            raise BackchatError("An alarm needs a time.")
        if delay_s > _FURTHEST_S:
            raise too_far
        return now + delay_s
    present = datetime.fromtimestamp(now)
    at = datetime.combine(_parsed_date(new.date) if new.date else present, _parsed_time(new.time))
    if (at - present).total_seconds() > _FURTHEST_S:
        raise too_far
    if at.date() < present.date() or (new.date and not weekdays and at.timestamp() <= now):
        raise BackchatError("That time has already passed.")
    while at.timestamp() <= now or (weekdays and at.weekday() not in weekdays):
        at += timedelta(days=1)
    return at


def _parsed_time(text: str) -> time:
    if not (match := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", text)):
        raise BackchatError("The time must be HH:MM, on the 24-hour clock.")
    return time(int(match[1]), int(match[2]))


def _parsed_date(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise BackchatError("The date must be YYYY-MM-DD.") from None


def choice_of(alarm: Alarm) -> AlarmChoice:
    return AlarmChoice(f"{alarm.local:%H:%M}", alarm.local.date().isoformat(), alarm.label, alarm.kind)


def alarm_call(verb: str, arguments: NewAlarm | AlarmChoice) -> ToolCall:
    return ToolCall(f"alarm.{verb}", msgspec.json.decode(msgspec.json.encode(arguments)))


def set_words(alarm: Alarm, now: float) -> str:
    return sentence(f"{alarm.kind} set for {_when_words(alarm, now)}{_label_words(alarm)}")


def alarm_words(alarm: Alarm, now: float) -> str:
    """Such as "alarm for 7:00 AM tomorrow", to follow "the" or "your"."""
    return f"{alarm.kind} for {_when_words(alarm, now)}{_label_words(alarm)}"


def list_words(alarms: Sequence[Alarm], noun: str, now: float) -> str:
    if not alarms:
        return f"You have no {noun}s."
    alarms = sorted(alarms, key=lambda alarm: alarm.due_at)
    items = [sentence(_when_words(alarm, now) + _label_words(alarm)) for alarm in alarms[:_MOST_READ_OUT]]
    more = f" And {len(alarms) - len(items)} more." if len(alarms) > len(items) else ""
    return f"{counted(len(alarms), noun)}: {' '.join(items)}{more}"


def _label_words(alarm: Alarm) -> str:
    return f", {said_back(alarm.label)}" if alarm.label else ""


def _when_words(alarm: Alarm, now: float) -> str:
    clock = time_words(alarm.local)
    if alarm.every_s:
        return f"{clock} and then every {duration_words(alarm.every_s).removeprefix('1 ')}"
    if alarm.weekdays:
        days = listed([WEEKDAYS[weekday] for weekday in alarm.weekdays])
        return f"{clock} {_USUAL_DAYS.get(alarm.weekdays, f'every {days}')}"
    if not isinstance(alarm.at, datetime) and 0 < alarm.at - now < 12 * HOUR_S:
        return f"{duration_words(round(alarm.at - now))} from now, at {clock}"
    return f"{clock} {day_words(alarm.local.date(), datetime.fromtimestamp(now).date())}"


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
            typed_tool("alarm.snooze", "Snooze what is ringing.", _Snooze, self._snooze, acts),
            typed_tool("alarm.dismiss", "Silence what is ringing.", NoArguments, self._dismiss, acts),
        ]

    def _set(self, new: NewAlarm) -> str:
        now = self._schedule.now()
        alarm = built_alarm(new, self._schedule.entries, now)

        def add(entries: Entries) -> Entries:
            others = (other for other in entries.alarms if not other.is_same_as(alarm))
            return replace(entries, alarms=(*others, alarm))

        self._schedule.change(add)
        return set_words(alarm, now)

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
        if len(chosen) > 1 and not choice.all:  # "" is a part of every label, so an exact one comes first
            chosen = [alarm for alarm in chosen if choice.time and alarm.label == choice.label] or chosen
        if not chosen:
            raise BackchatError("I can't find that alarm.")
        if len(chosen) > 1 and not choice.all:
            raise BackchatError(f"Which one? {list_words(chosen, chosen[0].kind, self._schedule.now())}")
        return chosen

    def _snooze(self, snooze: _Snooze) -> str:
        rung = self._schedule.recent_rings()
        if not rung:
            raise BackchatError("Nothing is ringing.")
        now = self._schedule.now()
        at = now + snooze.seconds
        # A ring that is snoozed twice keeps one snooze, the later.
        ids = {entry: f"{entry.id.removesuffix('-snoozed')}-snoozed" for entry in rung}
        timers = [replace(entry, id=ids[entry], ends_at=at) for entry in rung if isinstance(entry, Timer)]
        alarms = [
            replace(entry, id=ids[entry], at=at, weekdays=(), every_s=0.0)
            for entry in rung
            if isinstance(entry, Alarm)
        ]

        def snoozed(entries: Entries) -> Entries:
            rest = entries.rung(rung, now)
            return replace(
                rest,
                timers=(*(timer for timer in rest.timers if timer.id not in ids.values()), *timers),
                alarms=(*(alarm for alarm in rest.alarms if alarm.id not in ids.values()), *alarms),
            )

        self._schedule.change(snoozed)
        return f"Snoozed for {duration_words(snooze.seconds)}."

    def _dismiss(self, _: NoArguments) -> str:
        self._schedule.dismiss()
        return "It's off."
