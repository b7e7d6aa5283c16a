"""The rings that the server has told of, which the client gives by itself while the server is away."""

import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from backchat.household.store import EntryStore
from backchat.room_client.events import Item
from backchat.system.uptime import uptime_s
from backchat.wire.live import MOST_RUNG

_GIVE_UP_S = 300  # as the server does, which then tells of the ring as missed


class Ring(msgspec.Struct, frozen=True):
    id: str  # of its timer or alarm
    due_at: int  # by the server's clock
    clip: str  # the name under which its words are kept

    @property
    def receipt(self) -> str:
        return f"{self.id}@{self.due_at}"


class _Stored(msgspec.Struct, frozen=True):
    rings: tuple[Ring, ...] = ()
    stopped: tuple[Ring, ...] = ()  # here, and the server has yet to be told


class KnownRings:
    """They are stored, so they outlive a restart. Nothing here waits for the disk, except `close`."""

    def __init__(self, path: Path) -> None:
        self._store = EntryStore(_Stored, path)
        self._booted_at: float | None = None  # by the server's clock

    def __bool__(self) -> bool:
        return any(self._now() - ring.due_at <= _GIVE_UP_S for ring in self.all)

    @property
    def all(self) -> tuple[Ring, ...]:
        return self._store.contents.rings

    @property
    def receipts(self) -> str:
        """For the server, so that it does not ring these again."""
        return ",".join(ring.receipt for ring in self._store.contents.stopped)

    def learn(self, items: Sequence[Item]) -> None:
        """The server's schedule, in which it has already allowed for the receipts."""
        rings = []
        for item in items:
            if item.due_at is None or item.kind == "errand":
                continue
            self._booted_at = item.due_at - item.in_s - uptime_s()
            clip = f"{item.id} {item.due_at} {item.name}"  # the words change with the time and the name
            times = [item.due_at, *(later.due_at for later in item.later)]
            rings += [Ring(item.id, due_at, clip) for due_at in times]
        stored = _Stored(tuple(rings))
        if stored != self._store.contents:
            self._store.change_soon(lambda _: stored)

    def due(self) -> list[Ring]:
        now = self._now()
        return [ring for ring in self.all if 0 <= now - ring.due_at <= _GIVE_UP_S]

    def stop(self, rung: Sequence[Ring]) -> None:
        before = self._store.contents
        rings = tuple(ring for ring in before.rings if ring not in rung)
        after = replace(before, rings=rings, stopped=(*before.stopped, *rung)[-MOST_RUNG:])
        self._store.change_soon(lambda _: after)

    def close(self) -> None:
        self._store.close()

    def _now(self) -> float:
        """A small board has no clock of its own, so the server's is used whenever it has been heard."""
        return time.time() if self._booted_at is None else self._booted_at + uptime_s()
