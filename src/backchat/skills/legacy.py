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
    # What the router takes it to be about, by meaning: a skill's name, perhaps with a dot and a kind, as
    # in "home.weather". It is empty if the request seems to be the brain's, and in other languages.
    topic: str = ""
    topic_probability: float = 0.0

    def is_about(self, skill: str) -> bool:
        return self.topic.partition(".")[0] == skill


@dataclass(frozen=True)
class Plan:
    """What to do and say about a request."""

    by: str  # the skill's name
    calls: tuple[ToolCall, ...] = ()  # run in order, once, at the commit
    # Spoken at once, so it is given only where the calls cannot fail. If None, their results are spoken.
    say: str | None = None
    closed: bool = False  # nothing could sensibly follow the request, so the commit may come sooner
    # Once this plan is committed, it gets first refusal of the next request: an answer, or a correction.
    follow_up: "FollowUp | None" = None


FollowUp = Callable[[Request], Plan | None]


class Answer(Protocol):
    def __call__(self, words: str, follow_up: FollowUp | None = None) -> Plan: ...


def answering(skill: str) -> Answer:
    """Makes that skill's plans which only speak."""
    return lambda words, follow_up=None: Plan(skill, say=words, follow_up=follow_up)


class Skill(Protocol):
    """One conversation's. `plan` runs on the conversation's thread, so it must not block."""

    @property
    def name(self) -> str: ...

    @property
    def tools(self) -> Sequence[Tool]: ...

    def plan(self, request: Request) -> Plan | None:
        """None if the request is not for this skill.

        Every skill may be asked. One that the request `is_about` answers it, if only with a question. Any
        other takes it only if its words leave no doubt.
        """

    def vocabulary(self) -> Sequence[str]:
        """Words and names that the transcriber should expect."""
