"""A conversation's options once they have been looked up, and what it shares with other conversations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from backchat.brain.brain import Brain
from backchat.brain.places import Places
from backchat.hearing.models import HearingModels
from backchat.household.records import Records
from backchat.language import Language
from backchat.session.earshot import Earshot
from backchat.session.options import ConversationOptions
from backchat.settings import Settings
from backchat.skills.catalogue import SkillChoice
from backchat.skills.rooms.directory import Rooms
from backchat.skills.rooms.room import Room
from backchat.skills.schedule import Schedule
from backchat.skills.surroundings import Controls, Surroundings
from backchat.system.scheduler import Scheduler
from backchat.tools.tool import Tool
from backchat.voice.voices import PreparedVoice

if TYPE_CHECKING:
    from backchat.library.library import Library
    from backchat.skills.home.connection import HomeConnection
    from backchat.skills.music.service import MusicService
    from backchat.skills.weather.service import WeatherService


@dataclass(frozen=True)
class Setup:
    options: ConversationOptions
    settings: Settings  # with the options' language, persona and speed
    language: Language
    prompt: str  # "voice", "echo" or its own text
    voice: PreparedVoice
    hearing: HearingModels
    tools: Sequence[Tool]  # the user's own, besides the skills'
    current_tools: Callable[[], Sequence[Tool]]  # they differ from `tools` once an MCP server's have changed
    skills: Sequence[SkillChoice]
    home: "HomeConnection | None"
    # Whether the brain's claims are checked against tool results; not with a program's own prompt or brain.
    is_brain_guarded: bool
    weather: "WeatherService | None" = None
    library: "Library | None" = None
    music: "MusicService | None" = None

    def surroundings(
        self, schedule: Schedule, controls: Controls, room: Room | None, records: Records
    ) -> Surroundings:
        return Surroundings(
            self.settings,
            schedule,
            controls,
            is_trusted=self.options.trusted,
            home=self.home,
            weather=self.weather,
            library=self.library,
            music=self.music,
            records=records,
            room=room,
            alarm_life=self.options.alarm_life,
            embedder=self.hearing.embedder,
        )


@dataclass(frozen=True)
class Shared:
    brain: Brain
    native_ears: bool
    scheduler: Scheduler
    schedule: Schedule  # the room's, or one for this caller alone
    records: Records  # the household's, or this caller's alone
    places: Places  # the brain's
    room: Room | None
    rooms: Rooms | None  # None unless the caller is of the household
    earshot: Earshot | None  # None unless it is one of the household's rooms
