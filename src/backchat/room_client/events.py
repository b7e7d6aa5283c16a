"""The events of `/api/live` that the client acts on, with only the fields that it reads."""

import msgspec


class _Tagged(msgspec.Struct, tag_field="t", tag=str.lower):
    pass


class Room(msgspec.Struct):
    household: bool


class Ready(_Tagged):
    room: Room | None = None
    wake: str = ""


class Alive(_Tagged):
    pass


class Wake(_Tagged):
    pass


class Sleep(_Tagged):
    pass


class Eou(_Tagged):
    pass


class End(_Tagged):
    cancelled: bool = False
    withdrawn: bool = False


class LaterRing(msgspec.Struct):
    due_at: int


class Item(msgspec.Struct):
    id: str
    kind: str
    name: str
    in_s: float
    due_at: int | None  # None while it is paused
    later: list[LaterRing] = []


class Schedule(_Tagged):
    items: list[Item]


class Clip(_Tagged):
    id: str
    pcm: bytes


Event = Ready | Alive | Wake | Sleep | Eou | End | Schedule | Clip
_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


def event_of(frame: str) -> Event | None:
    """None for anything else."""
    try:
        return _DECODER.decode(frame)
    except (msgspec.DecodeError, RecursionError):
        return None
