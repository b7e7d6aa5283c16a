"""How alarms and reminders are spoken of."""

from collections.abc import Sequence
from datetime import datetime

from backchat.skills.parsing.durations import HOUR_S
from backchat.skills.parsing.numbers import ordinal
from backchat.skills.parsing.repeats import END_OF_DAY, EVERY_DAY, WEEKEND, WORKDAYS
from backchat.skills.schedule.entries import Alarm
from backchat.skills.wording import (
    MONTHS,
    WEEKDAYS,
    counted,
    date_words,
    day_words,
    duration_words,
    listed,
    said_back,
    sentence,
    time_words,
)

_MOST_READ_OUT = 6
_USUAL_DAYS = {EVERY_DAY: "every day", WORKDAYS: "on weekdays", WEEKEND: "on weekends"}


def alarm_name(alarm: Alarm) -> str:
    """Such as "the 7:00 AM alarm". The time of "in an hour" is not known beforehand, so it is avoided."""
    clock = time_words(alarm.local) if isinstance(alarm.at, datetime) or not alarm.label else ""
    return " ".join(filter(None, ["the", clock, alarm.label, alarm.kind]))


def description(alarm: Alarm, now: float) -> str:
    """Such as "7:00 AM tomorrow, call Sam"."""
    until = f" until {_end_words(alarm.until, alarm)}" if alarm.until else ""
    label = f", {said_back(alarm.label)}" if alarm.label else ""
    return _when_words(alarm, now) + until + label


def set_words(alarm: Alarm, now: float) -> str:
    return sentence(f"{alarm.kind} set for {description(alarm, now)}")


def alarm_words(alarm: Alarm, now: float) -> str:
    """Such as "alarm for 7:00 AM tomorrow", to follow "the" or "your"."""
    return f"{alarm.kind} for {description(alarm, now)}"


def list_words(alarms: Sequence[Alarm], noun: str, now: float) -> str:
    if not alarms:
        return f"You have no {noun}s."
    alarms = sorted(alarms, key=lambda alarm: alarm.due_at)
    items = [sentence(description(alarm, now)) for alarm in alarms[:_MOST_READ_OUT]]
    more = f" And {len(alarms) - len(items)} more." if len(alarms) > len(items) else ""
    return f"{counted(len(alarms), noun)}: {' '.join(items)}{more}"


def _end_words(until: datetime, alarm: Alarm) -> str:
    day = date_words(until, with_year=until.year != alarm.local.year)
    if until.time() == END_OF_DAY:
        return day
    return time_words(until) if until.date() == alarm.local.date() else f"{time_words(until)} on {day}"


def next_ring_words(due_at: float, now: float) -> str:
    """Such as "7:30 AM tomorrow"."""
    local = datetime.fromtimestamp(due_at)
    return f"{time_words(local)} {day_words(local.date(), datetime.fromtimestamp(now).date())}"


def repeat_words(alarm: Alarm) -> str:
    """Such as "on weekdays". It is empty if the alarm rings once."""
    if alarm.every_s:
        return f"every {duration_words(alarm.every_s).removeprefix('1 ')}"
    if alarm.weekdays:
        days = listed([WEEKDAYS[weekday] for weekday in alarm.weekdays])
        return _USUAL_DAYS.get(alarm.weekdays, f"every {days}")
    if alarm.every_months == 1:
        return f"on the {ordinal(alarm.month_day)} of every month"
    if alarm.every_months == 12:
        return f"every year on {MONTHS[alarm.local.month - 1]} {ordinal(alarm.month_day)}"
    return f"every {_interval_words(alarm)}" if alarm.repeats else ""


def _when_words(alarm: Alarm, now: float) -> str:
    clock = time_words(alarm.local)
    day = day_words(alarm.local.date(), datetime.fromtimestamp(now).date())
    if alarm.every_s:
        return f"{clock} and then {repeat_words(alarm)}"
    if alarm.weekdays or alarm.every_months in (1, 12):
        return f"{clock} {repeat_words(alarm)}"
    if alarm.repeats:
        return f"{clock} {day} and then {repeat_words(alarm)}"
    if not isinstance(alarm.at, datetime) and 0 < alarm.at - now < 12 * HOUR_S:
        return f"{duration_words(round(alarm.at - now))} from now, at {clock}"
    return f"{clock} {day}"


def _interval_words(alarm: Alarm) -> str:
    if alarm.every_months:
        years, months = divmod(alarm.every_months, 12)
        return counted(alarm.every_months, "month") if months else counted(years, "year")
    weeks, days = divmod(alarm.every_days, 7)
    return (counted(alarm.every_days, "day") if days else counted(weeks, "week")).removeprefix("1 ")
