"""The frames of `/api/live`. Each text frame is one JSON object: its kind under `t`, then its fields."""

import json
from enum import Enum

PATH = "/api/live"
RATE = 24_000


class Verb(Enum):
    """What a client can ask."""

    CANCEL = "cancel"
    HOLD = "hold"
    RELEASE = "release"


def encode(kind: str, **fields: object) -> str:
    return json.dumps({"t": kind, **fields}, separators=(",", ":"))


def ready(in_rate: int = RATE, out_rate: int = RATE, channels: int = 2, wake: str | None = None) -> str:
    phrase = {"wake": wake} if wake else {}
    return encode("ready", in_rate=in_rate, out_rate=out_rate, channels=channels, **phrase)


def verb_of(frame: str) -> Verb | None:
    """Anything but a verb, JSON or not, means nothing."""
    try:
        parsed = json.loads(frame)
        return Verb(parsed.get("t")) if isinstance(parsed, dict) else None
    except (ValueError, RecursionError):
        return None
