"""A place that has its own timers and alarms."""

import re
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

    @property
    def spoken_name(self) -> str:
        """Such as "the kitchen", or "Sam's room"."""
        has_its_own_article = re.match(r"(?:the|my|our) |\w+['\u2019]s\b", self.name, re.IGNORECASE)
        return self.name if has_its_own_article else f"the {self.name.lower()}"
