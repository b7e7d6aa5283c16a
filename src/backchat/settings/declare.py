"""A setting is declared once, as a field of its group; its flag, TOML key and variable derive from that.

The field `silence_ms` of the group `vad` is `--vad-silence`, `silence` under `[vad]`, and
`BACKCHAT_VAD_SILENCE`: the unit stays in the code and moves to the help.
"""

import dataclasses
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeVar, get_args

from backchat.errors import BackchatError

T = TypeVar("T")

_UNIT = re.compile(r"_(ms|s|min|hz|db|dbfs|tokens)$")
_TRUTH = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text", Path: "a path"}


def setting(
    default: T,
    help: str,
    *,
    within: tuple[float, float] = (0, 1e9),
    choices: tuple[str, ...] = (),
    metavar: str = "",
    secret: bool = False,
    may_be_empty: bool = False,
) -> T:
    """A field of type bool, int, float, str or Path, or one of those or None. `within` bounds a number."""
    metadata = {
        "help": help,
        "within": within,
        "choices": choices,
        "metavar": metavar,
        "may_be_empty": may_be_empty,
    }
    return dataclasses.field(default=default, repr=not secret, metadata=metadata)


@dataclasses.dataclass(frozen=True)
class Declared:
    """One setting, under each of its names."""

    group: str  # empty for the general settings
    field: dataclasses.Field[Any]

    @property
    def key(self) -> str:
        name = _UNIT.sub("", self.field.name).rstrip("_").replace("_", "-")
        return f"{self.group}.{name}" if self.group else name

    @property
    def flag(self) -> str:
        return "--" + self.key.replace(".", "-")

    @property
    def variable(self) -> str:
        return "BACKCHAT_" + self.flag[2:].replace("-", "_").upper()

    @property
    def kind(self) -> Any:
        return (get_args(self.field.type) or [self.field.type])[0]

    @property
    def metavar(self) -> str:
        unit = _UNIT.search(self.field.name)
        named = self.field.metadata["metavar"] or "|".join(self.field.metadata["choices"])
        return named or (unit[1].upper() if unit else {str: "TEXT", Path: "PATH"}.get(self.kind, "N"))

    @property
    def built_in_names(self) -> list[str]:
        """The names that a NAME|PATH setting takes in place of a path.

        They are the words in backticks in its help.
        """
        return re.findall("`([^`]+)`", self.field.metadata["help"])

    def convert(self, value: object, source: str) -> Any:
        """The value as its declared type; `source` names where it came from, for the error."""
        try:
            converted = self._parse(value)
        except (KeyError, ValueError):
            is_secret = not self.field.repr
            instead = "" if is_secret else f", not {value!r}"
            raise BackchatError(f"{source} must be {_KINDS[self.kind]}{instead}") from None
        low, high = self.field.metadata["within"]
        if self.kind in (int, float) and not low <= converted <= high:
            raise BackchatError(f"{source} must be between {low:.10g} and {high:.10g}, not {converted}")
        if self.metavar == "CODE":
            converted = converted.strip().lower()
            if not re.fullmatch("[a-z]{2,3}", converted):
                raise BackchatError(f"{source} must be a language's code, such as en or fr, not {value!r}")
        if choices := self.field.metadata["choices"]:
            converted = converted.strip().lower()
            if converted not in choices:
                raise BackchatError(f"{source} must be one of {', '.join(choices)}, not {value!r}")
        return converted

    def _parse(self, value: object) -> Any:
        text = str(value)
        if isinstance(value, list | dict) or "\0" in text:
            raise ValueError
        if self.kind is bool:
            return _TRUTH[text.strip().lower()]
        if self.kind is Path:
            if not text:  # it would be the working directory
                raise ValueError
            return Path(os.path.expanduser(text))  # noqa: PTH111 - Path's own raises for an unknown user
        return self.kind(text)


def declarations(settings: Any, group: str = "") -> Iterator[Declared]:
    """Every setting of a dataclass, and of the groups that are its fields."""
    for field in dataclasses.fields(settings):
        if dataclasses.is_dataclass(field.type):
            yield from declarations(field.type, field.name)
        elif field.metadata:
            yield Declared(group, field)
