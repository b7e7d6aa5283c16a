"""Every room: who may join which, and how many there may be.

A room is found by its name, which only the household may do, or by a key that its client keeps secret.
The machine's own sound card has a room too, which is not stored in the list.
"""

import re
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from backchat.errors import BackchatError
from backchat.household.rooms import (
    StoredRoom,
    comparable,
    id_for_key,
    id_for_name,
    open_rooms,
    room_schedule_path,
)
from backchat.settings import Settings
from backchat.skills.parsing.durations import DAY_S
from backchat.skills.rooms.room import Room
from backchat.skills.schedule import Schedule, schedule_path
from backchat.skills.schedule.entries import Entries

MOST_NAME_CHARACTERS = 40
_KEY = re.compile(r"[\w-]{22,128}", re.ASCII)  # a shorter one could be guessed
_FORSAKEN_DAYS = 30  # a stranger's room that nobody has joined for this long may make way for another


class NotAllowed(BackchatError):
    """Asking again will not help."""


class NoRoomLeft(BackchatError):
    pass


@dataclass(frozen=True)
class Joining:
    """Which room a caller asks for, in its own unchecked words. It gives a name or a key, or both."""

    is_household: bool
    name: str = ""
    key: str = ""
    area: str = ""


class Rooms:
    """Any thread may use it. Only `join` and `close` wait for the disk."""

    def __init__(self, settings: Settings, folder: Path | None) -> None:
        """With no folder they are kept in memory."""
        self._settings = settings
        self._folder = folder
        self._lock = threading.Lock()
        self._joined: Counter[str] = Counter()  # a connection that is being replaced counts until it ends
        area = settings.home.area or ""
        self.own = Room(
            "own", Schedule.open(folder and schedule_path(folder)), settings.dev.room or area, area
        )
        self._store = open_rooms(folder)
        self._open: dict[str, Room] = {}  # replaced whole, so that it can be read without the lock
        for stored in self._store.contents.rooms:
            self._room_for(stored)

    @property
    def of_household(self) -> list[Room]:
        return [self.own, *(room for room in self._open.values() if room.is_household)]

    def join(self, joining: Joining) -> Room:
        """Each join is followed by a `leave`. Raises `NotAllowed` or `NoRoomLeft`."""
        name, area = _checked_name(joining.name), _checked_name(joining.area)
        if joining.key and not _KEY.fullmatch(joining.key):
            raise NotAllowed("A room's key must be 22 to 128 letters, digits, hyphens or underscores.")
        with self._lock:
            if name and joining.is_household:
                room = self._named(name, area)
                if joining.key:
                    self._move_in(id_for_key(joining.key), room)
            elif joining.key:
                room = self._keyed(id_for_key(joining.key), name, area, joining.is_household)
            elif name:
                raise NotAllowed("Only the household may join a room by name. See `backchat invite`.")
            else:
                raise NotAllowed("A room needs a name or a key.")
            self._joined[room.id] += 1
            return room

    def leave(self, room: Room) -> None:
        with self._lock:
            self._joined[room.id] -= 1
            if not self._joined[room.id]:
                room.schedule.forget_rings()

    def rename(self, room: Room, name: str) -> None:
        """Raises `NotAllowed`."""
        name = _checked_name(name)
        with self._lock:
            stored = self._stored(room.id)
            if not (stored and stored.is_opened_by_key):
                raise NotAllowed("This room was joined by its name, so it cannot be renamed.")
            if room.is_household and self._namesakes(name, room.id):
                raise NotAllowed("Another room has that name.")
            self._put(replace(stored, name=name))

    def close(self) -> None:
        for room in (self.own, *self._open.values()):
            room.schedule.close()
        self._store.close()

    def _named(self, name: str, area: str) -> Room:
        if comparable(name) == comparable(self.own.name):
            if self._settings.web.mic:
                raise NotAllowed("That is the name of the server's own room. Choose another.")
            return self.own
        room_id = id_for_name(name)
        room = self._enter(self._stored(room_id) or StoredRoom(id=room_id, name=name), area, True)
        for browser in self._namesakes(name, room_id):  # it keeps its alarms, and can be named again
            if stored := self._stored(browser.id):
                self._put(replace(stored, name=""))
        return room

    def _keyed(self, room_id: str, name: str, area: str, is_household: bool) -> Room:
        stored = self._stored(room_id) or StoredRoom(id=room_id)
        name = name or stored.name
        if is_household and self._namesakes(name, room_id):  # it was named while it was a stranger's
            name = ""
        return self._enter(replace(stored, name=name), area, is_household)

    def _enter(self, stored: StoredRoom, area: str, is_household: bool) -> Room:
        if not self._stored(stored.id):
            self._make_way(is_household)
        return self._put(
            replace(stored, area=area or stored.area, is_household=is_household, joined_day=_today())
        )

    def _make_way(self, is_household: bool) -> None:
        """Strangers' rooms are counted apart, so that they cannot shut the household out."""
        alike = [each for each in self._store.contents.rooms if each.is_household == is_household]
        if len(alike) < self._settings.web.rooms:
            return
        spare = [each for each in alike if self._can_be_spared(each)]
        if not spare:
            raise NoRoomLeft("No more rooms can be made; --web-rooms allows more.")
        self._remove(min(spare, key=lambda each: (bool(each.name), each.joined_day)).id)

    def _can_be_spared(self, stored: StoredRoom) -> bool:
        if self._joined[stored.id]:
            return False
        is_forsaken = not stored.is_household and _today() - stored.joined_day > _FORSAKEN_DAYS
        return is_forsaken or self._room_for(stored).schedule.entries == Entries()

    def _move_in(self, old_id: str, room: Room) -> None:
        """A client that has been let into the household brings what it had set as a stranger."""
        if stored := self._stored(old_id):
            old = self._room_for(stored).schedule
            room.schedule.change(lambda entries: entries.putting(old.entries.pending))
            old.change(lambda _: Entries())
            if not self._joined[old_id]:
                self._remove(old_id)

    def _namesakes(self, name: str, room_id: str) -> list[Room]:
        others = (room for room in self.of_household if room.id != room_id and room.name)
        return [room for room in others if comparable(room.name) == comparable(name)]

    def _stored(self, room_id: str) -> StoredRoom | None:
        return next((each for each in self._store.contents.rooms if each.id == room_id), None)

    def _put(self, stored: StoredRoom) -> Room:
        room = self._room_for(stored)
        if stored != self._stored(stored.id):
            self._store.change_soon(lambda rooms: rooms.putting(stored))
        self._store.refresh()
        return room

    def _room_for(self, stored: StoredRoom) -> Room:
        """The one object for that room, brought up to date."""
        room = self._open.get(stored.id)
        if not room:
            path = self._folder and room_schedule_path(self._folder, stored.id)
            room = Room(stored.id, Schedule.open(path), is_household=False)
            self._open = self._open | {stored.id: room}
        room.name, room.is_household = stored.name, stored.is_household
        room.area = stored.area or stored.name or self.own.area
        return room

    def _remove(self, room_id: str) -> None:
        self._open[room_id].schedule.close()
        self._open = {other_id: room for other_id, room in self._open.items() if other_id != room_id}
        del self._joined[room_id]
        self._store.change_soon(lambda rooms: rooms.without(room_id))
        if self._folder:
            path = room_schedule_path(self._folder, room_id)
            with suppress(OSError):  # a disk that cannot be written is reported by the store
                for file in path.parent.glob(f"{path.name}*"):
                    file.unlink()


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    is_speakable = name.isprintable() and any(map(str.isalnum, name))
    if name and not (is_speakable and len(name) <= MOST_NAME_CHARACTERS):
        raise NotAllowed(f"A name needs a letter or a digit, and at most {MOST_NAME_CHARACTERS} characters.")
    return name


def _today() -> int:
    return int(time.time() // DAY_S)
