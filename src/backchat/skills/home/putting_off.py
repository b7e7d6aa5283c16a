"""Plans changes for later, or for a while. The schedule refuses whatever would need consent."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from backchat.brain.brain import ToolCall
from backchat.skills.home.actions import can_do
from backchat.skills.home.calls import Order, summary_of
from backchat.skills.home.moments import Moment, moment_of
from backchat.skills.home.request import Timing
from backchat.skills.home.undoing import OPPOSITES
from backchat.skills.schedule.later import NEEDS_CONSENT, Later
from backchat.skills.skill import Action, Plan, Question, Refusal


def put_off(at_once: Action, orders: Sequence[Order], timing: Timing, later: Later, now: datetime) -> Plan:
    """`at_once` is the plan that would carry out the `orders` now."""
    start: Moment | None = None
    parts: list[Plan] = [at_once]
    if timing.start:
        moment = moment_of(timing.start, now)
        if isinstance(moment, Question | Refusal):
            return moment
        start, parts = moment, [_plan(later, at_once.summary, at_once.calls, moment)]
    if timing.end:
        reverse = [
            replace(each, action=OPPOSITES[each.action]) for each in orders if each.action in OPPOSITES
        ]
        is_able = all(can_do(entity, each.action) for each in reverse for entity in each.entities)
        if len(reverse) < len(orders) or not is_able:
            return Refusal("For a set time I can only switch things on or off, or open or close them.")
        end = moment_of(timing.end, now, after=start)
        if isinstance(end, Question | Refusal):
            return end
        parts.append(_plan(later, summary_of(reverse), [each.call() for each in reverse], end))
    actions = [part for part in parts if isinstance(part, Action)]
    if len(actions) < len(parts):
        return next(part for part in parts if not isinstance(part, Action))
    first, *rest = (action.summary for action in actions)
    return replace(
        at_once,
        summary=" and ".join([first, *(each[0].lower() + each[1:] for each in rest)]),
        calls=[call for action in actions for call in action.calls],
        say=None if rest else actions[0].say,
        undo=[call for action in actions for call in action.undo] if all(a.undo for a in actions) else (),
        subjects=[subject for action in actions for subject in action.subjects],
    )


def _plan(later: Later, summary: str, calls: Sequence[ToolCall], moment: Moment) -> Plan:
    plan = later.plan(summary, calls, moment)
    if plan != Refusal(NEEDS_CONSENT):
        return plan
    deed = summary[0].lower() + summary[1:]
    return Refusal(f"I won't {deed} later, since that may let someone in. I've changed nothing.")
