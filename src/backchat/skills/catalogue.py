"""The skills that have names: the built-in ones, and those that installed packages offer."""

from collections.abc import Callable, Sequence
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.skill import Skill
from backchat.skills.surroundings import Surroundings

_GROUP = "backchat.skills"
# Each one's `SkillMaker`, imported only if it is chosen. They are asked in this order, so a skill that takes
# whatever the router gives it comes after those whose readers could prove the router wrong.
_BUILT_IN = {
    "notes": "backchat.skills.notes.skill:make",  # a note or an item may hold any other skill's words
    "lists": "backchat.skills.lists.skill:make",
    "rooms": "backchat.skills.rooms.skill:make",  # and so may an announcement
    "music": "backchat.skills.music.skill:make",  # or a title
    "later": "backchat.skills.later:make",
    "timer": "backchat.skills.timer.skill:make",
    "alarm": "backchat.skills.alarm.skill:make",
    "words": "backchat.skills.words.skill:make",
    "convert": "backchat.skills.convert.skill:make",
    "maths": "backchat.skills.maths.skill:make",
    "clock": "backchat.skills.clock.skill:make",
    "home": "backchat.skills.home.skill:make",
    "control": "backchat.skills.control:make",
    "weather": "backchat.skills.weather.skill:make",
    "decline": "backchat.skills.decline:make",
    "library": "backchat.skills.library:make",
}
BUILT_IN_SKILLS = tuple(_BUILT_IN)

SkillChoice = str | Skill[Any] | Callable[[Surroundings], Skill[Any] | None]


def default_skills(is_trusted: bool) -> list[str]:
    """An installed skill may reach anything, so a caller from outside gets it only if it is named."""
    return [*(_installed() if is_trusted else ()), *BUILT_IN_SKILLS]


def check_names(choices: Sequence[SkillChoice]) -> None:
    known = {*_installed(), *_BUILT_IN}
    if unknown := [choice for choice in choices if isinstance(choice, str) and choice not in known]:
        raise BackchatError(f"there is no skill called {unknown[0]!r}; there are {', '.join(sorted(known))}")


def make_skills(choices: Sequence[SkillChoice], surroundings: Surroundings) -> list[Skill[Any]]:
    """In the order in which they are asked: a program's own first, then the built-in ones."""
    built_in = [name for name in _BUILT_IN if name in choices]
    others = [choice for choice in choices if choice not in built_in]
    skills = [skill for choice in (*others, *built_in) if (skill := _made(choice, surroundings))]
    surroundings.skills.extend(skills)
    names = [skill.name for skill in skills]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BackchatError(f"two skills are called {repeated[0]!r}")
    return skills


def _made(choice: SkillChoice, surroundings: Surroundings) -> Skill[Any] | None:
    if isinstance(choice, Skill):
        return choice
    if not isinstance(choice, str):
        return choice(surroundings)
    point = EntryPoint(choice, _BUILT_IN[choice], _GROUP) if choice in _BUILT_IN else _installed()[choice]
    skill: Skill[Any] | None = point.load()(surroundings)
    return skill


@cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=_GROUP) if point.name not in _BUILT_IN}
