"""What the window remembers between runs."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, ValidationError, convert
from platformdirs import user_config_path

from backchat.meter.options import MergeGap, Options
from backchat.meter.stored import Decibels, parsed
from backchat.wire.rtvi import PORT


@dataclass
class Preferences:
    mic: str | None = None
    system: str | None = None
    mic_threshold_db: Decibels | None = None
    bot_threshold_db: Decibels | None = None
    speech_band: bool = True
    speech_only: bool = True
    merge_gap_s: MergeGap = Options.merge_gap_s
    echo_gate: Literal["auto", "on", "off"] = "auto"
    tint: bool = True
    wav: bool = False
    rtvi_off: bool = False
    rtvi_port: Annotated[int, Meta(ge=1, le=65535)] = PORT
    hidden_events: list[str] = field(default_factory=lambda: ["metrics"])

    @property
    def options(self) -> Options:
        chosen = asdict(self)
        return Options(**{each.name: chosen[each.name] for each in fields(Options) if each.name in chosen})

    def updated(self, values: dict[str, Any]) -> "Preferences":
        return replace(self, **{each.name: values[each.name] for each in fields(self) if each.name in values})


def _path() -> Path:
    return user_config_path("backchat") / "meter.json"


def load() -> Preferences:
    """The defaults, for whatever is missing or is not the kind of value that the window writes."""
    chosen = Preferences()
    with suppress(OSError, ValueError):
        for name, value in parsed(_path().read_bytes(), dict[str, Any]).items():
            with suppress(ValidationError):
                chosen = convert(asdict(chosen) | {name: value}, Preferences)
    return chosen


def remember(**changes: Any) -> None:
    """Only what the user changed in the window is stored, never a flag given for one run."""
    with suppress(OSError):  # a read-only home must not stop a measurement
        stored = {"v": 1} | asdict(load().updated(changes))
        _path().parent.mkdir(parents=True, exist_ok=True)
        _path().write_text(json.dumps(stored, indent=1))
