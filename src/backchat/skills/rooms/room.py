"""A place that has its own timers and alarms."""

from collections.abc import Callable
from dataclasses import dataclass

from backchat.skills.schedule import Schedule


@dataclass(eq=False)
class Room:
    """Any thread may read it. It holds nothing of what is said there, so no room can listen to another."""

    id: str
    schedule: Schedule
    name: str = ""  # empty until it is given one
    area: str = ""  # in Home Assistant: where "the lights" are
    is_household: bool = True
    # Has some words said there once the floor is free. It is None while nobody is connected.
    announce: Callable[[str, str], None] | None = None
