"""A conversation and its tools, as the chat completions API writes them."""

import json
import re
import zlib
from collections.abc import Sequence
from typing import Any

from backchat.brain.brain import Message, Outcome, Part, Picture, Speech, ToolCall, ToolResult, ToolSchema
from backchat.brain.openai.endpoint import Json
from backchat.brain.parts import as_base64, plain, safe_parts

_NOT_IN_FUNCTION_NAMES = re.compile(r"[^A-Za-z0-9_-]")
_LONGEST_FUNCTION_NAME = 64


class WireConversation:
    def __init__(self, messages: Sequence[Message]) -> None:
        schemas = [part for message in messages for part in message.parts if isinstance(part, ToolSchema)]
        self._tool_names: dict[str, str] = {}  # by the name of their function
        self.tools = [self._function(schema) for schema in schemas]
        self.messages = [entry for message in messages for entry in self._entries(message)]

    def tool_name(self, function_name: str) -> str:
        """A name that the model has made up is passed on, for the session to refuse."""
        return self._tool_names.get(function_name, function_name)

    def _function_name(self, tool_name: str) -> str:
        """The API allows no dot in a name, so "timer.start" is offered as "timer_start"."""
        name = _NOT_IN_FUNCTION_NAMES.sub("_", tool_name)[:_LONGEST_FUNCTION_NAME]
        if self._tool_names.setdefault(name, tool_name) != tool_name:
            suffix = f"_{zlib.crc32(tool_name.encode(errors='replace')):08x}"
            name = name[: _LONGEST_FUNCTION_NAME - len(suffix)] + suffix
            self._tool_names[name] = tool_name
        return name

    def _function(self, schema: ToolSchema) -> Json:
        function = {
            "name": self._function_name(schema.name),
            "description": plain(schema.description),
            "parameters": json.loads(_plain_json(dict(schema.parameters))),
        }
        return {"type": "function", "function": function}

    def _entries(self, message: Message) -> list[Json]:
        if message.role == "tool":
            return [_result(part) for part in message.parts if isinstance(part, ToolResult)]
        entry: Json = {"role": message.role, "content": _content(message.parts)}
        if calls := [self._call(part) for part in message.parts if isinstance(part, ToolCall)]:
            entry["tool_calls"] = calls
        return [entry]

    def _call(self, call: ToolCall) -> Json:
        function = {"name": self._function_name(call.name), "arguments": _plain_json(dict(call.arguments))}
        return {"id": call.id, "type": "function", "function": function}


def _result(result: ToolResult) -> Json:
    content = result.content
    if result.outcome is not Outcome.DONE:
        content = json.dumps({"outcome": result.outcome.value, "error": content}, ensure_ascii=False)
    return {"role": "tool", "tool_call_id": result.call.id, "content": plain(content)}


def _plain_json(value: Any) -> str:
    return plain(json.dumps(value, ensure_ascii=False))


def _content(parts: Sequence[Part]) -> str | list[Json]:
    said = [part for part in safe_parts(parts) if isinstance(part, str | Speech | Picture)]
    if all(isinstance(part, str) for part in said):
        return "".join(map(str, said))  # the form that every server takes
    return [_typed(part) for part in said]


def _typed(part: str | Speech | Picture) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if isinstance(part, Speech):
        return {"type": "input_audio", "input_audio": {"data": as_base64(part), "format": "wav"}}
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{as_base64(part)}"}}
