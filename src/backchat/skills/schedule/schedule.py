"""One owner's timers and alarms, and their ringing.

An entry stays stored until its ring is over, so a ring that a kill cuts short is announced again. Only
`open`, `change` and `close` wait for the disk.
"""

import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from backchat.errors import BackchatError
from backchat.skills.schedule.announcements import announcement
from backchat.skills.schedule.entries import Entries, Ringable, skill_of
from backchat.skills.schedule.file import ScheduleFile

_REPEAT_S = 12.0  # between announcements, which leaves most of the time quiet for "stop"
_GIVE_UP_S = 300.0  # nobody is there, and the neighbours have heard enough
_MISSED_S = 90.0  # longer than a ring waits for the floor
_RECENT_S = 120.0  # how long after a ring "snooze" still means that ring
_REREAD_S = 1.0  # how soon another process's change is seen

log = logging.getLogger(__name__)

Edit = Callable[[Entries], Entries]
WallClock = Callable[[], float]  # seconds since the epoch


@dataclass(frozen=True)
class RunningTimer:
    name: str  # empty if it was given none
    left_s: int
    paused: bool


@dataclass(frozen=True)
class Ring:
    text: str
    by: str  # the skill's name


class Schedule:
    """Any thread may use it. Its clock is the skills' clock too."""

    def __init__(self, file: ScheduleFile | None, now: WallClock) -> None:
        self.now = now
        self.entries = Entries()
        self.revision = 0  # changes whenever the entries do
        self._file = file
        self._disk = ThreadPoolExecutor(1, thread_name_prefix="schedule")
        self._disk_lock = threading.Lock()  # taken first, and held while waiting for the disk
        self._lock = threading.RLock()  # never held for long
        self._ringing: dict[Ringable, bool] = {}  # and whether each was missed
        self._unsaved_rings: set[Ringable] = set()  # over, but still in the file
        self._last_rung: tuple[Ringable, ...] = ()
        self._announced_at = self._silenced_at = -math.inf
        self._reread_at = now()

    @classmethod
    def open(cls, path: Path | None = None, now: WallClock = time.time) -> "Schedule":
        """With no path it is kept in memory. Nothing is written until something is set."""
        file = ScheduleFile(path) if path else None
        schedule = cls(file, now)
        try:
            if file and file.has_changed():
                schedule._replace(file.read() or Entries())
        except OSError as error:
            raise BackchatError(f"cannot read the timers and alarms in {path}: {error.strerror}") from None
        return schedule

    def close(self) -> None:
        self._disk.shutdown()

    def change(self, edit: Edit) -> Entries:
        """Applies `edit` once, to the latest entries. If they cannot be saved, they still ring."""
        with self._disk_lock:
            if not self._file:
                return self._apply(edit)
            edited = None
            try:
                with self._file.lock():
                    self._reread(self._file)
                    with self._lock:
                        rings = set(self._unsaved_rings)
                        edited = self._apply(edit)
                    self._file.write(edited)
                    with self._lock:
                        self._unsaved_rings -= rings
            except OSError as error:
                log.warning("the timers and alarms will not survive a restart: %s", error)
            return self._apply(edit) if edited is None else edited

    def copy_from(self, other: "Schedule") -> None:
        """Takes on its entries and rings. This is for a schedule with no file, that only one thread uses."""
        with other._lock:
            self.entries = other.entries
            self._ringing = dict(other._ringing)
            self._last_rung = other._last_rung
            self._silenced_at = other._silenced_at

    def running(self) -> list[RunningTimer]:
        now = self.now()
        return [
            RunningTimer(timer.label, math.ceil(timer.left_s(now)), timer.paused)
            for timer in self.entries.timers
        ]

    @property
    def ringing(self) -> bool:
        return bool(self._ringing)

    def recent_rings(self, within_s: float = _RECENT_S) -> tuple[Ringable, ...]:
        """What is ringing, or has just been silenced."""
        with self._lock:
            if self._ringing:
                return tuple(self._ringing)
            return self._last_rung if self.now() - self._silenced_at < within_s else ()

    def ring_due(self, lang: str = "en") -> Ring | None:
        """What to announce now. Call it only while the announcement can be made."""
        now = self.now()
        with self._lock:
            if self._file and abs(now - self._reread_at) >= _REREAD_S:
                self._reread_at = now
                self._disk.submit(self._follow_other_processes, self._file)
            self._end_rings([entry for entry in self._ringing if now - entry.due_at > _GIVE_UP_S])
            entries: tuple[Ringable, ...] = (*self.entries.timers, *self.entries.alarms)
            new = [entry for entry in entries if entry.due_at <= now and entry not in self._ringing]
            for entry in new:
                self._ringing[entry] = now - entry.due_at > _MISSED_S
            is_time_to_repeat = abs(now - self._announced_at) >= _REPEAT_S
            if not self._ringing or not (new or is_time_to_repeat):
                return None
            self._announced_at = now
            texts = [announcement(entry, now, missed, lang) for entry, missed in self._ringing.items()]
            return Ring(" ".join(texts), skill_of(self._ringing))

    def dismiss(self) -> bool:
        """Ends every ring. False if nothing was ringing."""
        with self._lock:
            was_ringing = self.ringing
            self._end_rings(list(self._ringing))
            return was_ringing

    def _end_rings(self, rung: list[Ringable]) -> None:
        if not rung:
            return
        self._replace(self.entries.past(rung, self.now()))
        if self._file:
            self._unsaved_rings.update(rung)
            self._disk.submit(self.change, lambda entries: entries)

    def _apply(self, edit: Edit) -> Entries:
        with self._lock:
            self._replace(edit(self.entries))
            return self.entries

    def _replace(self, entries: Entries) -> None:
        if entries == self.entries:
            return
        self.entries = entries
        self.revision += 1
        remaining = {*entries.timers, *entries.alarms}
        if silenced := tuple(entry for entry in self._ringing if entry not in remaining):
            self._last_rung, self._silenced_at = silenced, self.now()
        self._ringing = {entry: missed for entry, missed in self._ringing.items() if entry in remaining}

    def _reread(self, file: ScheduleFile) -> None:
        if file.has_changed() and (stored := file.read()) is not None:
            self._apply(lambda _: stored.past(self._unsaved_rings, self.now()))

    def _follow_other_processes(self, file: ScheduleFile) -> None:
        """A failure is left in its future: the next `change` meets it too, and reports it."""
        with self._disk_lock:
            self._reread(file)
