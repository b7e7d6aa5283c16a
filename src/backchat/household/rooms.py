"""Which rooms there are. These fields are the stored format, so a change needs a migration.

A room's id follows from its name or its key, and names the file of its timers and alarms. So even a room
that has been lost from this list finds them again.
"""

import hashlib
from pathlib import Path
from typing import Annotated

import msgspec

from backchat.household.store import EntryStore

_VERSION = 1
_ID_DIGITS = 32


class StoredRoom(msgspec.Struct, frozen=True, kw_only=True):
    id: Annotated[str, msgspec.Meta(pattern=r"\A(name|key)-[0-9a-f]+\Z")]
    name: str = ""
    area: str = ""  # in Home Assistant, if that is not its name
    is_household: bool = False  # as of when it was last joined
    joined_day: int = 0  # since the epoch; a finer time would cost a write at every reconnection

    @property
    def is_opened_by_key(self) -> bool:
        return self.id.startswith("key-")


class StoredRooms(msgspec.Struct, frozen=True):
    rooms: tuple[StoredRoom, ...] = ()

    def putting(self, room: StoredRoom) -> "StoredRooms":
        return StoredRooms(tuple({each.id: each for each in (*self.rooms, room)}.values()))

    def without(self, room_id: str) -> "StoredRooms":
        return StoredRooms(tuple(each for each in self.rooms if each.id != room_id))


def open_rooms(folder: Path | None) -> EntryStore[StoredRooms]:
    return EntryStore(StoredRooms, folder and folder / "rooms.json", _VERSION)


def room_schedule_path(folder: Path, room_id: str) -> Path:
    return folder / "rooms" / f"{room_id}.json"


def comparable(name: str) -> str:
    """ "The Kitchen" and "kitchen" are one room."""
    return name.casefold().removeprefix("the ")


def id_for_name(name: str) -> str:
    return f"name-{_digest(comparable(name))}"


def id_for_key(key: str) -> str:
    """The key itself is never stored."""
    return f"key-{_digest(key)}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_ID_DIGITS]
