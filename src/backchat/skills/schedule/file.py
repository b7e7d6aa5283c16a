"""The schedule on disk: one JSON file, replaced whole, so that a kill leaves the old one or the new."""

import json
import logging
import os
import time
from pathlib import Path

import filelock
import msgspec
import platformdirs

from backchat.errors import BackchatError
from backchat.skills.schedule.entries import Entries

VERSION = 1
_LOCK_WAIT_S = 5.0  # another process holds the lock only while it writes

log = logging.getLogger(__name__)


def schedule_path() -> Path:
    """Where the room's timers and alarms are kept."""
    return platformdirs.user_state_path("backchat") / "timers.json"


class ScheduleFile:
    """One thread at a time. A write, and the read that it builds on, go inside `lock()`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._last_seen = b""

    def lock(self) -> filelock.BaseFileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return filelock.FileLock(f"{self.path}.lock", timeout=_LOCK_WAIT_S)

    def has_changed(self) -> bool:
        """Whether another process has written it."""
        return self._bytes() != self._last_seen

    def read(self) -> Entries | None:
        """None if it is damaged, in which case it is kept under another name."""
        data = self._bytes()
        try:
            entries = self._parsed(data) if data else Entries()
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            kept = self.path.with_name(f"{self.path.name}.damaged-{time.time_ns()}")
            self.path.replace(kept)
            log.warning("cannot read the timers and alarms (%s); the file is now %s", error, kept)
            self._last_seen = b""
            return None
        self._last_seen = data
        return entries

    def write(self, entries: Entries) -> None:
        data = json.dumps({"version": VERSION, **msgspec.to_builtins(entries)}, indent=1).encode()
        partial = self.path.with_name(self.path.name + ".partial")
        # Reminders are private.
        with open(partial, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.path)
        self._last_seen = data

    def _bytes(self) -> bytes:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return b""

    def _parsed(self, data: bytes) -> Entries:
        stored = json.loads(data)
        version = stored.get("version") if isinstance(stored, dict) else None
        if not isinstance(version, int):
            raise ValueError("it has no version")
        if version > VERSION:
            raise BackchatError(f"{self.path} is from a later Backchat; upgrade, or move the file away")
        return msgspec.convert(stored, Entries)
