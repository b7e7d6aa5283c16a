"""What the dialogue decides about a sentence, in the form in which a session carries it out."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING, Any

from backchat.brain.brain import ToolCall
from backchat.dialogue.guard import Scrutiny
from backchat.dialogue.reading import Reading
from backchat.skills.skill import Skill

if TYPE_CHECKING:
    from backchat.dialogue.lookups import PendingLookup
    from backchat.dialogue.questions import OpenQuestion

BRAIN = "brain"
CONTROL = "control"  # who a reply is by when it is about the conversation itself


class Move(Enum):
    TALK = "talk"  # the brain answers
    ANSWER = "answer"
    QUESTION = "question"
    REFUSAL = "refusal"
    ACTION = "action"
    DISMISSAL = "dismissal"  # the user wants silence, and gets it


@dataclass(frozen=True)
class Call:
    call: ToolCall
    is_voiced: bool = False  # its result is spoken; a failure is spoken in any case


@dataclass(frozen=True)
class Decision:
    move: Move = Move.TALK
    by: str = BRAIN
    say: str = ""  # spoken at once
    calls: tuple[Call, ...] = ()
    is_closed: bool = False  # nothing could follow the sentence, so the commit may come sooner
    # The skill that the sentence is surely for, though its reader failed. The brain may fill in its request.
    second_chance: Skill[Any] | None = None
    scrutiny: Scrutiny = Scrutiny.TALK  # of the brain's reply
    lookup: "PendingLookup | None" = None  # it is tried first, and what it finds replaces this decision
    # The rest is what the dialogue remembers, if this decision is committed.
    text: str = ""
    readings: tuple[Reading, ...] = ()
    opens: "OpenQuestion | Consent | None" = None


@dataclass(frozen=True)
class Consent:
    """A question about calls that run only after a "yes"."""

    decision: Decision
