"""One way to take a sentence: a skill, the request that it read, and its plan for that request."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, TypeVar

from backchat.errors import log_exception
from backchat.skills.skill import Action, Answer, Plan, Skill

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Certainty(Enum):
    READ = auto()  # from the user's own words
    GUESSED = auto()  # by the brain, or from an earlier subject, so it is said back before any effect
    AGREED = auto()  # the user has heard it said back, and has chosen it


@dataclass(frozen=True)
class Reading:
    skill: Skill[Any]
    request: Any
    plan: Plan
    corrects: Action | None = None  # the earlier action in whose place the user wants this one
    certainty: Certainty = Certainty.READ

    @property
    def action(self) -> Action | None:
        return self.plan if isinstance(self.plan, Action) else None

    @property
    def settled(self) -> Any:
        """The request that a later fragment builds on."""
        return self.request if self.plan.settled is None else self.plan.settled

    @property
    def outcome(self) -> object:
        """What comes of it. Two readings with the same outcome need no choosing between."""
        return list(self.plan.calls) if isinstance(self.plan, Action) else self.plan.words

    @property
    def is_guess(self) -> bool:
        if self.certainty is Certainty.READ:
            return self.action is not None and self.action.is_guess
        return self.certainty is Certainty.GUESSED

    @property
    def is_complete(self) -> bool:
        """It needs nothing more from the user or from the conversation."""
        return isinstance(self.plan, Action | Answer)

    def as_guess(self) -> "Reading":
        return replace(self, certainty=Certainty.GUESSED)

    def as_agreed(self) -> "Reading":
        return replace(self, certainty=Certainty.AGREED)

    def answered_by(self, request: Any) -> "Reading | None":
        """The reading once its question has been answered. It is planned afresh, since time has passed."""
        reading = planned(self.skill, request)
        certainty = Certainty.GUESSED if self.certainty is Certainty.GUESSED else Certainty.READ
        return replace(reading, corrects=self.corrects, certainty=certainty) if reading else None


def planned(skill: Skill[Any], request: Any) -> Reading | None:
    plan = None if request is None else safely(skill, lambda: skill.plan(request))
    if plan is None:
        return None
    return Reading(skill, request, plan)


def safely(skill: Skill[Any], step: Callable[[], T]) -> T | None:
    """Anyone may write a skill, and a fault in one must not end the conversation."""
    try:
        return step()
    except Exception as error:
        log_exception(_log, f"the skill {skill.name} raised", error)
        return None
