"""Runs the skills that are not yet written against `skill.py`. It goes when the last one is."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from backchat.brain.brain import ToolCall
from backchat.skills import legacy
from backchat.skills.rehearsal import Rehearsal
from backchat.skills.skill import Action, Answer, Attention, Link, Plan, Question, Sentence, Skill
from backchat.skills.surroundings import Surroundings


@dataclass(frozen=True)
class _Planned:
    plan: legacy.Plan | None = None
    text: str = ""


class Adapted(Skill[_Planned]):
    def __init__(self, skill: legacy.Skill, surroundings: Surroundings) -> None:
        self.name, self.tools, self._skill = skill.name, skill.tools, skill
        self._schedule = surroundings.schedule
        self._rehearsal = Rehearsal(surroundings.schedule)

    def read(self, sentence: Sentence) -> _Planned | None:
        topic = f"{self.name}.{sentence.topic}".rstrip(".") if sentence.is_meant else ""
        plan = self._skill.plan(legacy.Request(sentence.text, (), topic, sentence.probability))
        return _Planned(plan, sentence.text) if plan else None

    def read_fragment(self, fragment: Sentence, earlier: _Planned) -> _Planned | None:
        lead = {Link.CORRECTION: "No, ", Link.ADDITION: "And "}.get(fragment.link, "")
        follow_up = earlier.plan and earlier.plan.follow_up
        plan = follow_up(legacy.Request(lead + fragment.text)) if follow_up else None
        return _Planned(plan, fragment.text) if plan else None

    def plan(self, request: _Planned) -> Plan | None:
        assert request.plan
        plan = self._rehearsal.worded(request.plan)
        if plan.calls:
            return Action(request.text.rstrip(".?!"), plan.calls, plan.say, is_closed=plan.closed)
        return Question(plan.say) if plan.say and plan.say.endswith("?") else Answer(plan.say or "")

    def rehearse(self, calls: Sequence[ToolCall]) -> Sequence[str] | None:
        return None

    def attention(self) -> Attention:
        return Attention.URGENT if self.name == "timer" and self._schedule.ringing else Attention.NONE

    def vocabulary(self) -> Sequence[str]:
        return self._skill.vocabulary()


def _english(skill: legacy.Skill, surroundings: Surroundings) -> Skill[Any] | None:
    return Adapted(skill, surroundings) if surroundings.settings.lang == "en" else None


def timer(surroundings: Surroundings) -> Skill[Any] | None:
    from backchat.skills.timer.skill import TimerSkill

    if surroundings.settings.lang == "en":
        return Adapted(TimerSkill(surroundings.schedule), surroundings)
    from backchat.skills.translated import translated_skills

    skills = translated_skills(surroundings.settings.lang, surroundings.schedule)
    return Adapted(skills[0], surroundings) if skills else None


def alarm(surroundings: Surroundings) -> Skill[Any] | None:
    from backchat.skills.alarm.skill import AlarmSkill

    return _english(AlarmSkill(surroundings.schedule), surroundings)
