"""Setting an alarm: asking for whatever is missing, and taking corrections afterwards."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial

from backchat.errors import BackchatError
from backchat.skills.alarm.reminders import read_new_reminder, reminder_label
from backchat.skills.alarm.requests import AlarmRequest
from backchat.skills.alarm.tools import DAY_CODES, NewAlarm, alarm_call, built_alarm, choice_of, set_words
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.parsing.dates import NamedDay, NoSuchDate
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.parsing.times import DayPart, SpokenTime
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import as_answer, carries_on, is_question, tidy, without
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Alarm
from backchat.skills.wording import WEEKDAYS, which_half_words

_say = answering("alarm")
_SMALL_HOURS_END = time(4)  # until then, "tomorrow" may mean the day that has already begun
_ANSWER_FILLING = r"at|for|in|on|the|to|it|is|one|1|this|and|that|alarm|reminder|remind me|make|set|repeat"
_COMMIT_WITHIN_S = 30  # "in an hour" is counted from the commit, a moment after it was planned
_ODD_REPEAT = "I can repeat it on days of the week, or every so many minutes or hours, but not like that."


class AlarmSetter:
    """`hear_other` gets a follow-up about the new alarm that is not a correction of its time."""

    def __init__(self, schedule: Schedule, hear_other: Callable[[Alarm, Request], Plan | None]) -> None:
        self._schedule = schedule
        self._hear_other = hear_other

    def set(self, asked: AlarmRequest, replaced: Alarm | None = None) -> Plan:
        when = asked.when
        if when.repeats_oddly:
            return _say(_ODD_REPEAT)
        if when.delay_s and (when.times or when.day):  # they contradict each other
            return self.set(replace(asked, when=replace(when, times=(), delay_s=0)), replaced)
        if asked.kind == "reminder" and not asked.label and not when.has_time:
            return _say("What should I remind you about?", partial(self._hear_label, asked))
        hear_when = partial(self._hear_when, asked, replaced)
        times = [self._settled(spoken, when) for spoken in when.times]
        if question := self._question(asked, times):
            return _say(question, hear_when)
        now = self._schedule.now()
        wanted = [self._new_alarm(asked, spoken) for spoken in times] or [self._new_alarm(asked, None)]
        try:
            alarms = [built_alarm(new, self._schedule.entries, now) for new in wanted]
        except BackchatError as error:
            return _say(str(error), hear_when)
        calls = [alarm_call("cancel", choice_of(replaced))] if replaced else []
        calls += [alarm_call("set", new) for new in wanted]
        said = " ".join(set_words(alarm, now) for alarm in alarms)
        follow_up = partial(self._hear_correction, asked, alarms[0]) if len(alarms) == 1 else None
        return Plan("alarm", tuple(calls), said, follow_up=follow_up)

    def move(self, asked: AlarmRequest, alarm: Alarm, later: When) -> Plan:
        """`asked` describes the alarm as it is, and `later` what changes."""
        if later == When():
            return _say("To what time?", partial(self._hear_new_time, asked, alarm))
        when = replace(asked.when, part=None)
        if later.part and not later.times:  # "no, PM"
            when = replace(when, times=(SpokenTime(alarm.local.hour % 12 or 12, alarm.local.minute, False),))
        return self.set(replace(asked, when=when.updated(_near(later, alarm))), alarm)

    def _question(self, asked: AlarmRequest, times: list[SpokenTime]) -> str | None:
        """About the first thing that is missing or unclear."""
        when, present = asked.when, self._present()
        if not when.has_time:
            if asked.kind == "alarm":
                return "For what time?"
            return "When should I remind you?" if when == When() else "At what time?"
        if when.is_day_unclear:
            return "On which day?"
        if unsure := next((spoken for spoken in times if not spoken.is_certain), None):
            return which_half_words(unsure.clock)
        if when.day and when.day.is_tomorrow and present.time() < _SMALL_HOURS_END:
            today, tomorrow = WEEKDAYS[present.weekday()], WEEKDAYS[when.day.day.weekday()]
            return f"It's past midnight. Do you mean today, {today}, or {tomorrow}?"
        return None

    def _settled(self, spoken: SpokenTime, when: When) -> SpokenTime:
        """Once 5 in the morning has passed, "at 5 today" can mean only one thing."""
        spoken = spoken.during(when.part)
        present = self._present()
        is_today = when.day and when.day.day == present.date() and not when.day.is_weekday
        if is_today and spoken.readings()[0] <= present.time():
            return spoken.during(DayPart.AFTERNOON)
        return spoken

    def _new_alarm(self, asked: AlarmRequest, spoken: SpokenTime | None) -> NewAlarm:
        when = asked.when
        day = self._day_of(spoken, when.day) if spoken and when.day else None
        days_on = spoken.days_on if spoken else 0
        weekdays = sorted((weekday + days_on) % 7 for weekday in when.weekdays)
        if when.is_weekly and not weekdays:
            weekdays = [(day or self._present()).weekday()]
        return NewAlarm(
            time=f"{spoken.clock:%H:%M}" if spoken else "",
            date=day.isoformat() if day else "",
            seconds=when.delay_s,
            repeat=tuple(DAY_CODES[weekday] for weekday in weekdays),
            every_seconds=when.every_s,
            label=asked.label,
            kind=asked.kind,
        )

    def _day_of(self, spoken: SpokenTime, named: NamedDay) -> date:
        present = self._present()
        is_this_night = named.day == present.date() and present.time() < spoken.clock < _SMALL_HOURS_END
        day = named.day if is_this_night else named.day + timedelta(spoken.days_on)
        has_passed = datetime.combine(day, spoken.clock) <= present
        return day + timedelta(7) if named.is_weekday and has_passed else day

    def _hear_when(self, asked: AlarmRequest, replaced: Alarm | None, request: Request) -> Plan | None:
        later = self._answer(request)
        return self.set(replace(asked, when=asked.when.updated(later)), replaced) if later else None

    def _hear_new_time(self, asked: AlarmRequest, alarm: Alarm, request: Request) -> Plan | None:
        later = self._answer(request)
        return self.move(asked, alarm, later) if later else None

    def _hear_label(self, asked: AlarmRequest, request: Request) -> Plan | None:
        text = tidy(request.text)
        if is_question(text) or re.fullmatch("no|nothing|forget it|cancel(?: it| that)?", text):
            return None
        try:
            given = read_new_reminder(f"remind me to {reminder_label(text)}", self._present().date())
        except NoSuchDate:
            return _say(NoSuchDate.SENTENCE)
        if not given or not (given.label or given.when.has_time):
            return None
        return self.set(replace(asked, label=given.label, when=asked.when.updated(given.when)))

    def _hear_correction(self, asked: AlarmRequest, planned: Alarm, request: Request) -> Plan | None:
        """Such as "no, 7:30", "PM", "every day" or "and 8"."""
        alarm = next(reversed(self._schedule.entries.alarms), None)
        if not alarm or alarm.label != planned.label or abs(alarm.due_at - planned.due_at) > _COMMIT_WITHIN_S:
            return None
        answer = as_answer(tidy(request.text)).removeprefix("in ")
        if asked.when.delay_s and answer.isdecimal():  # "no, 30" keeps the unit
            unit_s = next(unit_s for unit_s in (HOUR_S, MINUTE_S, 1) if asked.when.delay_s % unit_s == 0)
            return self.set(replace(asked, when=When(delay_s=int(answer) * unit_s)), alarm)
        later = self._answer(request)
        if not later:
            return self._hear_other(alarm, request)
        if later.times and carries_on(request.text):
            return self.set(replace(asked, when=asked.when.updated(_near(later, alarm))))
        settled = tuple(self._settled(spoken, asked.when) for spoken in asked.when.times)
        return self.move(replace(asked, when=replace(asked.when, times=settled)), alarm, later)

    def _answer(self, request: Request) -> When | None:
        """The time that the request gives, if it gives nothing else."""
        try:
            later, rest = read_when(as_answer(tidy(request.text)), self._present().date())
        except NoSuchDate:
            return None
        return later if later != When() and not without(_ANSWER_FILLING, rest) else None

    def _present(self) -> datetime:
        return datetime.fromtimestamp(self._schedule.now())


def _near(later: When, alarm: Alarm) -> When:
    """A new hour with no AM or PM is the one nearer the old: 7 AM to "6" is AM, but 11 AM to "1" is PM."""

    def minutes_apart(reading: SpokenTime) -> int:
        apart = abs((reading.clock.hour - alarm.local.hour) * 60 + reading.clock.minute - alarm.local.minute)
        return min(apart, 24 * 60 - apart)

    parts = [later.part] if later.part else [DayPart.MORNING, DayPart.AFTERNOON]
    times = (min((spoken.during(part) for part in parts), key=minutes_apart) for spoken in later.times)
    return replace(later, times=tuple(times))
