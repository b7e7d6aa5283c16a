"""The seam to a skill. Planning leaves no trace, since most plans are drafts; only a plan's calls act."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from backchat.brain.brain import ToolCall
from backchat.tools.tool import Tool


@dataclass(frozen=True)
class Request:
    text: str
    rivals: tuple[str, ...] = ()  # other transcripts that fit the audio nearly as well


@dataclass(frozen=True)
class Plan:
    """What to do and say about a request."""

    by: str  # the skill's name
    calls: tuple[ToolCall, ...] = ()  # run in order, once, at the commit
    # Spoken at once, so it is given only where the calls cannot fail. If None, their results are spoken.
    say: str | None = None
    closed: bool = False  # nothing could sensibly follow the request, so the commit may come sooner
    # Once this plan is committed, it gets first refusal of the next request: an answer, or a correction.
    follow_up: Callable[[Request], "Plan | None"] | None = None


class Skill(Protocol):
    """One conversation's. `plan` runs on the conversation's thread, so it must not block."""

    @property
    def name(self) -> str: ...

    @property
    def tools(self) -> Sequence[Tool]: ...

    def plan(self, request: Request) -> Plan | None:
        """None if the request turns out not to be for this skill."""

    def vocabulary(self) -> Sequence[str]:
        """Words and names that the transcriber should expect."""
