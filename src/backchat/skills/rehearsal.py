"""Words a plan's reply ahead of its calls, by trying them on a copy of the timers and alarms.

The real calls wait for the commit, most of a second away. Only the disk can make them fail, so while it looks
sound the reply need not wait with them.
"""

from dataclasses import replace

from backchat.errors import BackchatError
from backchat.skills.alarm.tools import AlarmTools
from backchat.skills.legacy import Plan
from backchat.skills.schedule import Schedule
from backchat.skills.timer.tools import TimerTools


class Rehearsal:
    """One conversation's."""

    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule
        self._copy = Schedule.open(now=schedule.now)
        tools = [*TimerTools(self._copy).tools(), *AlarmTools(self._copy).tools()]
        self._runs = {tool.schema.name: tool.run for tool in tools if tool.run}

    def worded(self, plan: Plan) -> Plan:
        """The same plan if it has its words, calls other tools, or would be refused.

        If the change may not be saved, the plan loses its words, and the calls' own results are spoken.
        """
        if self._schedule.may_not_save and any(call.name in self._runs for call in plan.calls):
            return replace(plan, say=None)
        if plan.say is not None or not plan.calls or any(call.name not in self._runs for call in plan.calls):
            return plan
        self._copy.copy_from(self._schedule)
        try:
            results = [self._runs[call.name](call.arguments) for call in plan.calls]
        except BackchatError:
            return plan
        return replace(plan, say=" ".join(results))
