"""Setting or moving an alarm, and asking for whatever is missing."""

import calendar
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.alarm.requests import AlarmRequest, Which
from backchat.skills.alarm.tools import DAY_CODES, AlarmChoice, NewAlarm, alarm_call, built_alarm
from backchat.skills.parsing.dates import NamedDay
from backchat.skills.parsing.durations import MINUTE_S
from backchat.skills.parsing.times import DayPart, SpokenTime
from backchat.skills.parsing.when import When
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.alarm_words import alarm_name, description
from backchat.skills.schedule.entries import Alarm
from backchat.skills.skill import Action, Plan, Question, Refusal, Subject
from backchat.skills.wording import WEEKDAYS, listed, which_half_words

_SMALL_HOURS_END = time(4)  # until then, "tomorrow" may mean the day that has already begun
_ASLEEP_OR_AFTERNOON = {0, 1, 2, 3, 4, 5}
_WAKING_HOURS = {5, 6, 7, 8}
_ODD_REPEAT = (
    "I can repeat it on days of the week, or every so many minutes, hours, days, weeks, months or years, "
    "and until a date. But not like that."
)


class AlarmSetter:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def set(self, request: AlarmRequest) -> Plan:
        when = replace(request.when, part=request.when.part or self._likely_part(request))
        request = replace(request, when=replace(self._settled(when), part=request.when.part), which=Which())
        if request.kind == "reminder" and not request.label and not request.when.has_time:
            return Question("What should I remind you about?", settled=request)
        wanted = self._wanted(request)
        if not isinstance(wanted, dict):
            return wanted
        now, alarms = self._schedule.now(), list(wanted.values())
        # What was set already is not taken back with this request.
        added = [new for new in alarms if not any(map(new.is_same_as, self._schedule.entries.alarms))]
        article = "an" if request.kind == "alarm" else "a"
        return Action(
            f"Set {article} {request.kind} for {listed([description(alarm, now) for alarm in alarms])}",
            [alarm_call("set", new) for new in wanted],
            undo=[alarm_call("cancel", _newest_like(alarm)) for alarm in added],
            is_guess=request.is_guess or request.when.is_doubtful,
            subjects=[Subject(alarm_name(alarm)) for alarm in alarms],
            settled=replace(
                request,
                when=replace(request.when, is_doubtful=False),
                is_guess=False,
                which=Which(name=alarm_name(alarms[-1]).lower()),
            ),
        )

    def move(self, request: AlarmRequest, alarm: Alarm) -> Plan:
        if request.minutes_past:
            by_s = _minutes_to(request.minutes_past, alarm.local) * MINUTE_S
            request = replace(request, minutes_past=0, moved_by_s=by_s, when=When())
        unmoved = replace(
            request, which=Which(id=alarm.id), moved_by_s=0, is_whole_time=False, is_guess=False
        )
        if request.when == When() and not request.moved_by_s and not request.label:
            return Question("To what time?", settled=unmoved)
        when = _when_of(alarm, request.moved_by_s)
        if request.is_whole_time:
            when = self._settled(request.when)
        elif not request.moved_by_s:
            when = self._settled(when.followed_by(request.when))
        wanted = self._wanted(replace(unmoved, when=when, label=request.label or alarm.label))
        if not isinstance(wanted, dict):
            return replace(wanted, settled=unmoved)
        if len(wanted) > 1:
            return Question("To what time?", settled=replace(unmoved, when=When()))
        [(new, moved)] = wanted.items()
        return Action(
            f"Move the {alarm.kind} to {description(moved, self._schedule.now())}",
            [ToolCall("alarm.move", {"id": alarm.id, **alarm_call("set", new).arguments})],
            undo=[ToolCall("alarm.restore", {"ids": [alarm.id]})],
            is_guess=request.is_guess or request.when.is_doubtful,
            subjects=[Subject(alarm_name(moved))],
            settled=replace(unmoved, when=replace(when, part=None, is_doubtful=False), label=moved.label),
        )

    def _wanted(self, request: AlarmRequest) -> dict[NewAlarm, Alarm] | Question | Refusal:
        """Each call's arguments with the alarm that it would make, or else why there is none yet."""
        if request.when.repeats_oddly:
            return Refusal(_ODD_REPEAT, settled=replace(request, when=request.when.once()))
        if question := self._question(request):
            return Question(question, settled=request)
        times: Sequence[SpokenTime | None] = request.when.times or [None]
        wanted = [self._new_alarm(request, spoken) for spoken in times]
        try:
            return {new: built_alarm(new, self._schedule.entries, self._schedule.now()) for new in wanted}
        except BackchatError as error:
            return Refusal(str(error), settled=request)

    def _question(self, request: AlarmRequest) -> str | None:
        """About the first thing that is missing or unclear."""
        when, present = request.when, self._present()
        if not when.has_time:
            if request.kind == "alarm":
                return "For what time?"
            return "When should I remind you?" if when == When() else "At what time?"
        if when.is_day_unclear or (when.every_months and not when.day):
            return "On which day?"
        if unsure := next((spoken for spoken in when.times if not spoken.is_certain), None):
            return which_half_words(unsure.clock)
        if when.day and when.day.is_tomorrow and present.time() < _SMALL_HOURS_END:
            today, tomorrow = WEEKDAYS[present.weekday()], WEEKDAYS[when.day.day.weekday()]
            return f"It's past midnight. Do you mean today, {today}, or {tomorrow}?"
        return None

    def _likely_part(self, request: AlarmRequest) -> DayPart | None:
        """Where hardly anyone would mean the other half of the day. The reply says which was taken."""
        when = request.when
        hours = {spoken.clock.hour % 12 for spoken in when.times if not spoken.is_certain}
        if not hours or when.every_s:
            return None
        if request.kind == "reminder":
            readings, now = when.times[0].readings(), self._present().time()
            is_later_today = not (when.day or when.repeats) and readings[0] < now < readings[-1]
            return DayPart.AFTERNOON if is_later_today or hours <= _ASLEEP_OR_AFTERNOON else None
        is_for_waking = not request.label and (when.weekdays or (when.day and when.day.is_tomorrow))
        return DayPart.MORNING if is_for_waking and hours <= _WAKING_HOURS else None

    def _settled(self, when: When) -> When:
        """With AM or PM wherever it can be known. Once 5 in the morning has passed, "at 5 today" is PM."""
        if when.delay_s and (when.times or when.day):  # they contradict each other
            return replace(when, times=(), delay_s=0)
        present = self._present()
        is_today = when.day and when.day.day == present.date() and not when.day.is_weekday
        times = []
        for spoken in (each.during(when.part) for each in when.times):
            has_passed = is_today and not when.repeats and spoken.readings()[0] <= present.time()
            times.append(spoken.during(DayPart.AFTERNOON) if has_passed else spoken)
        return replace(when, times=tuple(times))

    def _new_alarm(self, request: AlarmRequest, spoken: SpokenTime | None) -> NewAlarm:
        when = request.when
        day = self._day_of(spoken, when.day) if spoken and when.day else None
        early = (
            self._in_this_short_month(when, spoken) if spoken and day and day.day == when.month_day else None
        )
        days_on = spoken.days_on if spoken else 0
        weekdays = sorted((weekday + days_on) % 7 for weekday in when.weekdays)
        if when.is_weekly and not weekdays:
            weekdays = [(day or self._present()).weekday()]
        return NewAlarm(
            time=f"{spoken.clock:%H:%M}" if spoken else "",
            date=(early or day).isoformat() if day else "",
            seconds=when.delay_s,
            repeat=tuple(DAY_CODES[weekday] for weekday in weekdays),
            every_seconds=when.every_s,
            every_days=when.every_days,
            every_months=when.every_months,
            month_day=when.month_day if early else 0,
            until=f"{when.until:%Y-%m-%dT%H:%M}".removesuffix("T23:59") if when.until else "",
            for_seconds=when.lasts_s,
            label=request.label,
            kind=request.kind,
        )

    def _in_this_short_month(self, when: When, spoken: SpokenTime) -> date | None:
        """Its last day, which is when "the 31st of every month" first rings."""
        present = self._present()
        last = present.date().replace(day=calendar.monthrange(present.year, present.month)[1])
        is_due = last.day < when.month_day and datetime.combine(last, spoken.clock) > present
        return last if is_due else None

    def _day_of(self, spoken: SpokenTime, named: NamedDay) -> date:
        present = self._present()
        is_this_night = named.day == present.date() and present.time() < spoken.clock < _SMALL_HOURS_END
        day = named.day if is_this_night else named.day + timedelta(spoken.days_on)
        has_passed = datetime.combine(day, spoken.clock) <= present
        return day + timedelta(7) if named.is_weekday and has_passed else day

    def _present(self) -> datetime:
        return datetime.fromtimestamp(self._schedule.now())


def _newest_like(alarm: Alarm) -> AlarmChoice:
    """The time of "in an hour" is not known until the call is made."""
    clock = f"{alarm.at:%H:%M}" if isinstance(alarm.at, datetime) else ""
    return AlarmChoice(clock, label=alarm.label, kind=alarm.kind, newest=True)


def _minutes_to(minutes_past: int, moment: datetime) -> int:
    """From 7:00, "quarter to" is 6:45. From 7:30 it is 7:45."""
    minutes = minutes_past - moment.minute
    return minutes + 60 if minutes_past < 0 and moment.minute >= 15 else minutes


def _when_of(alarm: Alarm, shift_s: int) -> When:
    local = alarm.local + timedelta(seconds=shift_s)
    days_on = (local.date() - alarm.local.date()).days
    return When(
        (SpokenTime(local.hour, local.minute, is_certain=True),),
        None if alarm.weekdays else NamedDay(local.date()),
        weekdays=tuple(sorted((weekday + days_on) % 7 for weekday in alarm.weekdays)),
        every_s=round(alarm.every_s),
        every_days=alarm.every_days,
        every_months=alarm.every_months,
        until=alarm.until,
    )
