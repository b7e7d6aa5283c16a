"""Settings from their sources: the file, then the environment, then flags, each overriding the last."""

import difflib
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import platformdirs

from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.settings.declare import Declared, declarations


def default_file() -> Path:
    return platformdirs.user_config_path("backchat") / "config.toml"


def read_text(path: Path) -> str:
    """A text file that a user wrote, or pasted from a page with its own spaces and accents."""
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig")).replace("\xa0", " ")
    except UnicodeDecodeError:
        raise BackchatError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None


def load(file: Path | None, environment: Mapping[str, str], flags: Mapping[str, object]) -> Settings:
    """`flags` maps a flag such as `--vad-silence` to what was typed."""
    known = {declared.key: declared for declared in declarations(Settings)}
    if file is None and default_file().exists():
        file = default_file()
    settings = Settings()
    for key, value in _read_keys(file).items() if file else ():
        if key not in known:
            near = difflib.get_close_matches(key, known, n=1)
            advice = f"; did you mean {near[0]}?" if near else ""
            raise BackchatError(f"{file}: unknown key {key!r}{advice}")
        settings = _with(settings, known[key], known[key].convert(value, f"{file}: {key}"))
    for declared in known.values():
        variable, flag = declared.variable, declared.flag
        # `NAME=` is how shells and Compose say unset.
        if environment.get(variable) or (variable in environment and declared.field.metadata["may_be_empty"]):
            settings = _with(settings, declared, declared.convert(environment[variable], variable))
        if flag in flags:
            settings = _with(settings, declared, declared.convert(flags[flag], flag))
    return settings


def _read_keys(file: Path) -> dict[str, object]:
    try:
        document = tomllib.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise BackchatError(f"{file} is not valid TOML: {error}") from None
    keys: dict[str, object] = {}
    for name, entry in document.items():
        keys |= {f"{name}.{k}": v for k, v in entry.items()} if isinstance(entry, dict) else {name: entry}
    return {key.replace("_", "-"): value for key, value in keys.items()}


def _with(settings: Settings, declared: Declared, value: Any) -> Settings:
    change = {declared.field.name: value}
    if declared.group:
        change = {declared.group: replace(getattr(settings, declared.group), **change)}
    return replace(settings, **change)
