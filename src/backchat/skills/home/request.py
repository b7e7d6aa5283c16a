"""What is asked of the home. Every reader gives this one type, and `planning.py` plans it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal

from backchat.skills.home.actions import HomeAction, Value
from backchat.skills.home.house import Words
from backchat.skills.parsing.when import When

Aspect = Literal["state", "temperature", "humidity", "brightness", "volume", "presence"]


@dataclass(frozen=True)
class Wish:
    """One way to take a command. "Turn it up" has several, and the device decides between them."""

    action: HomeAction
    value: Value = None
    needs_target: bool = True  # "dim" can only mean lights, and needs none
    scale: str = ""  # "°C" or "°F", if the user said which


@dataclass(frozen=True)
class Change:
    wishes: tuple[Wish, ...]  # the likeliest first


@dataclass(frozen=True)
class Look:
    about: Aspect = "state"
    state: str = ""  # the one in a question such as "is it open?"
    wants_names: bool = False  # "which lights are on?" asks only for those in that state
    scale: str = ""  # "°C" or "°F", if the user said which


@dataclass(frozen=True)
class Agenda:
    """A question about the calendar."""

    first_day: date
    days: int = 1
    hours: tuple[int, int] = (0, 24)  # from which hour of the first day until which of the last
    is_next: bool = False  # only the next event is wanted
    named: str = ""  # only events with these words in their names are
    tells_ends: bool = False


@dataclass(frozen=True)
class Unfinished:
    """A command that stops short of saying what to do, as "change the colour of the lamp" does."""

    question: str


@dataclass(frozen=True)
class Objection:
    """The words themselves show that nothing should be done."""

    reason: str
    lasts: bool = False  # what carries the request on is refused too


Aim = Change | Look | Agenda | Unfinished | Objection


@dataclass(frozen=True)
class Target:
    """The devices that are meant. With neither words nor ids, the user named none."""

    words: Words = ()
    excepted: tuple[Words, ...] = ()
    ids: tuple[str, ...] = ()  # once it is known which they are
    stranger: str = ""  # a thing or place that was named and that the house lacks, such as "closet light"
    is_pronoun: bool = False  # it is only "it" or "them"


@dataclass(frozen=True)
class Timing:
    """With neither, the change is made now and for good."""

    start: When | None = None
    end: When | None = None  # a delay is counted from the start


@dataclass(frozen=True)
class HomeRequest:
    aim: Aim | None = None
    target: Target | None = None
    timing: Timing | None = None
    # The clauses before the last, in "open the blinds and the window". A fragment drops them by giving ().
    before: tuple[tuple[Aim, Target], ...] | None = None
    is_guess: bool = False  # a word was unexplained or misspelt
    is_closed: bool = False  # nothing could sensibly follow the sentence
    # The words leave no doubt that it is for a home, so it is refused even if it cannot be done.
    is_plain: bool = False
    wording: Mapping[str, Any] | None = None  # how to answer in another language
    # All that a brain fills in. It is read like any other sentence.
    command: Annotated[str, "as a plain order or question, such as: turn off the hall light"] = ""
