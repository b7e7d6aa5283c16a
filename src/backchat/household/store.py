"""Entries that outlive the process: timers, lists, notes.

`contents` is what the file holds, with the edits of `change_soon` on top until they are saved. Processes
may share the file. Only the constructor, `change` and `close` wait for the disk, so a conversation's thread
may use everything else.
"""

import errno
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Generic

from backchat.errors import BackchatError
from backchat.household.file import PrivateFile
from backchat.household.format import Contents, LaterVersion, decode, encode, filled_from

_log = logging.getLogger(__name__)


class NotSaved(BackchatError):
    """A change could not be stored, so it was not made. The message is worded to be spoken."""


class EntryStore(Generic[Contents]):
    """Any thread may use it. With no path it is kept in memory. No file is made until something is set."""

    def __init__(
        self,
        kind: type[Contents],
        path: Path | None,
        version: int = 1,
        version_for: Callable[[Contents], int] | None = None,
    ) -> None:
        """`version_for` gives an earlier version for contents that an earlier release would read rightly."""
        self.contents = kind()
        self.revision = 0  # changes whenever the contents do
        self.path = path
        self._kind = kind
        self._version = version
        self._version_for = version_for or (lambda _: version)
        self._file = PrivateFile(path) if path else None
        self._saved = self.contents
        self._unsaved_edits: list[Callable[[Contents], Contents]] = []
        self._last_read: bytes | None = None
        self._needs_repair = False
        self._looks_writable = True
        self._last_failure: str | None = None  # None once a save has worked
        self._memory_lock = threading.Lock()  # never held while waiting for the disk
        self._disk_lock = threading.Lock()  # taken first
        self._background = ThreadPoolExecutor(1, thread_name_prefix="store")
        self._refreshing: Future[None] | None = None
        if self._file:
            self._open(self._file)

    @property
    def may_not_save(self) -> bool:
        """Whether a change is likely to fail, as of the last `refresh` or save."""
        return self._last_failure is not None or not self._looks_writable

    def change(self, edit: Callable[[Contents], Contents]) -> Contents:
        """Applies `edit` once, to the latest entries, and saves them. If it raises, nothing has changed."""
        if not self._file:
            with self._memory_lock:
                self._adopt(edit(self.contents))
                return self.contents
        with self._disk_lock:
            try:
                return self._save(self._file, edit)
            except (OSError, LaterVersion) as error:
                self._note_failure(self._file, error)
                raise NotSaved(f"I couldn't save that{_spoken_cause(error)}, so nothing changed.") from None

    def copy(self) -> "EntryStore[Contents]":
        """One in memory with the same entries, to try a change on."""
        copy = EntryStore(self._kind, None, self._version)
        copy.change(lambda _: self.contents)
        return copy

    def encoded(self) -> bytes:
        """The entries in the file's format."""
        return encode(self.contents, self._version_for(self.contents))

    def erase(self) -> None:
        """The file is emptied and not removed, since a running process would put back a missing one."""
        if self._file and self._file.path.exists():
            self.change(lambda _: self._kind())
            self._file.remove_copies()

    def change_soon(self, edit: Callable[[Contents], Contents]) -> None:
        """For what must hold even if it cannot be saved, such as the end of a ring.

        It shows at once, and each `refresh` tries to save it. `edit` is applied again to whatever is read
        meanwhile, so it must be quick, and applying it twice must do no harm.
        """
        if not self._file:
            self.change(edit)
            return
        with self._memory_lock:
            self._unsaved_edits.append(edit)
            self._adopt(self._saved)
        self.refresh()

    def refresh(self) -> None:
        """Starts to follow other processes' changes, mend damage and save. Call it about once a second."""
        waiting = self._refreshing
        if self._file and (not waiting or waiting.running() or waiting.done()):
            with suppress(RuntimeError):  # it has been closed
                self._refreshing = self._background.submit(self._refresh, self._file)

    def close(self) -> None:
        self._background.shutdown()

    def _open(self, file: PrivateFile) -> None:
        try:
            self._read(file)
        except LaterVersion:
            message = f"{file.path} is from a later Backchat; upgrade, or move the file away"
            raise BackchatError(message) from None
        except OSError as error:
            raise BackchatError(f"cannot read {file.path}: {error.strerror}") from None
        self._refresh(file)

    def _refresh(self, file: PrivateFile) -> None:
        with self._disk_lock:
            try:
                self._looks_writable = file.looks_writable()
                self._read(file)
                if self._needs_repair or self._unsaved_edits:
                    self._save(file, lambda contents: contents)
            except (OSError, LaterVersion) as error:
                self._note_failure(file, error)

    def _read(self, file: PrivateFile) -> None:
        """What a damaged or missing file lacks is made up from memory."""
        data = file.read()
        if data == self._last_read:
            return
        decoded = decode(data or b"", self._kind, self._version)
        self._last_read = data
        self._needs_repair = not decoded.is_whole
        with self._memory_lock:
            self._adopt(decoded.contents if decoded.is_whole else filled_from(decoded.contents, self._saved))
        if self._needs_repair:
            fault = "has gone" if data is None else "is damaged" if data else "is empty"
            _log.warning("%s %s; what is still readable or in memory is kept", file.path, fault)

    def _save(self, file: PrivateFile, edit: Callable[[Contents], Contents]) -> Contents:
        with file.lock():
            self._read(file)
            with self._memory_lock:
                contents, edits_included = self.contents, len(self._unsaved_edits)
            edited = edit(contents)
            data = encode(edited, self._version_for(edited))
            copy = file.keep_aside(self._last_read) if self._needs_repair and self._last_read else None
            file.write(data)
        if copy:
            _log.warning("the damaged file is kept as %s", copy)
        self._last_read, self._needs_repair, self._last_failure = data, False, None
        with self._memory_lock:
            del self._unsaved_edits[:edits_included]
            self._adopt(edited)
            return self.contents

    def _adopt(self, saved: Contents) -> None:
        contents = self._saved = saved
        for edit in self._unsaved_edits:
            contents = edit(contents)
        if contents != self.contents:
            self.contents = contents
            self.revision += 1

    def _note_failure(self, file: PrivateFile, error: OSError | LaterVersion) -> None:
        """A failure that repeats every second is logged once."""
        cause = "it is from a later Backchat" if isinstance(error, LaterVersion) else str(error)
        if cause != self._last_failure:
            _log.warning("cannot save %s: %s", file.path, cause)
        self._last_failure = cause


def _spoken_cause(error: OSError | LaterVersion) -> str:
    is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return " because the disk is full" if is_full else ""
