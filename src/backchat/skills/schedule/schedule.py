"""One owner's timers and alarms, and their ringing.

An entry stays stored until its ring is dismissed, so a ring that a kill cuts short is announced again. One
that nobody dismisses is kept as missed, until someone has been told. Only `open`, `change`, `restore`,
`claim` and `close` wait for the disk.
"""

import math
import threading
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from operator import attrgetter
from pathlib import Path

from msgspec.structs import replace

from backchat.errors import BackchatError
from backchat.household.file import state_path
from backchat.household.store import EntryStore
from backchat.skills.schedule.announcements import announcement
from backchat.skills.schedule.clock import Clock, ClockWatch
from backchat.skills.schedule.entries import Entries, Entry, Errand, Ringable, skill_of
from backchat.system.uptime import uptime_s

_LATEST_VERSION = 2
_REPEAT_S = 12.0  # between announcements, which leaves most of the time quiet for "stop"
_GIVE_UP_S = 300.0  # nobody is there, and the neighbours have heard enough
_MISSED_S = 90.0  # longer than a ring waits for the floor
_RECENT_S = 120.0  # how long after a ring "snooze" still means that ring
_JUST_DISMISSED_S = 10.0  # "stop" may end a ring while the rest of its sentence is still being said
_MOST_UNDOABLE = 200  # more entries than one request can change
_OVERDUE_S = 600.0  # a restart takes less; after longer, an errand's effect would come as a surprise
_REFRESH_S = 1.0  # how soon another process's change, or a step of the clock, is seen

Edit = Callable[[Entries], Entries]
WallClock = Clock  # seconds since the epoch


@dataclass(frozen=True)
class RunningTimer:
    name: str  # empty if it was given none
    left_s: int
    paused: bool


@dataclass(frozen=True)
class Ring:
    text: str
    by: str  # the skill's name
    ids: tuple[str, ...] = ()  # of the entries that are ringing


def schedule_path(folder: Path | None = None) -> Path:
    """Where the timers and alarms of the machine's own room are kept."""
    return (folder or state_path("")) / "timers.json"


def open_entries(path: Path | None) -> EntryStore[Entries]:
    return EntryStore(Entries, path, _LATEST_VERSION, attrgetter("version"))


class Schedule:
    """Any thread may use it. Its clock is the skills' clock too."""

    def __init__(self, store: EntryStore[Entries], now: WallClock, uptime: Clock) -> None:
        self.now = now
        self._store = store
        self._watch = ClockWatch(now, uptime)
        self._lock = threading.RLock()  # never held while waiting for the disk
        self._ringing: dict[Ringable, bool] = {}  # and whether each was missed
        self._last_rung: tuple[Ringable, ...] = ()
        self._announced_at = self._silenced_at = self._dismissed_at = -math.inf
        self._before_change: dict[str, Entry] = {}  # by id, the latest change last
        self._refreshed_at = now()
        self._follow_clock()

    @classmethod
    def open(cls, path: Path | None = None, now: WallClock | None = None) -> "Schedule":
        """With no path it is kept in memory. A clock that is given is taken never to be set."""
        return cls(open_entries(path), now or time.time, now or uptime_s)

    def close(self) -> None:
        self._store.close()

    @property
    def entries(self) -> Entries:
        return self._store.contents

    @property
    def revision(self) -> int:
        """It changes whenever the entries do."""
        return self._store.revision

    @property
    def may_not_save(self) -> bool:
        return self._store.may_not_save

    def change(self, edit: Edit) -> Entries:
        """Applies `edit` once, to the latest entries. Raises `NotSaved` if they cannot be saved."""
        self._follow_clock()
        before = (*self.entries.pending, *self.entries.waiting_errands)
        entries = self._store.change(edit)
        self._follow_clock()
        kept = {*entries.pending, *entries.errands}
        changed = {entry.id: entry for entry in before if entry not in kept}
        with self._lock:
            self._dismissed_at = -math.inf
            earlier = [item for item in self._before_change.items() if item[0] not in changed]
            self._before_change = dict(earlier[-_MOST_UNDOABLE:]) | changed
        return entries

    def restore(self, ids: Collection[str]) -> list[Entry]:
        """Puts these entries back as they were before they were last changed or removed."""
        known = self._before_change
        if not ids or not known.keys() >= set(ids):
            raise BackchatError("I can't undo that.")
        restored = [known[each] for each in ids]
        self.change(lambda entries: entries.putting(restored))
        return restored

    def keep_up(self) -> None:
        """Follows the file and the clock. Call it often; it does its work once a second."""
        now = self.now()
        if abs(now - self._refreshed_at) >= _REFRESH_S:
            self._refreshed_at = now
            self._follow_clock()
            self._store.refresh()

    def copy_from(self, other: "Schedule") -> None:
        """Takes on its entries and rings. This is for a schedule with no file, that only one thread uses."""
        with other._lock:
            self._store.change(lambda _: other.entries)
            self._ringing = dict(other._ringing)
            self._last_rung = other._last_rung
            self._silenced_at = other._silenced_at
            self._before_change = other._before_change

    def running(self) -> list[RunningTimer]:
        now = self.now()
        return [
            RunningTimer(timer.label, math.ceil(timer.left_s(now)), timer.paused)
            for timer in self.entries.timers
        ]

    @property
    def ringing(self) -> bool:
        return bool(self._ringing)

    @property
    def ringing_ids(self) -> tuple[str, ...]:
        with self._lock:
            return tuple(entry.id for entry in self._ringing)

    @property
    def today(self) -> date:
        return date.fromtimestamp(self.now())

    @property
    def was_just_dismissed(self) -> bool:
        """Whether a ring was stopped a moment ago, and nothing has been set or changed since."""
        return self.now() - self._dismissed_at < _JUST_DISMISSED_S

    def recent_rings(self) -> tuple[Ringable, ...]:
        """What is ringing, or has just been silenced."""
        with self._lock:
            if self._ringing:
                return tuple(self._ringing)
            return self._last_rung if self.now() - self._silenced_at < _RECENT_S else ()

    def ring_due(self, lang: str = "en", *, at_once: bool = False) -> Ring | None:
        """What to announce now. Call it only while that can be done. `at_once` repeats without a pause."""
        self.keep_up()
        now = self.now()
        with self._lock:
            self._drop_ended_rings()
            if unheard := [entry for entry in self._ringing if now - entry.due_at > _GIVE_UP_S]:
                self._change_soon(lambda entries: entries.missing(unheard, now))
            due = [entry for entry in self.entries.pending if entry.due_at <= now]
            new = [entry for entry in due if entry not in self._ringing]
            for entry in new:
                self._ringing[entry] = now - entry.due_at > _MISSED_S
            is_time_to_repeat = at_once or abs(now - self._announced_at) >= _REPEAT_S
            if not self._ringing or not (new or is_time_to_repeat):
                return None
            self._announced_at = now
            texts = [announcement(entry, now, missed, lang) for entry, missed in self._ringing.items()]
            return Ring(" ".join(texts), skill_of(self._ringing), self.ringing_ids)

    def dismiss(self) -> bool:
        """Ends every ring, even if that cannot be saved. False if nothing was ringing."""
        now = self.now()
        with self._lock:
            if rung := list(self._ringing):
                self._change_soon(lambda entries: entries.rung(rung, now))
                self._dismissed_at = now
            return bool(rung)

    def forget_rings(self) -> None:
        """Nobody can hear them any more. They are still due, so whoever comes next hears them afresh."""
        with self._lock:
            self._ringing = {}

    def miss_overdue(self) -> None:
        """Keeps as missed what fell due long ago, so that it is told once and does not ring."""
        now = self.now()
        if overdue := [entry for entry in self.entries.pending if now - entry.due_at > _MISSED_S]:
            self._change_soon(lambda entries: entries.missing(overdue, now))

    def rang_elsewhere(self, rung_at: Mapping[str, float]) -> None:
        """A client has given these rings itself: for each id, those that were due up to that moment."""
        latest = self.now() + _MISSED_S  # its clock may run a little fast

        def over(entries: Entries) -> Entries:
            for entry in (*entries.pending, *entries.missed):
                until = min(rung_at.get(entry.id, -math.inf), latest) + 1  # it is given in whole seconds
                if entry.due_at <= until and not isinstance(entry, Errand):
                    entries = entries.rung([entry], until).without_missed(entry)
            return entries

        self._change_soon(over)

    def errands_due(self) -> list[Errand]:
        """The oldest first. One that is long overdue, or was begun and never finished, is kept as missed."""
        now = self.now()
        for errand in self.entries.errands:
            if now - (errand.started_at or errand.due_at) > _OVERDUE_S:
                self._change_soon(partial(Entries.missing_errand, errand=errand))
        return sorted(
            (each for each in self.entries.waiting_errands if each.due_at <= now), key=attrgetter("due_at")
        )

    def claim(self, errand: Errand) -> bool:
        """Saves that it has begun. False if it was cancelled, or has begun elsewhere. Raises `NotSaved`."""
        is_ours = False

        def begin(entries: Entries) -> Entries:
            nonlocal is_ours
            is_ours = errand in entries.errands
            return entries.putting([replace(errand, started_at=self.now())]) if is_ours else entries

        self._store.change(begin)
        return is_ours

    def finish(self, errand: Errand) -> None:
        self._change_soon(partial(Entries.without_errand, errand=errand))

    def keep_as_doubtful(self, errand: Errand) -> None:
        """It has been run and something went wrong, with nobody there to be told."""
        begun = replace(errand, started_at=self.now())

        def keep(entries: Entries) -> Entries:
            others = entries.without_missed(begun).missed_errands
            return replace(entries, missed_errands=(*others, begun))

        self._change_soon(keep)

    def missed_ring(self, entry: Entry, lang: str = "en") -> Ring:
        """What to say of one of `entries.missed`."""
        return Ring(announcement(entry, self.now(), True, lang), skill_of([entry]))

    def mark_told(self, entry: Entry) -> None:
        """Someone has heard that it was missed."""
        self._change_soon(lambda entries: entries.without_missed(entry))

    def _change_soon(self, edit: Edit) -> None:
        with self._lock:
            self._store.change_soon(edit)
            self._drop_ended_rings()

    def _follow_clock(self) -> None:
        with self._lock:
            if correction := self._watch.correction(self.entries):
                self._store.change_soon(correction)
                self._watch.correction(self.entries)  # so that the corrected entries are watched from now
            self._drop_ended_rings()

    def _drop_ended_rings(self) -> None:
        """A ring ends when its entry is changed or removed, or is no longer due."""
        pending, now = self.entries.pending, self.now()
        if ended := tuple(entry for entry in self._ringing if entry not in pending or entry.due_at > now):
            self._last_rung, self._silenced_at = ended, now
            self._ringing = {entry: missed for entry, missed in self._ringing.items() if entry not in ended}
