"""Another room's timers and alarms: "How long is left on the kitchen timer?"

The room's name is taken out of the sentence, and the rest goes to the timer and alarm skills, made on that
room's schedule. So whatever can be asked here can be asked of there.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.household.rooms import comparable
from backchat.skills.alarm.skill import AlarmSkill
from backchat.skills.merging import merged
from backchat.skills.parsing.words import has, tidy
from backchat.skills.rooms.announcing import SKILL
from backchat.skills.rooms.directory import Rooms
from backchat.skills.rooms.room import Room
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.rings import RingRequest
from backchat.skills.skill import Action, Kind, Link, Plan, Question, Sentence, Skill
from backchat.skills.timer.skill import TimerSkill
from backchat.skills.tooling import typed_tool
from backchat.tools.tool import Effects

_NOUNS = {TimerSkill.name: r"timers?", AlarmSkill.name: r"alarms?|reminders?|wake"}
# "Set a kitchen timer" names a timer, and not a room.
_MENTION = r"\bin (?:the |my )?{name}(?: |$)|(?<!\ba )(?<!\ban )\b{name}(?:'s)? (?=timer|alarm|remind)"
_DICTATES = r"remind me|(?:set|add|create|make) .*reminder"  # the room is then a part of what to remember
_STATES = r"(?:my|the|our|i|we|it|that|there)\b"
_SILENCES = r"stop|silence|dismiss|off"


@dataclass(frozen=True)
class Elsewhere:
    room: Room
    skill: str
    request: Any  # of that skill
    is_guess: bool = False


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    room: str
    tool: str
    arguments: dict[str, Any] = {}


class OtherSchedules:
    def __init__(self, rooms: Rooms, here: Room | None, own_schedule: Schedule) -> None:
        self._rooms = rooms
        self._here = here
        self._own_schedule = own_schedule
        self._made: WeakKeyDictionary[Room, dict[str, Skill[Any]]] = WeakKeyDictionary()
        description = "Call a timer or alarm tool in another room."
        self.tool = typed_tool(f"{SKILL}.call", description, _Call, self._run, Effects.ALLOWED)

    def read(self, text: str) -> Elsewhere | None:
        """`text` is tidy."""
        if has(_DICTATES, text):
            return None
        # The longest name first, so that "guest bedroom" is not taken for "bedroom".
        for room in sorted(self._named_rooms(), key=lambda room: len(room.name), reverse=True):
            name = re.escape(tidy(comparable(room.name)))
            rest, mentions = re.subn(_MENTION.format(name=name), "", text, count=1)
            if name and mentions:
                is_a_label = any(has(name, each.label.lower()) for each in self._own_schedule.entries.pending)
                return None if is_a_label else self._read_in(room, rest.strip())
        return None

    def read_fragment(self, fragment: Sentence, earlier: Elsewhere) -> Elsewhere | None:
        skill = self._skills(earlier.room)[earlier.skill]
        details = skill.read_fragment(fragment, earlier.request)
        if details is None:
            return None
        left_out = skill.own_fields if fragment.link is Link.ANOTHER else ()
        return replace(earlier, request=merged(details, earlier.request, left_out))

    def plan(self, asked: Elsewhere) -> Plan | None:
        """That room's plan, with the room put back into everything that the dialogue may come back with."""
        room, skill = asked.room, self._skills(asked.room)[asked.skill]
        plan = skill.plan(asked.request)
        if plan is None:
            return None

        def there(request: Any) -> Elsewhere | None:
            return None if request is None else Elsewhere(room, asked.skill, request)

        where = f" in {room.spoken_name}"
        subjects = [
            replace(each, words=each.words + where) if each.kind is Kind.THING else each
            for each in plan.subjects
        ]
        plan = replace(plan, subjects=subjects, settled=there(plan.settled))
        if isinstance(plan, Action):
            results = [plan.say] if plan.say else skill.rehearse(plan.calls)
            return replace(
                plan,
                summary=plan.summary + where,
                calls=self._calls(room, plan.calls),
                undo=self._calls(room, plan.undo),
                say=self._placed(room, " ".join(results)) if results else None,
                kind=plan.kind or " ".join(sorted({call.name for call in plan.calls})),
                is_guess=plan.is_guess or asked.is_guess,
            )
        if isinstance(plan, Question):
            choices = {words: there(request) for words, request in plan.choices.items()}
            plan = replace(plan, choices=choices, if_all=there(plan.if_all), if_yes=there(plan.if_yes))
        return replace(plan, words=self._placed(room, plan.words))

    def _read_in(self, room: Room, text: str) -> Elsewhere | None:
        skills = self._skills(room)
        for name, skill in skills.items():  # people call any ring an alarm
            if isinstance(request := skill.read(Sentence(text)), RingRequest):
                return Elsewhere(room, name, request)
        for name, skill in skills.items():
            if not has(_NOUNS[name], text):
                continue
            if request := skill.read(Sentence(text)):
                # From another room, the user cannot tell that the ring has already been stopped.
                return Elsewhere(
                    room, name, request, is_guess=name == AlarmSkill.name and has(_SILENCES, text)
                )
            if not re.match(_STATES, text) and (request := skill.read(Sentence(text, is_meant=True))):
                return Elsewhere(room, name, request, is_guess=True)
        return None

    def _calls(self, room: Room, calls: Sequence[ToolCall]) -> list[ToolCall]:
        name = self.tool.schema.name
        return [
            ToolCall(name, {"room": room.name, "tool": call.name, "arguments": dict(call.arguments)})
            for call in calls
        ]

    def _run(self, call: _Call) -> str:
        room = next(
            (each for each in self._named_rooms() if comparable(each.name) == comparable(call.room)), None
        )
        if not room:
            raise BackchatError(f"I know no room called {call.room}.")
        runs = {tool.schema.name: tool.run for skill in self._skills(room).values() for tool in skill.tools}
        if not (run := runs.get(call.tool)):
            raise BackchatError("I can't do that in another room.")
        return self._placed(room, run(call.arguments))

    def _placed(self, room: Room, words: str) -> str:
        if room is self._here:
            return words
        unheard = "" if room.announce else ", which isn't connected"
        return f"In {room.spoken_name}{unheard}: {words}"

    def _named_rooms(self) -> list[Room]:
        return [room for room in self._rooms.of_household if room.name]

    def _skills(self, room: Room) -> dict[str, Skill[Any]]:
        if room not in self._made:
            skills: list[Skill[Any]] = [TimerSkill(room.schedule), AlarmSkill(room.schedule)]
            self._made[room] = {skill.name: skill for skill in skills}
        return self._made[room]
