"""One way to take a sentence: a skill, the request that it read, and its plan for that request."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from backchat.errors import log_exception
from backchat.skills.skill import Action, Plan, Skill

T = TypeVar("T")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Reading:
    skill: Skill[Any]
    request: Any
    plan: Plan
    corrects: Action | None = None  # the earlier action in whose place the user wants this one

    @property
    def action(self) -> Action | None:
        return self.plan if isinstance(self.plan, Action) else None

    @property
    def outcome(self) -> object:
        """What comes of it. Two readings with the same outcome need no choosing between."""
        return list(self.plan.calls) if isinstance(self.plan, Action) else self.plan.words

    def as_guess(self) -> "Reading":
        """The same, but an action is asked about first."""
        return replace(self, plan=replace(self.action, is_guess=True)) if self.action else self

    def as_agreed(self) -> "Reading":
        """The same, now that the user has said that this is what they meant."""
        return replace(self, plan=replace(self.action, is_guess=False)) if self.action else self


def planned(skill: Skill[Any], request: Any, corrects: Action | None = None) -> Reading | None:
    plan = None if request is None else safely(skill, lambda: skill.plan(request))
    if plan is None:
        return None
    return Reading(skill, request if plan.settled is None else plan.settled, plan, corrects)


def safely(skill: Skill[Any], step: Callable[[], T]) -> T | None:
    """Anyone may write a skill, and a fault in one must not end the conversation."""
    try:
        return step()
    except Exception as error:
        log_exception(_log, f"the skill {skill.name} raised", error)
        return None
