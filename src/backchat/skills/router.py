"""Sends each request to a skill or to the brain.

A classifier says what the request seems to be about, and the skills' parsers confirm it. So a request can
reach its skill in words that no pattern foresaw, and a plain command does even if the classifier errs.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from backchat.hearing.embedding import Embedder
from backchat.skills.parsing.words import MOST_CHARACTERS
from backchat.skills.skill import FollowUp, Plan, Request, Skill
from backchat.tools.tool import Tool

_FOLLOW_UP_S = 45.0  # long enough to hear a question and think; a stray "five" later is not its answer


class Router:
    """One conversation's. The embedder knows only English, so for other languages pass None."""

    def __init__(
        self, embedder: Embedder | None, skills: Sequence[Skill], now: Callable[[], float] = time.monotonic
    ) -> None:
        self._skills = skills
        self._now = now
        self._follow_up: FollowUp | None = None
        self._follow_up_until = 0.0

    @property
    def tools(self) -> list[Tool]:
        return [tool for skill in self._skills for tool in skill.tools]

    def vocabulary(self) -> list[str]:
        return list(dict.fromkeys(word for skill in self._skills for word in skill.vocabulary()))

    def plan(self, request: Request) -> Plan | None:
        """None means the brain. It leaves no trace, so it may be called for every draft."""
        if len(request.text) > MOST_CHARACTERS:
            return None
        if self._follow_up and self._now() < self._follow_up_until and (plan := self._follow_up(request)):
            return plan
        return self._ask_skills(request)

    def commit(self, plan: Plan | None) -> None:
        """The request is final, and `plan` is what came of it."""
        self._follow_up = plan.follow_up if plan else None
        self._follow_up_until = self._now() + _FOLLOW_UP_S

    def _ask_skills(self, request: Request) -> Plan | None:
        request = replace(request)
        for skill in sorted(self._skills, key=lambda skill: not request.is_about(skill.name)):
            if plan := skill.plan(request):
                return plan
        return None
