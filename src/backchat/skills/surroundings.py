"""What a skill may be given when a conversation makes it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Protocol

from backchat.hearing.embedding import Embedder
from backchat.household.records import Records
from backchat.settings import Settings
from backchat.skills.rooms.directory import Rooms
from backchat.skills.rooms.room import Room
from backchat.skills.schedule import Schedule
from backchat.skills.skill import Skill

if TYPE_CHECKING:
    from backchat.library.library import Library
    from backchat.skills.home.connection import HomeConnection
    from backchat.skills.music.service import MusicService
    from backchat.skills.weather.service import WeatherService


class Controls(Protocol):
    """What the conversation lets a request change. It is called from a tool's thread."""

    volume_db: float

    def last_reply(self) -> str: ...

    def change_volume(self, step_db: float) -> bool:
        """False if it is already at the limit."""

    def change_speed(self, factor: float) -> bool:
        """False if it is already at the limit."""

    def start_over(self) -> None: ...


class AlarmLife(Enum):
    """What it takes for an alarm that is set here to ring."""

    KEPT = auto()
    WHILE_PAGE_IS_OPEN = auto()  # it is kept, but a page that is closed cannot ring
    THIS_CALL = auto()  # the caller has no room


@dataclass(frozen=True)
class Surroundings:
    settings: Settings  # with this conversation's language
    schedule: Schedule  # the room's timers and alarms; its `now` is the clock for every skill
    controls: Controls
    is_trusted: bool = True  # the user is of the household, and not a caller from outside
    brain_may_act: bool = False  # the program's own prompt, brain or tools may do what no skill can
    home: "HomeConnection | None" = None  # None if there is none, or this user may not reach it
    weather: "WeatherService | None" = None  # likewise
    music: "MusicService | None" = None  # likewise
    records: Records = field(default_factory=Records)  # the lists and notes that this user may reach
    room: Room | None = None  # where the user is; None for a caller that has no room
    rooms: Rooms | None = None  # None if this user is not of the household
    alarm_life: AlarmLife = AlarmLife.KEPT
    embedder: Embedder | None = None  # what an English sentence means, as a vector
    skills: list[Skill[Any]] = field(default_factory=list)  # the conversation's, once they are all made
    library: "Library | None" = None  # None if it is empty, or this user may not reach it


# It gives None if it has nothing to offer in these surroundings, as in a language that it does not read.
SkillMaker = Callable[[Surroundings], Skill[Any] | None]
