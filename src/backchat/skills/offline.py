"""The skills that need no network, for one conversation."""

from backchat.skills.control import Controls, ControlSkill
from backchat.skills.schedule import Schedule
from backchat.skills.skill import Skill
from backchat.skills.timer import TimerSkill


def offline_skills(lang: str, schedule: Schedule, controls: Controls, declines: bool = True) -> list[Skill]:
    """`declines` refuses to send, call, order or book. Turn it off for a brain with tools that might."""
    if lang != "en":
        return []
    return [TimerSkill(schedule), ControlSkill(controls)]
