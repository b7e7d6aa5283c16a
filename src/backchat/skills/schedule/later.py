"""Lets any skill act later: "turn off the lights in an hour".

A skill makes a `Later` with its name and tools, adds its `tools()` to its own, and returns its `plan(...)`.
The calls are stored, and a conversation makes them once when they are due (`session/errands.py`). The skill
`later` lists and cancels them.
"""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Annotated, Any

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.durations import DAY_S
from backchat.skills.schedule.announcements import moment_words
from backchat.skills.schedule.entries import Entries, Errand, StoredCall, new_id
from backchat.skills.schedule.schedule import Schedule
from backchat.skills.skill import Action, Refusal, Subject
from backchat.skills.tooling import checked_arguments, typed_tool
from backchat.tools.tool import Effects, Tool

MOST_ERRANDS = 100
_FURTHEST_S = 366 * DAY_S  # by then, nobody remembers having asked
NEEDS_CONSENT = "I have to ask you before I do that, so I can't do it later."


class _Call(msgspec.Struct):
    name: str
    arguments: dict[str, Any] = {}


class _NewErrand(msgspec.Struct, forbid_unknown_fields=True):
    summary: Annotated[str, msgspec.Meta(min_length=1, max_length=400, description="as an order")]
    calls: Annotated[str, msgspec.Meta(description='JSON, such as [{"name": "x", "arguments": {}}]')]
    at: Annotated[str, msgspec.Meta(description="YYYY-MM-DDTHH:MM")] = ""
    seconds: Annotated[float, msgspec.Meta(ge=0, description="from now, in place of at")] = 0


class _Summary(msgspec.Struct, forbid_unknown_fields=True):
    summary: str


def errand_name(errand: Errand) -> str:
    return f"the plan to {errand.deed}"


def may_run_later(call: ToolCall, tools: Mapping[str, Tool]) -> bool:
    """Nobody may be there to agree to it, or to carry it out."""
    tool = tools.get(call.name)
    return tool is not None and tool.run is not None and not tool.needs_consent(call.arguments)


class Later:
    def __init__(self, skill: str, schedule: Schedule, tools: Sequence[Tool]) -> None:
        """Only calls of these `tools` can be put off."""
        self._add_name, self._cancel_name = f"{skill}.later", f"{skill}.cancel_later"
        self._schedule = schedule
        self._tools = {tool.schema.name: tool for tool in tools}

    def tools(self) -> list[Tool]:
        acts = Effects.ALLOWED
        return [
            typed_tool(self._add_name, "Make calls at a later time.", _NewErrand, self._add, acts),
            typed_tool(self._cancel_name, "Cancel calls that were put off.", _Summary, self._cancel, acts),
        ]

    def plan(self, summary: str, calls: Sequence[ToolCall], when: datetime | timedelta) -> Action | Refusal:
        """`summary` is an order, such as "Turn off the lamp". `when` is a local time, or a delay."""
        listing = [{"name": call.name, "arguments": dict(call.arguments)} for call in calls]
        arguments: dict[str, Any] = {"summary": summary, "calls": json.dumps(listing)}
        arguments |= (
            {"at": when.isoformat()} if isinstance(when, datetime) else {"seconds": when.total_seconds()}
        )
        now = self._schedule.now()
        try:
            errand = self._built(checked_arguments(arguments, _NewErrand), now)
        except msgspec.ValidationError:
            return Refusal("I can't do that later.")
        except BackchatError as error:
            return Refusal(str(error))
        return Action(
            f"{summary} {moment_words(errand.at, now)}",
            [ToolCall(self._add_name, arguments)],
            say=None if self._schedule.may_not_save else _promise(errand, now),
            undo=[ToolCall(self._cancel_name, {"summary": summary})],
            subjects=[Subject(errand_name(errand))],
        )

    def _built(self, new: _NewErrand, now: float) -> Errand:
        try:
            calls = msgspec.json.decode(new.calls, type=list[_Call])
            at = datetime.fromisoformat(new.at).replace(tzinfo=None) if new.at else now + new.seconds
            wait_s = (
                (at - datetime.fromtimestamp(now)).total_seconds() if isinstance(at, datetime) else at - now
            )
        except (ValueError, msgspec.DecodeError):
            raise BackchatError("I can't make out what to do, or when.") from None
        if not calls or any(call.name not in self._tools for call in calls):
            raise BackchatError("I can't do that later.")
        if not all(may_run_later(ToolCall(call.name, call.arguments), self._tools) for call in calls):
            raise BackchatError(NEEDS_CONSENT)
        if wait_s <= 0:
            raise BackchatError("That time has already passed.")
        if not wait_s <= _FURTHEST_S:
            raise BackchatError("I can plan at most a year ahead.")
        if len(self._schedule.entries.errands) >= MOST_ERRANDS:
            raise BackchatError(f"You already have {MOST_ERRANDS} things scheduled. Cancel one first.")
        stored = tuple(StoredCall(call.name, json.dumps(call.arguments)) for call in calls)
        return Errand(id=new_id(), summary=new.summary, calls=stored, at=at)

    def _add(self, new: _NewErrand) -> str:
        now = self._schedule.now()
        errand = self._built(new, now)
        self._schedule.change(lambda entries: entries.putting([errand]))
        return _promise(errand, now)

    def _cancel(self, choice: _Summary) -> str:
        """The newest that has this summary."""

        def cancel(entries: Entries) -> Entries:
            waiting = [each for each in entries.waiting_errands if each.summary == choice.summary]
            if not waiting:
                raise BackchatError("That is no longer scheduled.")
            return entries.without_errand(waiting[-1])

        self._schedule.change(cancel)
        return "Okay, that is no longer scheduled."


def _promise(errand: Errand, now: float) -> str:
    return f"I'll {errand.deed} {moment_words(errand.at, now)}."
