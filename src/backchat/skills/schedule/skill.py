"""What the skills that keep their entries in the schedule have in common."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.schedule.schedule import Schedule
from backchat.skills.skill import Skill
from backchat.tools.tool import Tool

R = TypeVar("R")


class Ids(msgspec.Struct, forbid_unknown_fields=True):
    """The arguments of a tool that takes entries by their ids."""

    ids: tuple[str, ...]


class ScheduleSkill(Skill[R]):
    """It words its replies ahead of its calls, by trying them on a copy of the schedule.

    The real calls wait for the commit, most of a second away. Only the disk can make them fail, so while it
    looks sound the reply need not wait with them.
    """

    def __init__(self, schedule: Schedule, make_tools: Callable[[Schedule], Sequence[Tool]]) -> None:
        self.schedule = schedule
        self.tools = make_tools(schedule)
        self._copy = Schedule.open(now=schedule.now)
        self._runs_on_copy = {tool.schema.name: tool.run for tool in make_tools(self._copy) if tool.run}

    def rehearse(self, calls: Sequence[ToolCall]) -> Sequence[str] | None:
        if self.schedule.may_not_save or any(call.name not in self._runs_on_copy for call in calls):
            return None
        self._copy.copy_from(self.schedule)
        try:
            return [self._runs_on_copy[call.name](call.arguments) for call in calls]
        except BackchatError:
            return None
