"""The options that can differ from one conversation to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from backchat.brain.brain import Message
from backchat.skills.catalogue import SkillChoice
from backchat.skills.rooms.room import Room
from backchat.skills.surroundings import AlarmLife
from backchat.tools.tool import Tool


@dataclass(frozen=True)
class ConversationOptions:
    """An option that is None takes its value from the settings."""

    prompt: str | None = None  # the system prompt's own text
    persona: str | None = None  # added to the prompt
    voice: str | None = None
    # Whether `voice` may be a path or start a download. Never set it for a name from the network.
    may_fetch: bool = True
    speed: float | None = None
    lang: str | None = None  # fixed once the conversation exists
    history: Sequence[Message] = ()  # what has been said before it begins
    # Offered to the brain; each is a `Tool` or a typed function.
    tools: Sequence[Tool | Callable[..., Any]] = ()
    # True for all skills, False for none, or a list. None means all, unless the program has given its own
    # brain.
    skills: bool | Sequence[SkillChoice] | None = None
    trusted: bool = True  # whether the home and the settings' MCP servers are on offer
    speaks: bool = True  # if not, replies are only text
    answers: bool = True  # if not, a spoken turn gives `EndOfUtterance` and `Heard`, and nothing more
    interruptible: bool = True  # if not, the microphone is ignored while a reply sounds
    speculates: bool = True  # draft replies at pauses, if the brain can
    # The rest are fixed once the conversation exists, and are for servers.
    room: Room | None = None  # if None, a sound card is in the machine's own room, and a caller in none
    alarm_life: AlarmLife = AlarmLife.KEPT
    needs_wake_phrase: bool = False  # even on a device that is opened for one caller
    has_display: bool = False  # it gets `ScheduleChanged`, `Ringing`, `ListsChanged` and `Forgot`
