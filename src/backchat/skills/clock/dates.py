"""Answers about the calendar: today's date, another day's, and how long it is until one."""

import math
import re
from datetime import date, datetime, time, timedelta
from functools import partial

from backchat.skills.clock.requests import FILLING, read_whereabouts
from backchat.skills.clock.times import in_place_words, time_at
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.parsing.dates import WEEKDAY, NamedDay, NoSuchDate, find_day
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.parsing.times import SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import as_answer, has, tidy, without
from backchat.skills.schedule.schedule import WallClock
from backchat.skills.wording import MONTHS, counted, date_words, duration_words, time_words

_say = answering("clock")
_DATE_WORDS = r"dates?|days?(?: of (?:the )?(?:week|month))?|weekday|month|year|week"
_ASKS_THE_DATE = (
    r"(?:today's|the current) date|what (?:day|date) (?:is it|it is)(?: today)?$|the date(?: today)?$"
)
_UNTIL = r"until|untill|till?|to|before|for|since|away|from now|left|remaining|ago"
_HOW_LONG = re.compile(
    r"\bhow (?:many (?:more )?(?P<unit>days|sleeps|nights|weeks|months|hours|minutes)|long|far|"
    r"much (?:time|longer))\b"
)
# Days that a countdown may name, and an alarm would not.
_COUNTDOWN_DAYS = [
    (r"\b(?:in|of) (?:the|this) (year|month)$", r"end of the \1"),
    (r"\b(until|till|to|before) the weekend$", r"\1 saturday"),
    (r"\b(until|till|to|before) next year$", r"\1 new year"),
]
_MONTH_DAYS = 365.25 / 12


class DateAnswers:
    """Its methods raise `NoSuchDate`. `is_meant` is whether the classifier chose the clock."""

    def __init__(self, now: WallClock) -> None:
        self._now = now

    def day_asked(self, text: str, is_meant: bool) -> Plan | None:
        today = self._today()
        named = find_day(text, today, looks_back=has("was|did", text))
        if has("how many|how long|leap", text) or not (has(_DATE_WORDS, text) or (named and is_meant)):
            return None
        if not is_meant and not has("dates?|day|(?:year|month) is it", text):
            return None
        rest = named.removed_from(text) if named else text
        where = read_whereabouts(without(f"{_DATE_WORDS}|{WEEKDAY}|or|number", rest))
        if not where.is_understood and not (
            is_meant and has(_ASKS_THE_DATE, text) and not where.unknown_place
        ):
            return None
        place = next(iter(where.places), None)
        there = time_at(place, self._now())
        if named and named.is_weekday and re.match("is (?:it|today)", text):
            named = None
        if named and (named.day != today or named.holiday):
            return self._other_day(named)
        if has("time", text):
            return _say(
                f"It's {time_words(there)} on {date_words(there, with_year=True)}{in_place_words(place)}."
            )
        if has("days?|dates?|weekday", text) or not has(_DATE_WORDS, text):
            return _say(f"It's {date_words(there, with_year=True)}{in_place_words(place)}.", self._hear_day)
        if has("was|will", text):
            return None
        if has("week", text):
            return _say(f"It's week {there.isocalendar().week}.")
        month = f"{MONTHS[there.month - 1]} " if has("month", text) else ""
        return _say(f"It's {month}{there.year}.")

    def countdown(self, text: str, is_meant: bool) -> Plan | None:
        asking = _HOW_LONG.search(text)
        if not asking or not has(f"{_UNTIL}|between|from", text):
            return None
        unit = asking["unit"] or "days"
        rest = " ".join(f"{text[: asking.start()]} {text[asking.end() :]}".split())
        for pattern, day in _COUNTDOWN_DAYS:
            rest = re.sub(pattern, day, rest)
        if span := re.search(r"\b(?:between|from) (.+) (?:and|to|until|till) (.+)", rest):
            return self._days_between(span[1], span[2])
        rest = without(f"{_UNTIL}|been|go|more|wait|from today", rest)
        named = find_day(rest, self._today(), looks_back=has("since|ago", text))
        if named:
            rest = named.removed_from(rest)
        rest = without(FILLING, rest)
        if len(times := find_times(rest)) == 1 and not has("since|ago", text):
            return self._time_until(times[0], rest, named)
        if named and not rest:
            return self._days_until(named, unit)
        if is_meant and not named and has("(?:until|till?|to|before) (?:my|our)", text):
            return _say("What date is it on?", partial(self._hear_date, unit))
        return None

    def _other_day(self, named: NamedDay) -> Plan:
        days = (named.day - self._today()).days
        subject = named.holiday or {1: "Tomorrow", -1: "Yesterday"}.get(days, "That")
        return _say(
            f"{subject} {'is' if days >= 0 else 'was'} {date_words(named.day, with_year=True)}.",
            self._hear_day,
        )

    def _days_between(self, first_words: str, last_words: str) -> Plan | None:
        """A date with no year is this year's, unless the last would then come before the first."""
        first = self._whole_day(re.sub("^now$", "today", first_words), self._today().replace(month=1, day=1))
        last = self._whole_day(last_words, first.day) if first else None
        if not first or not last:
            return None
        span = f"from {date_words(first.day, with_year=True)} to {date_words(last.day, with_year=True)}"
        return _say(f"{counted(abs((last.day - first.day).days), 'day')}, {span}.")

    def _time_until(self, spoken: SpokenTime, rest: str, named: NamedDay | None) -> Plan | None:
        if without("morning|afternoon|evening|tonight|night", rest[: spoken.start] + rest[spoken.end :]):
            return None
        spoken = spoken.during(find_day_part(rest))
        today = self._today()
        days = [named.day + timedelta(spoken.days_on)] if named else [today, today + timedelta(1)]
        moments = [datetime.combine(day, clock) for day in days for clock in spoken.readings()]
        moment = min((moment for moment in moments if moment.timestamp() > self._now()), default=None)
        if not moment:
            return _say("That time has already passed.")
        wait_s = math.ceil((moment.timestamp() - self._now()) / MINUTE_S) * MINUTE_S
        return _say(f"{duration_words(wait_s)} until {time_words(moment)}.")

    def _days_until(self, named: NamedDay, unit: str) -> Plan:
        today = self._today()
        day = named.day + timedelta(7) if named.is_weekday and named.day == today else named.day
        if day == today:
            return _say(f"{named.holiday or 'That'} is today.")
        days = abs((day - today).days)
        length = counted(days, "day")
        if unit == "weeks" and days >= 7:
            weeks, odd_days = divmod(days, 7)
            length = counted(weeks, "week") + (f" and {counted(odd_days, 'day')}" if odd_days else "")
        elif unit == "months" and days > 1.5 * _MONTH_DAYS:
            length = f"About {round(days / _MONTH_DAYS)} months: {length}"
        elif unit in ("hours", "minutes"):
            wait_s = abs(datetime.combine(day, time()).timestamp() - self._now())
            length = counted(
                round(wait_s / (HOUR_S if unit == "hours" else MINUTE_S)), unit.removesuffix("s")
            )
        what = date_words(day, with_year=day.year != today.year)
        if named.holiday:
            what = f"{named.holiday}, on {what}"
        return _say(f"{length} {'until' if day > today else 'since'} {what}.", partial(self._hear_date, unit))

    def _hear_day(self, request: Request) -> Plan | None:
        """Such as "and tomorrow?"."""
        named = self._whole_day(as_answer(tidy(request.text)))
        return self._other_day(named) if named else None

    def _hear_date(self, unit: str, request: Request) -> Plan | None:
        named = self._whole_day(as_answer(tidy(request.text)))
        return self._days_until(named, unit) if named else None

    def _whole_day(self, text: str, earliest: date | None = None) -> NamedDay | None:
        try:
            named = find_day(text, self._today(), earliest=earliest)
        except NoSuchDate:
            return None
        return named if named and not without("on|the|until|till", named.removed_from(text)) else None

    def _today(self) -> date:
        return time_at(None, self._now()).date()
