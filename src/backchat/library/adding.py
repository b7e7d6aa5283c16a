"""Adds files to the library and removes them. Adding may be interrupted, and run again to carry on."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from sqlite3 import Connection

import filelock

from backchat.errors import BackchatError
from backchat.library.database import connect, explained
from backchat.library.files import READERS, read_file
from backchat.library.writing import Writer

_ZIM = ".zim"
_KINDS = "text (.txt), Markdown, HTML, PDF and ZIM files"
_ENTRIES_A_COMMIT = 500  # about a second's work, which is all that an interruption loses


@dataclass
class Tally:
    """Of files."""

    read: int = 0
    unchanged: int = 0
    gone: int = 0
    other_kinds: int = 0
    skipped: int = 0  # wholly or in part


@contextmanager
def changing(path: Path) -> Iterator[Connection]:
    """One process at a time may change a library. Any number may read it meanwhile."""
    with closing(connect(path)) as connection, explained(path):
        try:
            with filelock.FileLock(path.with_suffix(".lock"), blocking=False):
                yield connection
        except filelock.Timeout:
            raise BackchatError("another command is changing the library; try again when it ends") from None


def name_of(path: Path) -> str:
    """What the library calls a file or a folder."""
    return os.fsencode(path.expanduser().resolve()).decode(errors="backslashreplace")


class Adder:
    def __init__(
        self,
        connection: Connection,
        on_progress: Callable[[str, float], None] = lambda name, share: None,
        on_skipped: Callable[[str], None] = lambda reason: None,
    ) -> None:
        self.tally = Tally()
        self._connection = connection
        self._writer = Writer(connection)
        self._on_progress = on_progress
        self._on_skipped = on_skipped

    def add(self, path: Path) -> None:
        """A file or a folder. What has changed is read again, and what has gone from a folder is dropped."""
        path = path.expanduser()
        if not path.exists():
            raise BackchatError(f"there is no file or folder {path}")
        if not (path.is_dir() or _is_readable_kind(path)):
            raise BackchatError(f"cannot read {path}: the library takes {_KINDS}")
        source = name_of(path)
        files = list(self._files_in(path)) if path.is_dir() else [path]
        earlier = self._writer.paths_in(source)
        if not (files or earlier):
            raise BackchatError(f"there is nothing to read in {path}: the library takes {_KINDS}")
        for index, file in enumerate(files):
            self._on_progress(path.name, index / len(files))
            try:
                self._add_file(file, source)
            except (BackchatError, OSError) as error:
                self._skip(file, error)
        for name in earlier - set(map(name_of, files)):
            if _is_gone(Path(name)):
                self._writer.remove_file(name)
                self.tally.gone += 1
        self._connection.commit()

    def holds(self, name: str, stamp: str) -> bool:
        """Whether this version of a file has been read to its end."""
        version = self._writer.version(name, stamp)
        return version is not None and version.resume_at is None

    def add_zim(self, file: Path, source: str, name: str, stamp: str) -> None:
        from backchat.library.zim import Zim

        zim = Zim(file)
        version = self._writer.version(name, stamp)
        version = version or self._writer.begin_version(source, name, stamp, zim.publisher)
        damaged = 0
        for start in range(version.resume_at or 0, len(zim), _ENTRIES_A_COMMIT):
            self._on_progress(file.name, start / len(zim))
            end = min(start + _ENTRIES_A_COMMIT, len(zim))
            entries = []
            for number in range(start, end):
                try:
                    entries.append(zim.entry(number))
                except BackchatError:
                    damaged += 1
            with self._connection:
                self._writer.add(version, filter(None, entries), resume_at=end)
        with self._connection:
            self._writer.finish(version, name)
        self.tally.read += 1
        if damaged:
            self._skip(f"{damaged} entries of {file}", BackchatError("they are damaged"))

    def _add_file(self, file: Path, source: str) -> None:
        name, status = name_of(file), file.stat()
        stamp = f"{status.st_size} {status.st_mtime_ns}"
        if self.holds(name, stamp):
            self.tally.unchanged += 1
        elif not file.is_file():
            raise BackchatError("it is not an ordinary file")
        elif file.suffix.lower() == _ZIM:
            self.add_zim(file, source, name, stamp)
        else:
            document = read_file(file)
            with self._connection:
                version = self._writer.begin_version(source, name, stamp, publisher="")
                self._writer.add(version, [document], resume_at=1)
                self._writer.finish(version, name)
            self.tally.read += 1

    def _files_in(self, folder: Path) -> Iterator[Path]:
        """Hidden files and folders are passed over."""
        for parent, folders, names in os.walk(
            folder, onerror=lambda error: self._skip(error.filename, error)
        ):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
                if _is_readable_kind(file):
                    yield file
                else:
                    self.tally.other_kinds += 1

    def _skip(self, what: object, error: Exception) -> None:
        self.tally.skipped += 1
        self._on_skipped(f"skipped {what}: {getattr(error, 'strerror', None) or error}")


def _is_readable_kind(file: Path) -> bool:
    return file.suffix.lower() in (*READERS, _ZIM)


def _is_gone(file: Path) -> bool:
    """A file in a folder that cannot be opened just now may still be there."""
    with suppress(OSError):
        try:
            file.stat()
        except FileNotFoundError:
            return True
    return False
