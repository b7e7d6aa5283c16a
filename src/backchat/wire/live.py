"""The events of `/api/live`. Each is one JSON object: its kind under `t`, then its fields."""

import json
from dataclasses import asdict, dataclass
from typing import ClassVar

PATH = "/api/live"
RATE = 24_000


@dataclass(frozen=True)
class Event:
    t: ClassVar[str]

    def encode(self) -> str:
        return json.dumps({"t": self.t} | asdict(self), separators=(",", ":"))


@dataclass(frozen=True)
class Ready(Event):
    t = "ready"
    in_rate: int = RATE
    out_rate: int = RATE
    channels: int = 2


@dataclass(frozen=True)
class Wake(Event):
    t = "wake"


@dataclass(frozen=True)
class EndOfUtterance(Event):
    t = "eou"


@dataclass(frozen=True)
class Heard(Event):
    t = "heard"
    s: str


@dataclass(frozen=True)
class Start(Event):
    t = "start"


@dataclass(frozen=True)
class Text(Event):
    t = "txt"
    s: str


@dataclass(frozen=True)
class Phonemes(Event):
    """Each with its start, in milliseconds of the audio sent since `start`. Only for a client that asks."""

    t = "phonemes"
    items: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class End(Event):
    t = "end"
    cancelled: bool
    out_tok: int
    ms: int


def is_cancel(message: str) -> bool:
    """Whether a client's text frame is the one verb. Anything else, JSON or not, means nothing."""
    try:
        parsed = json.loads(message)
    except (ValueError, RecursionError):
        return False
    return isinstance(parsed, dict) and parsed.get("t") == "cancel"
