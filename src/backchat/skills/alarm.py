"""Requests about alarms and reminders, in English."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import partial

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.alarm_tools import (
    DAY_CODES,
    AlarmChoice,
    AlarmTools,
    NewAlarm,
    alarm_words,
    built_alarm,
    list_words,
    set_words,
)
from backchat.skills.parsing.alarm_requests import AlarmRequest, AlarmVerb, read_alarm_request, reminder_label
from backchat.skills.parsing.dates import NamedDay, NoSuchDate
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.parsing.timer_requests import TIMER_FOR_A_TIME
from backchat.skills.parsing.times import DayPart, SpokenTime
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import TALK_ABOUT, as_answer, has, is_question, tidy, without
from backchat.skills.rings import plan_for_ring
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Alarm
from backchat.skills.skill import Plan, Request, answering
from backchat.skills.wording import WEEKDAYS, duration_words, which_half_words

_NAME = "alarm"
_say = answering(_NAME)
_ITS_WORDS = r"alarm\S*|remind\w*|remember|recall|forget|in mind|(?:wak(?:e|ing)|get(?:ting)?) me|i .*up"
_SMALL_HOURS_END = time(4)  # until then, "tomorrow" may mean the day that has already begun
_ANSWER_FILLING = (
    r"at|for|in|on|the|to|it|is|one|1|this|and|that|alarm|reminder|remind me|make|set|repeat|coming"
)


class AlarmSkill:
    name = _NAME

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self.tools = AlarmTools(schedule).tools()

    def vocabulary(self) -> Sequence[str]:
        return ["set an alarm", "cancel the alarm", "alarms", "wake me up", "remind me", "reminder", "snooze"]

    def plan(self, request: Request) -> Plan | None:
        if plan := plan_for_ring(self._schedule, request):
            return plan
        text = TIMER_FOR_A_TIME.sub("alarm", tidy(request.text))
        if not request.is_about(_NAME) and not has("alarms?|remind(?:ers?)?|remainder|wake", text):
            return None
        try:
            asked = read_alarm_request(text, self._present().date())
        except NoSuchDate:
            return _say("There is no such date.")
        if not asked or not (asked.is_plain or request.is_about(_NAME)):
            return None
        if asked.verb is not AlarmVerb.SET and not has(_ITS_WORDS, text):
            return None
        if has(TALK_ABOUT, text) and asked.kind == "alarm" and asked.when == When():
            return None
        if (
            asked.verb is AlarmVerb.SET
            and not asked.is_named
            and not has("up|awake|wake|woken|notif\\w+", text)
        ):
            return None
        return self._carry_out(asked)

    def _carry_out(self, asked: AlarmRequest) -> Plan:
        if asked.verb is AlarmVerb.LEAVE:
            return _say(f"Okay, I'll leave the {asked.kind}s as they are.")
        if asked.verb is AlarmVerb.SET:
            return self._set(asked)
        now = self._schedule.now()
        of_kind = [alarm for alarm in self._schedule.entries.alarms if alarm.kind == asked.kind]
        alarms = _matching(asked, of_kind)
        if not of_kind and asked.verb is AlarmVerb.MOVE and asked.moved_to.times:
            return self._set(replace(asked, when=asked.moved_to))
        if not alarms:
            none_such = "I can't find that one. You have " if of_kind else ""
            return _say(
                none_such + list_words(of_kind, asked.kind, now), partial(self._hear_which, asked, of_kind)
            )
        if asked.verb is AlarmVerb.LIST:
            words = list_words(alarms, asked.kind, now)
            if asked.means_next:
                wait_s = max(60, (alarms[0].due_at - now) // 60 * 60)
                words = f"Next is your {alarm_words(alarms[0], now)}. That's in {duration_words(wait_s)}."
            return _say(words, partial(self._hear_more, alarms[0]) if len(alarms) == 1 else None)
        if len(alarms) == 1:
            return self._change(asked, alarms[0])
        if asked.means_all and asked.verb is AlarmVerb.CANCEL:
            if len(alarms) == len(of_kind) and not asked.when.day:
                return Plan(_NAME, (_call("cancel", AlarmChoice(kind=asked.kind, all=True)),))
            return Plan(_NAME, tuple(call for alarm in alarms for call in self._change(asked, alarm).calls))
        question = f"You have {list_words(alarms, asked.kind, now)} Which one?"
        return _say(question, partial(self._hear_which, asked, alarms))

    def _set(self, asked: AlarmRequest, replaced: Alarm | None = None) -> Plan:
        """Sets it, or asks for the first thing that is missing."""
        when = asked.when
        hear_when = partial(self._hear_when, asked, replaced)
        if when.repeats_oddly:
            return _say(
                "I can repeat it on days of the week, or every so many minutes or hours, but not like that."
            )
        if not (when.times or when.delay_s or when.every_s):
            if asked.kind == "alarm":
                return _say("For what time?", hear_when)
            if not asked.label:
                return _say("What should I remind you about?", partial(self._hear_label, asked))
            return _say("At what time?" if when != When() else "When should I remind you?", hear_when)
        if when.delay_s and (when.times or when.day):
            return self._set(replace(asked, when=replace(when, times=(), delay_s=0)), replaced)
        if when.is_day_unclear:
            return _say("On which day?", hear_when)
        times = [self._settled(spoken, when) for spoken in when.times]
        if unsure := next((spoken for spoken in times if not spoken.is_certain), None):
            return _say(which_half_words(unsure.clock), hear_when)
        if question := self._which_tomorrow(when):
            return _say(question, hear_when)
        now = self._schedule.now()
        try:
            news = [self._new_alarm(asked, spoken) for spoken in times or [None]]
            alarms = [built_alarm(new, self._schedule.entries, now) for new in news]
        except BackchatError as error:
            return _say(str(error), hear_when)
        calls = [_call("cancel", _choice(replaced))] if replaced else []
        calls += [_call("set", new) for new in news]
        follow_up = partial(self._hear_correction, asked) if len(alarms) == 1 else None
        return Plan(
            _NAME, tuple(calls), " ".join(set_words(alarm, now) for alarm in alarms), follow_up=follow_up
        )

    def _settled(self, spoken: SpokenTime, when: When) -> SpokenTime:
        """ "At 5 today", said after 5 in the morning, can mean only one thing."""
        spoken = spoken.during(when.part)
        present = self._present()
        if when.day and when.day.day == present.date() and not when.day.is_weekday:
            if spoken.readings()[0] <= present.time():
                return spoken.during(DayPart.AFTERNOON)
        return spoken

    def _which_tomorrow(self, when: When) -> str | None:
        present = self._present()
        if not when.day or not when.day.is_tomorrow or present.time() >= _SMALL_HOURS_END:
            return None
        return f"It's past midnight. Do you mean today, {WEEKDAYS[present.weekday()]}, or {WEEKDAYS[when.day.day.weekday()]}?"

    def _new_alarm(self, asked: AlarmRequest, spoken: SpokenTime | None) -> NewAlarm:
        when = asked.when
        new = NewAlarm(seconds=when.delay_s, every_seconds=when.every_s, label=asked.label, kind=asked.kind)
        weekdays = when.weekdays
        if spoken:
            new.time = f"{spoken.clock:%H:%M}"
            day = self._day_of(spoken, when.day) if when.day else None
            new.date = day.isoformat() if day else ""
            weekdays = tuple(sorted((weekday + spoken.days_on) % 7 for weekday in weekdays))
            if when.is_weekly and not weekdays:
                weekdays = ((day or self._present()).weekday(),)
        new.repeat = tuple(DAY_CODES[weekday] for weekday in weekdays)
        return new

    def _day_of(self, spoken: SpokenTime, named: NamedDay) -> date:
        present = self._present()
        is_this_night = named.day == present.date() and present.time() < spoken.clock < _SMALL_HOURS_END
        day = named.day if is_this_night else named.day + timedelta(spoken.days_on)
        has_passed = datetime.combine(day, spoken.clock) <= present
        return day + timedelta(7) if named.is_weekday and has_passed else day

    def _change(self, asked: AlarmRequest, alarm: Alarm) -> Plan:
        day = asked.when.day
        is_one_ring = (
            day is not None and bool(alarm.weekdays) and not (day.is_weekday and len(alarm.weekdays) == 1)
        )
        if asked.verb is AlarmVerb.SKIP or (asked.verb is AlarmVerb.CANCEL and is_one_ring):
            if day and day.day != alarm.local.date():
                return _say(f"That {alarm.kind} repeats. I can skip its next ring, or cancel it for good.")
            return Plan(_NAME, (_call("skip", _choice(alarm)),))
        if asked.verb is AlarmVerb.CANCEL:
            return Plan(_NAME, (_call("cancel", _choice(alarm)),))
        local = alarm.local + timedelta(seconds=asked.moved_by_s)
        when = When(
            (SpokenTime(local.hour, local.minute, True, 0, 0),),
            None if alarm.weekdays else NamedDay(local.date(), 0, 0),
            weekdays=alarm.weekdays,
            every_s=round(alarm.every_s),
        )
        moved = AlarmRequest(AlarmVerb.SET, alarm.kind, when, alarm.label)
        if asked.moved_by_s:
            return self._set(moved, alarm)
        if asked.moved_to == When():
            return _say("To what time?", partial(self._hear_new_time, moved, alarm))
        return self._move(moved, alarm, asked.moved_to)

    def _move(self, asked: AlarmRequest, alarm: Alarm, later: When) -> Plan:
        """A new hour with no AM or PM is the one nearer the old: 7 AM to "6", but 11 AM to "1"."""
        if later.times and not later.part:
            later = replace(
                later, times=tuple(_nearest(spoken, alarm.local.time()) for spoken in later.times)
            )
        when = asked.when
        if later.part and not later.times:
            when = replace(
                when, times=(SpokenTime(alarm.local.hour % 12 or 12, alarm.local.minute, False, 0, 0),)
            )
        return self._set(replace(asked, when=replace(when, part=None).updated(later)), alarm)

    def _hear_when(self, asked: AlarmRequest, replaced: Alarm | None, request: Request) -> Plan | None:
        later = self._answer(request)
        return self._set(replace(asked, when=asked.when.updated(later)), replaced) if later else None

    def _hear_new_time(self, asked: AlarmRequest, alarm: Alarm, request: Request) -> Plan | None:
        later = self._answer(request)
        return self._move(asked, alarm, later) if later else None

    def _hear_label(self, asked: AlarmRequest, request: Request) -> Plan | None:
        text = tidy(request.text)
        if is_question(text) or not reminder_label(text) or re.fullmatch("no|nothing|forget it", text):
            return None
        try:
            given = read_alarm_request(f"remind me to {reminder_label(text)}", self._present().date())
        except NoSuchDate:
            return _say("There is no such date.")
        return (
            self._set(replace(asked, label=given.label, when=asked.when.updated(given.when)))
            if given
            else None
        )

    def _hear_which(self, asked: AlarmRequest, alarms: Sequence[Alarm], request: Request) -> Plan | None:
        text = as_answer(tidy(request.text))
        alarms = sorted((alarm for alarm in alarms if alarm in self._schedule.entries.alarms), key=_due_at)
        if asked.verb is AlarmVerb.LIST or is_question(text) or len(text.split()) > 6:
            return None
        if has("both|all", text) and asked.verb is AlarmVerb.CANCEL:
            return self._carry_out(replace(asked, means_all=True))
        if place := re.fullmatch(r"(?:the )?(1st|second|3rd|last|earlier|later)(?: 1)?", text):
            index = {"1st": 0, "earlier": 0, "second": 1, "3rd": 2}.get(place[1], -1)
            chosen = alarms[index:][:1]
        else:
            given = self._read(f"cancel the {re.sub(r'(?<=.) 1$', '', text).removeprefix('the ')}")
            chosen = _matching(given, alarms) if given and (given.label or given.when != When()) else []
        return self._change(asked, chosen[0]) if len(chosen) == 1 else None

    def _hear_correction(self, asked: AlarmRequest, request: Request) -> Plan | None:
        """After one is set: "no, 7:30", "PM", "every day", or anything that `_hear_more` takes."""
        if not self._schedule.entries.alarms:
            return None
        alarm = self._schedule.entries.alarms[-1]
        answer = as_answer(tidy(request.text)).removeprefix("in ")
        if asked.when.delay_s and answer.isdecimal():  # "no, 30" keeps the unit
            unit_s = next(unit_s for unit_s in (HOUR_S, MINUTE_S, 1) if asked.when.delay_s % unit_s == 0)
            return self._set(replace(asked, when=When(delay_s=int(answer) * unit_s)), alarm)
        later = self._answer(request)
        if not later:
            return self._hear_more(alarm, request)
        if later.times and re.match(r"\W*and\b", request.text, re.IGNORECASE):
            times = tuple(_nearest(spoken.during(later.part), alarm.local.time()) for spoken in later.times)
            return self._set(replace(asked, when=asked.when.updated(replace(later, times=times))))
        settled = tuple(spoken.during(asked.when.part) for spoken in asked.when.times)
        return self._move(replace(asked, when=replace(asked.when, times=settled)), alarm, later)

    def _hear_more(self, alarm: Alarm, request: Request) -> Plan | None:
        """ "Cancel it" or "move it to 8", about the one that was just spoken of."""
        text = as_answer(tidy(request.text))
        if not has("it|that|undo", text) or alarm not in self._schedule.entries.alarms:
            return None
        asked = self._read(text)
        if not asked or asked.label or asked.verb not in (AlarmVerb.CANCEL, AlarmVerb.SKIP, AlarmVerb.MOVE):
            return None
        return self._change(asked, alarm)

    def _answer(self, request: Request) -> When | None:
        """The time that the request gives, if it gives nothing else."""
        try:
            later, rest = read_when(as_answer(tidy(request.text)), self._present().date())
        except NoSuchDate:
            return None
        return later if later != When() and not without(_ANSWER_FILLING, rest) else None

    def _read(self, text: str) -> AlarmRequest | None:
        try:
            return read_alarm_request(text, self._present().date())
        except NoSuchDate:
            return None

    def _present(self) -> datetime:
        return datetime.fromtimestamp(self._schedule.now())


def _matching(asked: AlarmRequest, alarms: Sequence[Alarm]) -> list[Alarm]:
    """Those that fit all that was said of them, soonest first."""
    when = asked.when
    tests: list[Callable[[Alarm], bool]] = []
    if when.times:
        readings = {clock for spoken in when.times for clock in spoken.during(when.part).readings()}
        tests.append(lambda alarm: time(alarm.local.hour, alarm.local.minute) in readings)
    elif when.part:
        tests.append(lambda alarm: (alarm.local.hour < 12) == (when.part is DayPart.MORNING))
    if day := when.day:
        tests.append(lambda alarm: alarm.local.date() == day.day or day.day.weekday() in alarm.weekdays)
    if when.weekdays:
        tests.append(lambda alarm: bool({*when.weekdays} & {*alarm.weekdays}))
    if asked.label:
        tests.append(lambda alarm: all(word[:4] in alarm.label for word in asked.label.split()))
    found = sorted((alarm for alarm in alarms if all(test(alarm) for test in tests)), key=_due_at)
    if not found and asked.verb is AlarmVerb.LIST and asked.label and not asked.is_plain:
        return _matching(replace(asked, label=""), alarms)
    return found[:1] if asked.means_next else found


def _due_at(alarm: Alarm) -> float:
    return alarm.due_at


def _nearest(spoken: SpokenTime, old: time) -> SpokenTime:
    def minutes_apart(reading: SpokenTime) -> int:
        apart = abs((reading.clock.hour - old.hour) * 60 + reading.clock.minute - old.minute)
        return min(apart, 1440 - apart)

    return min(spoken.during(DayPart.MORNING), spoken.during(DayPart.AFTERNOON), key=minutes_apart)


def _choice(alarm: Alarm) -> AlarmChoice:
    return AlarmChoice(f"{alarm.local:%H:%M}", alarm.local.date().isoformat(), alarm.label, alarm.kind)


def _call(verb: str, arguments: NewAlarm | AlarmChoice) -> ToolCall:
    return ToolCall(f"alarm.{verb}", msgspec.json.decode(msgspec.json.encode(arguments)))
