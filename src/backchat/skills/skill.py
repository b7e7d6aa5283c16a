"""The interface that every skill is written against, the built-in ones included.

A skill works in three steps:

1. `read` turns a sentence into a request: a frozen dataclass, in which whatever was not said is left empty.
2. `plan` turns a request into an answer, a question, a refusal or an action.
3. The action's calls run the skill's `tools`, once the user has really finished speaking.

Reading and planning happen many times for one turn, on the conversation's thread. So they must be quick and
must change nothing. A skill keeps no record of the conversation either. The dialogue does that, and it
resolves "it" and "there", hears "yes" and "no", and joins a fragment to the request before it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from typing import Any, Generic, TypeVar

from backchat.brain.brain import ToolCall
from backchat.skills.parsing.words import tidy
from backchat.tools.tool import Tool

R = TypeVar("R")


class Link(Enum):
    """How a fragment is tied to the request before it. The words that showed this are taken off."""

    NONE = auto()  # "Add a minute."
    ANSWER = auto()  # the skill has just asked a question
    CORRECTION = auto()  # "No, five." "Make it five."
    ADDITION = auto()  # "And eggs." "What about tomorrow?"
    ANOTHER = auto()  # "Another one at seven."


@dataclass(frozen=True)
class Sentence:
    """What the user said, as one skill is given it."""

    text: str
    is_meant: bool = False  # the router takes it to be for this skill
    topic: str = ""  # which of a built-in skill's kinds of request the router takes it for
    probability: float = 0.0  # how sure the router is that it is for this skill
    link: Link = Link.NONE
    has_attention: bool = False  # a bare "stop", "turn it off" or "louder" is meant for this skill

    @property
    def tidy(self) -> str:
        """English in one plain spelling: "Um, could you count to five, please?" is "count to 5"."""
        return tidy(self.text)


class Kind(Enum):
    """What sort of thing a subject is, which decides the words that can stand for it."""

    THING = auto()  # "it", "that", "them": a timer, a list, a device
    QUANTITY = auto()  # "it", "that", "that long"
    PLACE = auto()  # "there", "it"
    DAY = auto()  # "then", "that"
    PERSON = auto()  # "she", "him"


@dataclass(frozen=True)
class Subject:
    """Something that was spoken of. A later "cancel it" is read as "cancel" followed by these words."""

    words: str  # such as "the pasta timer", "Canberra" or "5895 meters"
    kind: Kind = Kind.THING
    only_for: str = ""  # the one skill that may take it, such as a word that could be spelled


@dataclass(frozen=True)
class _Plan:
    subjects: Sequence[Subject] = field(default=(), kw_only=True)
    # The request as it turned out, for a later fragment to build on. By default it is the one that was read.
    settled: Any = field(default=None, kw_only=True)
    may_repeat: bool = field(default=False, kw_only=True)  # "again" or "another one" plans the request afresh


@dataclass(frozen=True)
class Answer(_Plan):
    """Says something, and changes nothing."""

    words: str
    is_fallback: bool = False  # another skill's answer or action is better, if there is one


@dataclass(frozen=True)
class Question(_Plan):
    """Asks for what is missing. The reply is read as a fragment, unless it picks one of these requests."""

    words: str
    choices: Mapping[str, Any] = field(default_factory=dict)  # each under the words that would pick it
    if_all: Any = None  # what "both" or "all of them" picks
    if_yes: Any = None


@dataclass(frozen=True)
class Refusal(_Plan):
    """Says why not."""

    words: str
    lasts: bool = False  # the whole subject is out of reach, so whatever carries it on is refused too


@dataclass(frozen=True)
class Action(_Plan):
    """Calls the skill's tools, in order and once. Unless it has its own words, their results are spoken."""

    summary: str  # as an order, such as "Set a timer for 5 minutes", for asking whether that was meant
    calls: Sequence[ToolCall]
    say: str | None = None  # spoken before the calls run, so give it only if they can hardly fail
    undo: Sequence[ToolCall] = ()  # what takes it back, after "never mind" or "no, the other one"
    # A correction undoes only an action of its own kind. By default, that is one that calls the same tools.
    kind: str = field(default="", kw_only=True)
    is_guess: bool = False  # a word was unexplained or misspelt, so the user is asked first
    is_closed: bool = False  # nothing could sensibly follow the sentence, so the calls may run sooner


Plan = Answer | Question | Refusal | Action
# A search for an answer, which may find none. It runs on a worker's thread, and must change nothing.
Lookup = Callable[[], Answer | None]


class Attention(IntEnum):
    """How strongly a skill holds the user's attention just now."""

    NONE = 0
    BUSY = 1  # music is playing, or a robot is moving
    URGENT = 2  # something is ringing


class Skill(Generic[R]):
    """One conversation's. Give `name`, `read` and `plan`; the rest is optional."""

    name: str
    ability: str = ""  # for the answer to "What can you do?", such as "set timers"
    examples: Sequence[str] = ()  # the router sends it the sentences that mean much the same
    tools: Sequence[Tool] = ()
    # The request's dataclass. If `read` fails on a sentence that is surely for this skill, a brain may fill
    # in the fields that have a description, as in `seconds: Annotated[int, "how long"] = 0`.
    request_type: type[R] | None = None
    own_fields: Sequence[str] = ()  # those that "another one" does not take over, such as a timer's name

    def read(self, sentence: Sentence) -> R | None:
        """The request in a sentence that stands alone. None if it is not one, or cannot be read.

        Every skill may be asked. Unless the sentence `is_meant` for it, a skill takes it only if the words
        leave no doubt. Where its object is only "it" or "there", return None or leave that field empty: the
        dialogue then tries the sentence again with each recent subject in that word's place.
        """
        raise NotImplementedError

    def read_fragment(self, fragment: Sentence, earlier: R) -> R | None:
        """The details in words such as "five minutes" or "tomorrow". None unless every word is explained.

        The dialogue fills the fields that are left empty from the `earlier` request.
        """
        return None

    def in_context(self, request: R, earlier: R) -> R:
        """A whole request that comes straight after an `earlier` one, with whatever it takes over from it."""
        return request

    def plan(self, request: R) -> Plan | None:
        """None leaves the sentence to the other skills and the brain."""
        raise NotImplementedError

    def lookup(self, sentence: Sentence) -> Lookup | None:
        """For a sentence that would go to the brain or be declined, as it still is if nothing is found.

        It `is_meant` unless it seems to be small talk or a task. A recent subject is already in its pronoun's
        place. The brain waits for the lookup, which begins while the user may still be speaking.
        """
        return None

    def rehearse(self, calls: Sequence[ToolCall]) -> Sequence[str] | None:
        """What each call will return, if that is certain. The reply then need not wait for the calls."""
        return None

    def subjects_in(self, text: str) -> Sequence[Subject]:
        """The things that this skill could be asked about, in anything that the user or the brain said."""
        return ()

    def attention(self) -> Attention:
        return Attention.NONE

    def set_talking(self, is_talking: bool) -> None:
        """The user and the assistant have begun to talk, or have finished. It must not wait for anything.

        Talk lasts from the wake phrase until the assistant sleeps again, or with no wake phrase for one
        exchange. Every beginning gets its end, also when the conversation closes.
        """

    def vocabulary(self) -> Sequence[str]:
        """Words and names that the transcriber should expect."""
        return ()
