"""The names of the home's tools, and the calls that a plan makes of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from backchat.brain.brain import ToolCall
from backchat.skills.home.actions import HomeAction, Value, describe
from backchat.skills.home.house import Entity
from backchat.skills.wording import listed

CHANGE, LOOK, UNDO, CALENDAR = "home.change", "home.look", "home.undo", "home.calendar"


@dataclass(frozen=True)
class Order:
    """One action on some devices."""

    action: HomeAction
    entities: tuple[Entity, ...]
    value: Value = None

    def call(self, wording: Mapping[str, Any] | None = None) -> ToolCall:
        more = {"value": self.value, "wording": wording}
        return ToolCall(
            CHANGE, self._arguments() | {key: each for key, each in more.items() if each is not None}
        )

    def undo_call(self) -> ToolCall:
        return ToolCall(UNDO, self._arguments())

    def _arguments(self) -> dict[str, Any]:
        return {"action": self.action.value, "devices": [entity.id for entity in self.entities]}


def summary_of(orders: Sequence[Order]) -> str:
    """Such as "Turn on the Lamp and close the Blind"."""
    first, *rest = (describe(order.action, order.entities, order.value) for order in orders)
    return listed([first, *(each[0].lower() + each[1:] for each in rest)])
