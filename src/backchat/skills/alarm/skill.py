"""Requests about alarms and reminders, in English: which one is meant, and what to do with it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta
from functools import partial

from backchat.skills.alarm.requests import AlarmRequest, AlarmVerb, read_alarm_request
from backchat.skills.alarm.setting import AlarmSetter
from backchat.skills.alarm.tools import (
    AlarmChoice,
    AlarmTools,
    alarm_call,
    alarm_words,
    choice_of,
    list_words,
)
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.parsing.dates import NamedDay, NoSuchDate
from backchat.skills.parsing.durations import MINUTE_S
from backchat.skills.parsing.times import DayPart, SpokenTime
from backchat.skills.parsing.when import When
from backchat.skills.parsing.words import TALK_ABOUT, as_answer, has, is_question, tidy
from backchat.skills.rings import plan_for_ring
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Alarm
from backchat.skills.timer.requests import TIMER_FOR_A_TIME
from backchat.skills.wording import duration_words

_NAME = "alarm"
_say = answering(_NAME)
_ASKS_A_FACT = r"remind me (?:what|who|how|where|why|which|when)(?! .*remind)"
_POSITIONS = {"1st": 0, "earlier": 0, "second": 1, "3rd": 2, "later": -1, "last": -1}


class AlarmSkill:
    name = _NAME

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._setter = AlarmSetter(schedule, self._hear_more)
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
            asked = read_alarm_request(text, datetime.fromtimestamp(self._schedule.now()).date())
        except NoSuchDate:
            return _say(NoSuchDate.SENTENCE)
        if not asked or not asked.is_named or not (asked.is_plain or request.is_about(_NAME)):
            return None
        is_talk = has(TALK_ABOUT, text) if asked.kind == "alarm" else has(_ASKS_A_FACT, text)
        return None if is_talk and asked.when == When() else self._carry_out(asked)

    def _carry_out(self, asked: AlarmRequest) -> Plan:
        if asked.verb is AlarmVerb.LEAVE:
            return _say(f"Okay, I'll leave the {asked.kind}s as they are.")
        if asked.verb is AlarmVerb.SET:
            return self._setter.set(asked)
        now = self._schedule.now()
        of_kind = [alarm for alarm in self._schedule.entries.alarms if alarm.kind == asked.kind]
        of_kind.sort(key=lambda alarm: alarm.due_at)
        if not of_kind and asked.moved_to.times:
            return self._setter.set(replace(asked, when=asked.moved_to))
        if not of_kind:
            return _say(list_words([], asked.kind, now))
        alarms = _matching(asked, of_kind)
        if not alarms:
            words = f"I can't find that one. You have {list_words(of_kind, asked.kind, now)}"
            return _say(words, partial(self._hear_which, asked, of_kind))
        if asked.verb is AlarmVerb.LIST:
            return self._list(asked, alarms)
        if len(alarms) == 1:
            return self._change(asked, alarms[0])
        if asked.verb is not AlarmVerb.CANCEL or not asked.means_all:
            question = f"You have {list_words(alarms, asked.kind, now)} Which one?"
            return _say(question, partial(self._hear_which, asked, alarms))
        if len(alarms) == len(of_kind) and not asked.when.day:
            return Plan(_NAME, (alarm_call("cancel", AlarmChoice(kind=asked.kind, all=True)),))
        plans = [self._change(asked, alarm) for alarm in alarms]
        refusal = next((plan for plan in plans if not plan.calls), None)
        return refusal or Plan(_NAME, tuple(call for plan in plans for call in plan.calls))

    def _list(self, asked: AlarmRequest, alarms: Sequence[Alarm]) -> Plan:
        now = self._schedule.now()
        words = list_words(alarms, asked.kind, now)
        if asked.means_next:
            wait_s = max(1, (alarms[0].due_at - now) // MINUTE_S) * MINUTE_S
            words = f"Next is your {alarm_words(alarms[0], now)}. That's in {duration_words(wait_s)}."
        return _say(words, partial(self._hear_more, alarms[0]) if len(alarms) == 1 else None)

    def _change(self, asked: AlarmRequest, alarm: Alarm) -> Plan:
        if asked.verb is AlarmVerb.MOVE:
            return self._move(asked, alarm)
        day = None if asked.is_exception else asked.when.day
        # "Tomorrow's" is one ring of a repeating alarm, but "the Wednesday alarm" is all of a weekly one.
        is_one_ring = day and alarm.weekdays and not (day.is_weekday and len(alarm.weekdays) == 1)
        if asked.verb is AlarmVerb.CANCEL and not is_one_ring:
            return Plan(_NAME, (alarm_call("cancel", choice_of(alarm)),))
        if day and day.day != alarm.local.date():
            return _say(f"That {alarm.kind} repeats. I can skip its next ring, or cancel it for good.")
        return Plan(_NAME, (alarm_call("skip", choice_of(alarm)),))

    def _move(self, asked: AlarmRequest, alarm: Alarm) -> Plan:
        local = alarm.local + timedelta(seconds=asked.moved_by_s)
        days_on = (local.date() - alarm.local.date()).days
        when = When(
            (SpokenTime(local.hour, local.minute, is_certain=True),),
            None if alarm.weekdays else NamedDay(local.date()),
            weekdays=tuple(sorted((weekday + days_on) % 7 for weekday in alarm.weekdays)),
            every_s=round(alarm.every_s),
        )
        again = AlarmRequest(AlarmVerb.SET, alarm.kind, when, alarm.label)
        if asked.moved_by_s:
            return self._setter.set(again, alarm)
        return self._setter.move(again, alarm, asked.moved_to)

    def _hear_which(self, asked: AlarmRequest, offered: Sequence[Alarm], request: Request) -> Plan | None:
        text = re.sub(r"^the |(?<=.) 1$", "", as_answer(tidy(request.text)))
        alarms = [alarm for alarm in offered if alarm in self._schedule.entries.alarms]
        if asked.verb is AlarmVerb.LIST or is_question(text):
            return None
        if re.fullmatch("(?:both|all)(?: of them)?", text) and asked.verb is AlarmVerb.CANCEL:
            return self._carry_out(replace(asked, means_all=True))
        if text in _POSITIONS:
            chosen = alarms[_POSITIONS[text] :][:1]
        else:
            given = self._read(f"cancel the {text}")
            is_a_choice = given and (given.label or given.when != When()) and not has("set|wake|remind", text)
            chosen = _matching(given, alarms) if given and is_a_choice else []
        return self._change(replace(asked, is_exception=False), chosen[0]) if len(chosen) == 1 else None

    def _hear_more(self, alarm: Alarm, request: Request) -> Plan | None:
        """Such as "cancel it" or "move it to 8", about the one that was just spoken of."""
        text = as_answer(tidy(request.text))
        if not has("it|that|undo|^cancel$", text) or alarm not in self._schedule.entries.alarms:
            return None
        asked = self._read(text)
        if not asked or asked.label or asked.verb not in (AlarmVerb.CANCEL, AlarmVerb.SKIP, AlarmVerb.MOVE):
            return None
        return self._change(asked, alarm) if _fits(asked, alarm) and not has("timer", text) else None

    def _read(self, text: str) -> AlarmRequest | None:
        try:
            return read_alarm_request(text, datetime.fromtimestamp(self._schedule.now()).date())
        except NoSuchDate:
            return None


def _matching(asked: AlarmRequest, alarms: Sequence[Alarm]) -> list[Alarm]:
    found = [alarm for alarm in alarms if _fits(asked, alarm)]
    if not found and asked.verb is AlarmVerb.LIST and not asked.is_plain:  # its stray words were no name
        found = [alarm for alarm in alarms if _fits(replace(asked, label=""), alarm)]
    if asked.means_next:
        found = found[:1]
    if asked.is_exception and found:
        return [alarm for alarm in alarms if alarm not in found]
    return found


def _fits(asked: AlarmRequest, alarm: Alarm) -> bool:
    """Whether it is all that the request says of it."""
    when, local = asked.when, alarm.local
    readings = {clock for spoken in when.times for clock in spoken.during(when.part).readings()}
    if readings and time(local.hour, local.minute) not in readings:
        return False
    if when.part and not readings and (local.hour < 12) != (when.part is DayPart.MORNING):
        return False
    if when.day and local.date() != when.day.day and when.day.day.weekday() not in alarm.weekdays:
        return False
    if when.weekdays and not {*when.weekdays} & {*alarm.weekdays}:
        return False
    # Only a word's start is compared, so that "calling" finds "call".
    return all(word[:4] in alarm.label for word in asked.label.split())
