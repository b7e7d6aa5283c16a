"""Requests about alarms and reminders, in English: which one is meant, and what to do with it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time

from backchat.brain.brain import ToolCall
from backchat.skills.alarm.fragments import read_alarm_fragment
from backchat.skills.alarm.requests import (
    AlarmRequest,
    AlarmVerb,
    Which,
    read_alarm_request,
    with_its_phrase_read,
)
from backchat.skills.alarm.setting import AlarmSetter
from backchat.skills.alarm.tools import AlarmChoice, AlarmTools, alarm_call, choice_of
from backchat.skills.parsing.dates import NoSuchDate
from backchat.skills.parsing.durations import MINUTE_S
from backchat.skills.parsing.times import DayPart
from backchat.skills.parsing.when import When
from backchat.skills.parsing.words import TALK_ABOUT, has
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.alarm_words import alarm_name, alarm_words, description, list_words
from backchat.skills.schedule.entries import Alarm
from backchat.skills.schedule.rings import RingRequest, Rings
from backchat.skills.schedule.skill import ScheduleSkill
from backchat.skills.skill import Action, Answer, Attention, Plan, Question, Refusal, Sentence, Subject
from backchat.skills.surroundings import AlarmLife, Surroundings
from backchat.skills.wording import duration_words
from backchat.tools.tool import Arguments, Tool

_MAY_BE_OURS = re.compile(r"alarm|remind|remainder|wake|timer|nudge|ping|alert|notify")
_ASKS_ABOUT_MEMORY = re.compile(r"\bwill you remember\b(?!.*\d)", re.IGNORECASE)
_ASKS_A_FACT = r"remind me (?:what|who|how|where|why|which|when)(?! .*remind)"
_SET = "alarm.set"
_WARNINGS = {
    AlarmLife.WHILE_PAGE_IS_OPEN: "This page must stay open for it to ring.",
    AlarmLife.THIS_CALL: "It ends with this call.",
}


def make(surroundings: Surroundings) -> "AlarmSkill | None":
    if surroundings.settings.lang != "en":
        return None
    return AlarmSkill(surroundings.schedule, surroundings.alarm_life)


def _tools(schedule: Schedule) -> list[Tool]:
    return [*AlarmTools(schedule).tools(), *Rings(AlarmSkill.name, schedule).tools()]


class AlarmSkill(ScheduleSkill[AlarmRequest | RingRequest]):
    name = "alarm"
    ability = "set alarms and reminders"
    request_type = AlarmRequest
    own_fields = ("verb", "label", "when", "which", "moved_by_s", "minutes_past")

    def __init__(self, schedule: Schedule, life: AlarmLife = AlarmLife.KEPT) -> None:
        super().__init__(schedule, _tools)
        self.tools = [self._with_warning(tool) if tool.schema.name == _SET else tool for tool in self.tools]
        self._life = life
        self._warning = _WARNINGS.get(life, "")
        self._rings = Rings(self.name, schedule)
        self._setter = AlarmSetter(schedule)

    def rehearse(self, calls: Sequence[ToolCall]) -> Sequence[str] | None:
        results = super().rehearse(calls)
        if results and self._warning and calls[-1].name == _SET:
            return [*results[:-1], f"{results[-1]} {self._warning}"]
        return results

    def _with_warning(self, tool: Tool) -> Tool:
        """A page's user is told once. An alarm that will be lost is always worth a word."""

        def run(arguments: Arguments) -> str:
            assert tool.run
            words = f"{tool.run(arguments)} {self._warning}".strip()
            if self._life is AlarmLife.WHILE_PAGE_IS_OPEN:
                self._warning = ""
            return words

        return replace(tool, run=run)

    def vocabulary(self) -> Sequence[str]:
        return ["set an alarm", "cancel the alarm", "alarms", "wake me up", "remind me", "reminder", "snooze"]

    def attention(self) -> Attention:
        return self._rings.attention()

    def read(self, sentence: Sentence) -> AlarmRequest | RingRequest | None:
        if to_the_ring := self._rings.read(sentence):
            return to_the_ring
        text = sentence.tidy
        if _ASKS_ABOUT_MEMORY.search(sentence.text) or not (sentence.is_meant or _MAY_BE_OURS.search(text)):
            return None
        names = [alarm_name(alarm).lower() for alarm in self.schedule.entries.alarms]
        try:
            heard = read_alarm_request(text, self._today(), names)
        except NoSuchDate:
            is_ours = sentence.is_meant or has("alarms?|remind(?:ers?)?|wake", text)
            return AlarmRequest(has_no_such_date=True) if is_ours else None
        if not heard or not (heard.is_plain or sentence.is_meant):
            return None
        request = heard.request
        is_talk = has(TALK_ABOUT, text) if request.kind == "alarm" else has(_ASKS_A_FACT, text)
        return None if is_talk and request.when == When() and request.which.when == When() else request

    def read_fragment(
        self, fragment: Sentence, earlier: AlarmRequest | RingRequest
    ) -> AlarmRequest | RingRequest | None:
        if isinstance(earlier, RingRequest):
            return self._rings.read_fragment(fragment, earlier)
        try:
            details = read_alarm_fragment(fragment, earlier, self._today())
        except NoSuchDate:
            return AlarmRequest(has_no_such_date=True) if earlier.verb is AlarmVerb.SET else None
        # Any words could be a name, so they are one only if something has it.
        is_unknown_name = details and details.which.label and not _matching(details, self._of_kind(earlier))
        return None if is_unknown_name else details

    def plan(self, request: AlarmRequest | RingRequest) -> Plan | None:
        if isinstance(request, RingRequest):
            return self._rings.plan(request)
        request = with_its_phrase_read(request, self._today())
        if request.is_another:
            request = replace(request, verb=AlarmVerb.SET, is_another=False)
        if request.has_no_such_date:
            return Refusal(NoSuchDate.SENTENCE, settled=replace(request, has_no_such_date=False))
        if request.verb is AlarmVerb.LEAVE:
            return Answer(f"Okay, I'll leave the {request.kind}s as they are.")
        if request.verb is AlarmVerb.SET:
            return self._setter.set(request)
        now, of_kind = self.schedule.now(), self._of_kind(request)
        if not of_kind and request.verb is AlarmVerb.MOVE and request.when.times:
            when = request.which.when.updated(request.when)
            return self._setter.set(
                AlarmRequest(kind=request.kind, label=request.which.label, when=when, is_guess=True)
            )
        if not of_kind:
            return Answer(list_words([], request.kind, now), settled=request)
        alarms = _matching(request, of_kind)
        if not alarms:
            words = f"I can't find that one. You have {list_words(of_kind, request.kind, now)}"
            return Question(words, self._choices(request, of_kind), settled=request)
        if request.verb is AlarmVerb.LIST:
            return self._list(request, alarms)
        if len(alarms) == 1:
            return self._change(request, alarms[0])
        if request.verb is AlarmVerb.CANCEL and request.which.means_all:
            return self._cancel_several(request, alarms)
        question = f"You have {list_words(alarms, request.kind, now)} Which one?"
        for_all = replace(request, which=replace(request.which, means_all=True))
        return Question(question, self._choices(request, alarms), for_all, settled=request)

    def _choices(self, request: AlarmRequest, alarms: Sequence[Alarm]) -> dict[str, AlarmRequest]:
        day = When() if request.which.is_exception else When(day=request.which.when.day)
        return {
            description(alarm, self.schedule.now()): replace(request, which=Which(day, id=alarm.id))
            for alarm in alarms
        }

    def _list(self, request: AlarmRequest, alarms: Sequence[Alarm]) -> Answer:
        now = self.schedule.now()
        words = list_words(alarms, request.kind, now)
        if request.which.means_next:
            wait_s = max(1, (alarms[0].due_at - now) // MINUTE_S) * MINUTE_S
            words = f"Next is your {alarm_words(alarms[0], now)}. That's in {duration_words(wait_s)}."
        if len(alarms) > 1:
            are_all = len(alarms) == len(self._of_kind(request))
            return Answer(words, subjects=[Subject(f"my {request.kind}")] if are_all else [], settled=request)
        settled = replace(request, which=Which(id=alarms[0].id))
        return Answer(words, subjects=[Subject(alarm_name(alarms[0]))], settled=settled)

    def _cancel_several(self, request: AlarmRequest, alarms: Sequence[Alarm]) -> Plan:
        undo, settled = [_restoring(alarms)], replace(request, is_guess=False)
        if len(alarms) == len(self._of_kind(request)) and not request.which.when.day:
            call = alarm_call("cancel", AlarmChoice(kind=request.kind, all=True))
            return Action(
                f"Cancel all your {request.kind}s", [call], None, undo, request.is_guess, settled=settled
            )
        calls: list[ToolCall] = []
        for plan in (self._change(request, alarm) for alarm in alarms):
            if not isinstance(plan, Action):
                return plan
            calls += plan.calls
        return Action(
            f"Cancel {len(alarms)} {request.kind}s", calls, None, undo, request.is_guess, settled=settled
        )

    def _change(self, request: AlarmRequest, alarm: Alarm) -> Plan:
        if request.verb is AlarmVerb.MOVE:
            return self._setter.move(request, alarm)
        day = None if request.which.is_exception else request.which.when.day
        # "Tomorrow's" is one ring of a repeating alarm, but "the Wednesday alarm" is all of a weekly one.
        is_one_ring = day and alarm.weekdays and not (day.is_weekday and len(alarm.weekdays) == 1)
        verb = "cancel" if request.verb is AlarmVerb.CANCEL and not is_one_ring else "skip"
        if verb == "skip" and day and day.day != alarm.local.date():
            return Refusal(f"That {alarm.kind} repeats. I can skip its next ring, or cancel it for good.")
        return Action(
            f"{verb.capitalize()} the {alarm_words(alarm, self.schedule.now())}",
            [alarm_call(verb, choice_of(alarm))],
            undo=[_restoring([alarm])],
            is_guess=request.is_guess,
            subjects=[Subject(alarm_name(alarm))],
            settled=replace(request, is_guess=False),
        )

    def _of_kind(self, request: AlarmRequest) -> list[Alarm]:
        """The next to ring first."""
        alarms = (alarm for alarm in self.schedule.entries.alarms if alarm.kind == request.kind)
        return sorted(alarms, key=lambda alarm: alarm.due_at)

    def _today(self) -> date:
        return datetime.fromtimestamp(self.schedule.now()).date()


def _restoring(alarms: Sequence[Alarm]) -> ToolCall:
    return ToolCall("alarm.restore", {"ids": [alarm.id for alarm in alarms]})


def _matching(request: AlarmRequest, alarms: Sequence[Alarm]) -> list[Alarm]:
    which = request.which
    if which.id or which.name:
        return [alarm for alarm in alarms if alarm.id == which.id or alarm_name(alarm).lower() == which.name]
    found = [alarm for alarm in alarms if _fits(which, alarm)]
    if not found and which.may_be_no_name:
        found = [alarm for alarm in alarms if _fits(replace(which, label=""), alarm)]
    if which.means_next:
        found = found[:1]
    if which.position is not None:
        found = found[which.position :][:1]
    if which.is_exception and found:
        return [alarm for alarm in alarms if alarm not in found]
    return found


def _fits(which: Which, alarm: Alarm) -> bool:
    """Whether it is all that the request says of it."""
    when, local = which.when, alarm.local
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
    return all(re.search(rf"\b{re.escape(word[:4])}", alarm.label.lower()) for word in which.label.split())
