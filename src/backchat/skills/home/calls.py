"""The names of the home's tools, and the calls that a plan makes of them."""

from collections.abc import Sequence
from typing import Any

from backchat.brain.brain import ToolCall
from backchat.skills.home.actions import HomeAction, Value
from backchat.skills.home.house import Entity

CHANGE, LOOK, UNDO = "home.change", "home.look", "home.undo"


def change_call(action: HomeAction, entities: Sequence[Entity], value: Value, **more: Any) -> ToolCall:
    arguments = {"action": action.value, "devices": [entity.id for entity in entities], **more}
    if value is not None:
        arguments["value"] = value
    return ToolCall(CHANGE, arguments)


def undo_call(action: HomeAction, entities: Sequence[Entity]) -> ToolCall:
    return ToolCall(UNDO, {"action": action.value, "devices": [entity.id for entity in entities]})
