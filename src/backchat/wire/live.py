"""The frames of `/api/live`. Each text frame is one JSON object: its kind under `t`, then its fields."""

import json
import re
from dataclasses import dataclass
from enum import Enum

PATH = "/api/live"
RATE = 24_000
# The codes with which a room's connection may be closed, besides the standard ones.
REPLACED = 4001  # a newer connection has joined the room
NOT_ALLOWED = 4003
MOST_RUNG = 50


class Verb(Enum):
    """What a client can ask."""

    CANCEL = "cancel"
    HOLD = "hold"
    RELEASE = "release"
    DISMISS = "dismiss"
    REMOVE = "remove"
    NAME = "name"
    CLIP = "clip"


@dataclass(frozen=True)
class Asked:
    verb: Verb
    what: str = ""  # its `id` or its `s`


def encode(kind: str, **fields: object) -> str:
    return json.dumps({"t": kind, **fields}, separators=(",", ":"))


def ready(
    in_rate: int = RATE, out_rate: int = RATE, channels: int = 2, wake: str | None = None, **more: object
) -> str:
    phrase = {"wake": wake} if wake else {}
    return encode("ready", in_rate=in_rate, out_rate=out_rate, channels=channels, **phrase, **more)


def asked_in(frame: str) -> Asked | None:
    """Anything but a verb, JSON or not, means nothing."""
    try:
        parsed = json.loads(frame)
        if not isinstance(parsed, dict):
            return None
        what = parsed.get("id") or parsed.get("s")
        return Asked(Verb(parsed.get("t")), what if isinstance(what, str) else "")
    except (ValueError, RecursionError):
        return None


def rung_in(rang: str) -> dict[str, float]:
    """From `rang=ID@DUE_AT,...`: the latest moment for each id. Raises `ValueError`."""
    rings = [re.fullmatch(r"(.+)@([0-9]{1,12})", each) for each in rang.split(",") if each]
    if len(rings) > MOST_RUNG or not all(rings):
        raise ValueError(f"rang must be at most {MOST_RUNG} of ID@DUE_AT, with commas between them.")
    return dict(sorted((ring[1], float(ring[2])) for ring in rings if ring))
