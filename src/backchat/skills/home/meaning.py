"""What a reader can make of a request. Readers know a language; the skill decides what to do."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from backchat.brain.brain import ToolCall
from backchat.skills.home.actions import HomeAction, Value
from backchat.skills.home.house import Entity, House

CHANGE, LOOK, WEATHER = "home.change", "home.look", "home.weather"
READ_LIST, CHANGE_LIST = "home.read_list", "home.change_list"
NOTHING_LIKE_THAT = "I can't find anything like that in the home."

Aspect = Literal["state", "temperature", "humidity", "brightness", "volume", "playing"]
ListChange = Literal["add", "remove", "complete"]


@dataclass(frozen=True)
class Understood:
    calls: tuple[ToolCall, ...]
    summary: str = ""  # such as "Turn on the Bed Light", for asking whether that was meant
    is_sure: bool = True  # every word is accounted for
    closed: bool = False  # nothing could sensibly follow
    then: "Callable[[str], Understood | None] | None" = None  # reads a sequel, such as "make it blue"

    @property
    def effects(self) -> list[dict[str, Any]]:
        """What it would change, whatever the words in which it would say so."""
        changes = [call for call in self.calls if call.name in (CHANGE, CHANGE_LIST)]
        return [{**call.arguments, "wording": None} for call in changes]


@dataclass(frozen=True)
class Undecided:
    question: str
    options: Mapping[str, Understood]  # each under the words that could pick it
    every: Understood | None = None  # what "both" or "all" would mean


@dataclass(frozen=True)
class Declined:
    reason: str
    unfinished: str = ""  # if the reason is a question, the command that its answer would complete


HomeMeaning = Understood | Undecided | Declined


class HomeReader(Protocol):
    def prepare(self, house: House) -> None:
        """Index the house now, which in a large one would hold up the first request."""

    def read(self, text: str, topic: str, house: House) -> HomeMeaning | None:
        """`topic` is the router's. Unless it is the home, only words that leave no doubt have a meaning."""


def change_call(action: HomeAction, entities: Sequence[Entity], value: Value, **more: Any) -> ToolCall:
    arguments = {"action": action.value, "devices": [entity.id for entity in entities], **more}
    if value is not None:
        arguments["value"] = value
    return ToolCall(CHANGE, arguments)
