"""Settings from their sources: the file, then the environment, then flags, each overriding the last."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import msgspec
import platformdirs

from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.acting import McpServer
from backchat.settings.declare import Declared, declarations

# Earlier releases had these settings. A file that still names one opens without it.
_REMOVED_KEYS = ("vad.turn-model",)


def default_file() -> Path:
    return platformdirs.user_config_path("backchat") / "config.toml"


def read_text(path: Path | str) -> str:
    """Read a user's text file, normalising any unusual spaces and accents that came from pasting."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BackchatError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def load(file: Path | str | None, environment: Mapping[str, str], flags: Mapping[str, object]) -> Settings:
    """`flags` maps a flag such as `--vad-silence` to what was typed."""
    by_flag = {declared.flag: declared for declared in declarations(Settings)}
    for flag in flags:
        _require_known(flag, by_flag, "unknown flag")
    if file is None and default_file().exists():
        file = default_file()
    settings = Settings() if file is None else _from_file(Path(_at_home(file)), environment)
    for flag, declared in by_flag.items():
        text = environment.get(declared.variable)
        # `NAME=` is how shells and Compose say unset.
        if text or (text == "" and declared.field.metadata["may_be_empty"]):
            settings = _with(settings, declared, declared.convert(text, declared.variable))
        if flag in flags:
            settings = _with(settings, declared, declared.convert(flags[flag], flag))
    return settings


def _from_file(file: Path, environment: Mapping[str, str]) -> Settings:
    try:
        document = tomllib.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise BackchatError(f"{file} is not valid TOML: {error}") from None
    tables = document.pop("mcp", {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise BackchatError(f"{file}: each MCP server needs a table of its own, such as [mcp.notes]")
    servers = tuple(_mcp_server(name, table, file, environment) for name, table in tables.items())
    settings = Settings(mcp=servers)
    by_key = {declared.key: declared for declared in declarations(Settings)}
    for key, written in _dotted_keys(document).items():
        if key in _REMOVED_KEYS:
            continue
        _require_known(key, by_key, f"{file}: unknown key")
        declared = by_key[key]
        value = declared.convert(written, f"{file}: {key}")
        settings = _with(settings, declared, _relative_to(file.absolute().parent, declared, value))
    return settings


def _dotted_keys(document: Mapping[str, object]) -> dict[str, object]:
    keys: dict[str, object] = {}
    for name, entry in document.items():
        if isinstance(entry, dict):
            keys |= {f"{name}.{key}": value for key, value in entry.items()}
        else:
            keys[name] = entry
    return {key.replace("_", "-"): value for key, value in keys.items()}


def _relative_to(folder: Path, declared: Declared, value: Any) -> Any:
    """A path in the settings file starts at the file's folder, wherever Backchat is run from."""
    if isinstance(value, Path):
        return folder / value
    if declared.metavar == "URL" and value.startswith("unix:"):
        return f"unix:{folder / _at_home(value.removeprefix('unix:'))}"
    if declared.metavar == "NAME|PATH" and value and value not in declared.built_in_names:
        path = folder / _at_home(value)
        # A bare word that is not a file is left alone, since it may be a name, such as a Piper voice's.
        if re.search(r"[./\\]", value) or os.path.exists(path):  # noqa: PTH110 - Path's own can raise
            return str(path)
    return value


def _at_home(path: Path | str) -> str:
    return os.path.expanduser(path)  # noqa: PTH111 - Path's own raises for an unknown user


def _mcp_server(name: str, table: dict[str, object], file: Path, environment: Mapping[str, str]) -> McpServer:
    if not re.fullmatch("[A-Za-z0-9_-]+", name):
        raise BackchatError(f"{file}: the MCP server {name!r} needs a name of letters, digits, - and _")
    source = f"{file}: [mcp.{name}]"
    implied = {"name": name, "folder": file.absolute().parent}
    keys = [field.name for field in fields(McpServer) if field.name not in implied]
    for key in table:
        _require_known(key, keys, f"{source} has the unknown key")
    if token := environment.get(f"BACKCHAT_MCP_{name.replace('-', '_').upper()}_TOKEN"):
        table = table | {"token": token}
    try:
        server = msgspec.convert(table | implied, McpServer)
    except msgspec.ValidationError as error:
        raise BackchatError(f"{source}: {error}") from None
    if bool(server.command) == bool(server.url):
        raise BackchatError(f"{source} needs either a command or a url")
    if server.command:
        return replace(server, command=_at_home(server.command), args=tuple(map(_at_home, server.args)))
    return server


def _require_known(name: str, known: Collection[str], complaint: str) -> None:
    if name not in known:
        near = difflib.get_close_matches(name, known, n=1)
        advice = f"; did you mean {near[0]}?" if near else ""
        raise BackchatError(f"{complaint} {name!r}{advice}")


def _with(settings: Settings, declared: Declared, value: Any) -> Settings:
    change = {declared.field.name: value}
    if declared.group:
        change = {declared.group: replace(getattr(settings, declared.group), **change)}
    return replace(settings, **change)
