"""The stored format: a JSON object with a version, and a list of entries for each field of a struct."""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

import msgspec

# A frozen struct. Each field is a tuple of entries, empty by default. An entry is a struct with an `id`.
Contents = TypeVar("Contents", bound=msgspec.Struct)


class LaterVersion(Exception):
    """The file is from a later release, and writing it would lose what this one does not know."""


@dataclass(frozen=True)
class Decoded(Generic[Contents]):
    contents: Contents  # every entry that could be read
    is_whole: bool


def encode(contents: msgspec.Struct, version: int) -> bytes:
    return json.dumps({"version": version, **msgspec.to_builtins(contents)}, indent=1).encode()


def decode(data: bytes, kind: type[Contents], version: int) -> Decoded[Contents]:
    """Damage costs only the entries that it touches."""
    entry_types = {field.name: get_args(field.type)[0] for field in msgspec.structs.fields(kind)}
    try:
        stored = json.loads(data)
    except (ValueError, RecursionError):
        stored = None
    if not isinstance(stored, dict):
        stored = _salvaged(data.decode(errors="replace"), entry_types)
    stored_version = stored.pop("version", None)
    if isinstance(stored_version, int) and stored_version > version:
        raise LaterVersion
    is_whole = isinstance(stored_version, int)
    sections = {}
    for name, items in stored.items():
        if name in entry_types and isinstance(items, list):
            sections[name] = _valid(items, entry_types[name])
        if name not in sections or len(sections[name]) < len(items):
            is_whole = False
    return Decoded(kind(**sections), is_whole)


def filled_from(contents: Contents, other: Contents) -> Contents:
    """With those of the other's entries whose ids it lacks."""
    sections = {}
    for name, entries in msgspec.structs.asdict(contents).items():
        ids = {entry.id for entry in entries}
        sections[name] = (*entries, *(entry for entry in getattr(other, name) if entry.id not in ids))
    return type(contents)(**sections)


def _valid(items: list[Any], entry_type: type[msgspec.Struct]) -> tuple[msgspec.Struct, ...]:
    entries = []
    for item in items:
        with suppress(ValueError, RecursionError, msgspec.ValidationError):
            entries.append(msgspec.convert(item, entry_type))
    return tuple(entries)


def _salvaged(text: str, names: Collection[str]) -> dict[str, Any]:
    """The objects that are still whole in broken JSON, each under the list that was last opened."""
    sections: dict[str, list[Any]] = {name: [] for name in names}
    section: list[Any] | None = None
    decoder = json.JSONDecoder()
    read_up_to = 0
    for mark in re.finditer(r'"(\w+)"\s*:\s*\[|\{', text):
        if mark.start() < read_up_to:
            continue
        if mark[1]:
            section = sections.get(mark[1], section)
        elif section is not None:
            with suppress(ValueError, RecursionError):
                item, read_up_to = decoder.raw_decode(text, mark.start())
                section.append(item)
    return sections
