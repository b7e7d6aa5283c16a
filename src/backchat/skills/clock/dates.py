"""Answers about the calendar: another day's date, and how long it is until one."""

import math
from datetime import date, datetime, time, timedelta

from backchat.skills.clock.noticing import day_subject
from backchat.skills.clock.requests import ClockRequest
from backchat.skills.parsing.dates import NamedDay, find_day
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.parsing.times import SpokenTime
from backchat.skills.parsing.words import tidy
from backchat.skills.skill import Answer, Kind, Plan, Refusal, Subject
from backchat.skills.wording import counted, date_words, duration_words, time_words

_YEAR_DAYS = 365.25
_MONTH_DAYS = _YEAR_DAYS / 12


def other_day(named: NamedDay, today: date) -> Answer:
    days = (named.day - today).days
    subject = named.holiday or {0: "Today", 1: "Tomorrow", -1: "Yesterday"}.get(days, "That")
    words = f"{subject} {'is' if days >= 0 else 'was'} {date_words(named.day, with_year=True)}."
    return Answer(words, subjects=[day_subject(named.day)])


def days_between(request: ClockRequest, today: date) -> Answer | None:
    """A date with no year is this year's, unless the last would then come before the first."""
    first = find_day(tidy(request.first_day), today, earliest=today.replace(month=1, day=1))
    last = find_day(tidy(request.day), today, earliest=first.day) if first else None
    if not first or not last:
        return None
    span = f"from {date_words(first.day, with_year=True)} to {date_words(last.day, with_year=True)}"
    return Answer(f"{_length_words(abs((last.day - first.day).days), request.unit)}, {span}.")


def time_until(spoken: SpokenTime, named: NamedDay | None, today: date, now: float) -> Plan:
    days = [named.day + timedelta(spoken.days_on)] if named else [today, today + timedelta(1)]
    moments = [datetime.combine(day, clock) for day in days for clock in spoken.readings()]
    moment = min((moment for moment in moments if moment.timestamp() > now), default=None)
    if not moment:
        return Refusal("That time has already passed.")
    wait_s = math.ceil((moment.timestamp() - now) / MINUTE_S) * MINUTE_S
    subject = day_subject(moment.date(), time_words(moment))
    return Answer(f"{duration_words(wait_s)} until {time_words(moment)}.", subjects=[subject])


def days_until(named: NamedDay, unit: str, today: date, now: float) -> Answer:
    day = named.day + timedelta(7) if named.is_weekday and named.day == today else named.day
    if day == today:
        return Answer(f"{named.holiday or 'That'} is today.")
    if unit_s := {"hours": HOUR_S, "minutes": MINUTE_S}.get(unit):
        wait_s = abs(datetime.combine(day, time()).timestamp() - now)
        length = counted(round(wait_s / unit_s), unit.removesuffix("s"))
    else:
        length = _length_words(abs((day - today).days), unit)
    what = date_words(day, with_year=day.year != today.year)
    if named.holiday:
        what = f"{named.holiday}, on {what}"
    subjects = [day_subject(day), Subject(counted(abs((day - today).days), "day"), Kind.QUANTITY)]
    return Answer(f"{length} {'until' if day > today else 'since'} {what}.", subjects=subjects)


def _length_words(days: int, unit: str) -> str:
    if unit == "weeks" and days >= 7:
        weeks, odd_days = divmod(days, 7)
        return counted(weeks, "week") + (f" and {counted(odd_days, 'day')}" if odd_days else "")
    if unit == "months" and days > 1.5 * _MONTH_DAYS:
        return f"About {round(days / _MONTH_DAYS)} months: {counted(days, 'day')}"
    if unit in ("", "years") and days > 1.5 * _YEAR_DAYS:
        return f"About {round(days / _YEAR_DAYS)} years: {counted(days, 'day')}"
    return counted(days, "day")
