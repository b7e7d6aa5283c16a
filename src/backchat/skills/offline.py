"""The skills that need no network, for one conversation."""

from backchat.skills.alarm.skill import AlarmSkill
from backchat.skills.clock.skill import ClockSkill
from backchat.skills.control import Controls, ControlSkill
from backchat.skills.convert.skill import ConvertSkill
from backchat.skills.decline import DeclineSkill
from backchat.skills.maths.skill import MathsSkill
from backchat.skills.schedule import Schedule
from backchat.skills.skill import Skill
from backchat.skills.timer.skill import TimerSkill


def offline_skills(lang: str, schedule: Schedule, controls: Controls, declines: bool = True) -> list[Skill]:
    """`declines` refuses to send, call, order or book. Turn it off for a brain with tools that might."""
    if lang != "en":
        from backchat.skills.translated import translated_skills

        return [*translated_skills(lang, schedule)]
    skills: list[Skill] = [
        TimerSkill(schedule),
        AlarmSkill(schedule),
        ConvertSkill(),
        MathsSkill(),
        ClockSkill(schedule.now),
        ControlSkill(controls),
    ]
    return [*skills, DeclineSkill()] if declines else skills
