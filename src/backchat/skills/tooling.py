"""Tools whose arguments are checked against a typed struct, since a brain may send anything."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import msgspec

from backchat.brain.brain import ToolCall, ToolSchema
from backchat.errors import BackchatError
from backchat.tools.tool import Arguments, Effects, Tool

T = TypeVar("T", bound=msgspec.Struct)


class NoArguments(msgspec.Struct):
    pass


def checked_arguments(given: Arguments, arguments: type[T]) -> T:
    """A null counts as left out. Raises `msgspec.ValidationError`."""
    present = {key: value for key, value in given.items() if value is not None}
    return msgspec.convert(present, arguments, strict=False)


def typed_tool(
    name: str, description: str, arguments: type[T], run: Callable[[T], str], effects: Effects
) -> Tool:
    def checked(given: Arguments) -> str:
        try:
            values = checked_arguments(given, arguments)
        except msgspec.ValidationError as error:
            raise BackchatError(f"{name} was given the wrong arguments: {error}") from None
        return run(values)

    _, schemas = msgspec.json.schema_components([arguments])
    schema = schemas[arguments.__name__]
    properties = {
        field: {
            key: value for key, value in details.items() if key in ("type", "description", "items", "enum")
        }
        for field, details in schema["properties"].items()
    }
    parameters = {"type": "object", "properties": properties, "required": schema["required"]}
    return Tool(ToolSchema(name, description, parameters), checked, effects)


def results_of(calls: Sequence[ToolCall], stand_ins: Sequence[Tool]) -> list[str] | None:
    """For `Skill.rehearse`: runs the calls on tools that change only a copy. None if one fails."""
    runs = {tool.schema.name: tool.run for tool in stand_ins if tool.run}
    try:
        return [runs[call.name](call.arguments) for call in calls]
    except BackchatError:
        return None
