"""A private file that is only ever replaced whole, so that a kill or a full disk leaves the old one."""

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

import filelock
import platformdirs

_LOCK_WAIT_S = 5.0  # another process holds the lock only while it writes
_ROOM_BYTES = 1 << 20  # far more than any of these files needs


def state_path(name: str) -> Path:
    """Where the household's file of that name is kept."""
    return platformdirs.user_state_path("backchat") / name


class PrivateFile:
    """Each method waits for the disk. A write, and the read that it builds on, go inside `lock()`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def lock(self) -> filelock.BaseFileLock:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        return filelock.FileLock(f"{self.path}.lock", timeout=_LOCK_WAIT_S)

    def read(self) -> bytes | None:
        """None if there is no file."""
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None

    def write(self, data: bytes) -> None:
        _replace(self.path, data)

    def keep_aside(self, data: bytes) -> Path:
        """The copy is named after its contents, so trying again makes no second one."""
        copy = self.path.with_name(f"{self.path.name}.damaged-{hashlib.sha256(data).hexdigest()[:12]}")
        _replace(copy, data)
        return copy

    def remove_copies(self) -> None:
        for copy in self.path.parent.glob(f"{self.path.name}.damaged-*"):
            copy.unlink()

    def looks_writable(self) -> bool:
        """A guess that writes nothing, and so does not wear out a memory card."""
        folder = next(parent for parent in self.path.absolute().parents if parent.exists())
        may_write = folder.is_dir() and os.access(folder, os.W_OK | os.X_OK)
        return may_write and shutil.disk_usage(folder).free >= _ROOM_BYTES


def _replace(path: Path, data: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    try:
        with open(partial, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        raise
    # This makes the new name outlast a power cut. Windows and some file systems cannot sync a folder.
    with suppress(OSError):
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
