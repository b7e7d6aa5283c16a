"""A typed Python function as a tool."""

import asyncio
import inspect
from collections.abc import Callable
from typing import Any, get_type_hints

import msgspec

from backchat.brain.brain import ToolSchema
from backchat.errors import BackchatError
from backchat.tools.tool import Arguments, Effects, Tool


def function_tool(
    function: Callable[..., Any],
    effects: Effects = Effects.CONFIRMED,
    question: Callable[[Arguments], str] | None = None,
) -> Tool:
    """The brain is shown the function's name, docstring and types, against which its calls are checked.

    It runs on a worker's thread, and may be `async`. A result that is not text is given to the brain as JSON.
    """
    name = function.__name__
    arguments_type = _arguments_type(function)

    def run(given: Arguments) -> str:
        try:
            checked = msgspec.convert(given, arguments_type, strict=False)
        except msgspec.ValidationError as error:
            raise BackchatError(f"{name} was given the wrong arguments: {error}") from None
        result = function(**msgspec.structs.asdict(checked))
        if inspect.iscoroutine(result):
            result = asyncio.run(result)
        if result is None:
            return "Done."
        return result if isinstance(result, str) else _as_json(result)

    schema = ToolSchema(
        name, inspect.getdoc(function) or name.replace("_", " "), _json_schema(arguments_type)
    )
    return Tool(schema, run, effects, question)


def _arguments_type(function: Callable[..., Any]) -> type[msgspec.Struct]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[Any] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            raise BackchatError(f"the tool {function.__name__} must take {name} by name")
        if name not in hints:
            raise BackchatError(f"the tool {function.__name__} needs a type for {name}")
        if parameter.default is parameter.empty:
            fields.append((name, hints[name]))
        elif isinstance(parameter.default, list | dict | set):
            fields.append((name, hints[name], msgspec.field(default_factory=parameter.default.copy)))
        else:
            fields.append((name, hints[name], parameter.default))
    return msgspec.defstruct(function.__name__, fields, kw_only=True, forbid_unknown_fields=True)


def _json_schema(arguments_type: type[msgspec.Struct]) -> dict[str, Any]:
    name = arguments_type.__name__
    try:
        _, definitions = msgspec.json.schema_components([arguments_type])
    except TypeError as error:
        raise BackchatError(f"the tool {name} takes something that JSON cannot hold: {error}") from None
    schema: dict[str, Any] = definitions.pop(name)
    del schema["title"]
    return schema | {"$defs": definitions} if definitions else schema


def _as_json(result: object) -> str:
    """The function has run, so a result that JSON cannot hold must not make the call look failed."""
    try:
        return msgspec.json.encode(result, enc_hook=str).decode()
    except (TypeError, ValueError, RecursionError):
        return str(result)
