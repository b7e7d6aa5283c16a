"""A conversation's options once they have been looked up, and what it shares with other conversations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from backchat.brain.brain import Brain
from backchat.hearing.models import HearingModels
from backchat.language import Language
from backchat.session.options import ConversationOptions
from backchat.settings import Settings
from backchat.skills.schedule import Schedule
from backchat.skills.skill import Skill
from backchat.system.scheduler import Scheduler
from backchat.tools.tool import Tool
from backchat.voice.voices import PreparedVoice


@dataclass(frozen=True)
class Setup:
    options: ConversationOptions
    settings: Settings  # with the options' language, persona and speed
    language: Language
    prompt: str  # "voice", "echo" or its own text
    voice: PreparedVoice
    hearing: HearingModels
    tools: Sequence[Tool]  # the user's own, besides the skills'
    has_skills: bool
    new_home_skill: Callable[[], Skill]


@dataclass(frozen=True)
class Shared:
    brain: Brain
    native_ears: bool
    scheduler: Scheduler
    schedule: Schedule  # the room's, or one for this caller alone
