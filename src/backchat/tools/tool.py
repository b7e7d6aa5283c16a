"""Something that Backchat can do or look up. Skills and brains ask for the same tools."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from backchat.brain.brain import ToolSchema
from backchat.errors import BackchatError

Arguments = Mapping[str, Any]


class OutcomeUnknown(BackchatError):
    """The call was sent and no answer came, so it may or may not have happened. The message says so."""


class Effects(Enum):
    NONE = auto()  # it only looks, so it runs as soon as the reply is released
    ALLOWED = auto()  # it changes something, so it runs at the commit
    CONFIRMED = auto()  # it also runs at the commit, but only after the user has agreed aloud


@dataclass(frozen=True)
class Tool:
    """`run` is called on a worker's thread, at most once for a call.

    It returns what happened, for a skill as a sentence to speak. If it did not happen it raises
    `BackchatError`, whose message says so. With no `run`, the conversation's client carries the call out.
    """

    schema: ToolSchema
    run: Callable[[Arguments], str] | None
    effects: Effects = Effects.CONFIRMED
    # What to ask before a CONFIRMED call, such as "Unlock the front door?".
    question: Callable[[Arguments], str] | None = None
    # Picks out the calls of a CONFIRMED tool that need no question, as a lamp needs none and a lock does.
    is_harmless: Callable[[Arguments], bool] | None = None

    def needs_consent(self, arguments: Arguments) -> bool:
        """Whether the user must agree aloud before this call."""
        if self.effects is not Effects.CONFIRMED:
            return False
        return not (self.is_harmless and self.is_harmless(arguments))
