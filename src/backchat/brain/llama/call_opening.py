"""The start of a reply from a SmolLM, which may be a tool call.

When no tool fits, it often makes one up, such as `order_pizza`. Held to the tools on offer, it would call a
wrong one instead. So its choice is read first, and a made-up tool means that it is to answer in words.
SmolLM3 also often writes the JSON of a call without the tag around it.
"""

import re
from collections.abc import Callable

from backchat.brain.brain import Piece
from backchat.brain.llama.server import Json

# With tools on offer, SmolLM3 may also drift into code that is neither words nor a call: ("name", {...}).
_WORD_START = r"[0-9A-Za-z\u00A1-\uFFFF]"
LOOK_OPTIONS = {"grammar": f"root ::= ({_WORD_START} | [<{{]) .*"}
NO_CALL_OPTIONS = {"grammar": f"root ::= {_WORD_START} .*", "logit_bias": [["<", False]]}
_NAME = re.compile(r'"name": *"([^"]*)"')
_LONGEST_OPENING = 120  # characters; a name has at most 64


def bare_call_options(function: Json) -> Json:
    """Options that make a reply the JSON of one call of this function, with no tag around it."""
    properties = {"name": {"const": function["name"]}, "arguments": function["parameters"]}
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    # The function's references, such as "#/$defs/Room", now start from this schema.
    return {"json_schema": schema | {"$defs": function["parameters"].get("$defs", {})}}


class CallOpening:
    """Passes words on. Of a call it reads as far as the tool's name, and passes nothing on."""

    def __init__(self, on_text: Callable[[Piece], None]) -> None:
        self._on_text = on_text
        self._text = ""

    def take(self, piece: Piece) -> None:
        self._text += str(piece)
        if not self.is_call:
            self._on_text(piece)

    @property
    def is_call(self) -> bool:
        return self._text.lstrip().startswith(("<", "{"))

    @property
    def has_tag(self) -> bool:
        return self._text.lstrip().startswith("<")

    @property
    def name(self) -> str | None:
        match = _NAME.search(self._text)
        return match[1] if match else None

    @property
    def has_ended(self) -> bool:
        return self.is_call and (self.name is not None or len(self._text) > _LONGEST_OPENING)
