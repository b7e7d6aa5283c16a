"""Runs a converter in a child process, so that the memory and libraries it needs are not kept.

A converter is a module of this package with an int `VERSION` and a function `convert`, which takes
the source and an empty folder to fill.
"""

import glob
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from backchat.errors import BackchatError
from backchat.models.sizes import record_sizes

_SOURCE_STATUS = 1  # Python's own, for an exception that nothing caught
_DISK_STATUS = 3
_MACHINE_STATUS = 4
_TRIAL_BYTES = 1 << 20
_PARENT_POLL_S = 0.1


class Unreadable(BackchatError):
    """The fault seems to be in the source, not in the disk or the memory."""


def version(converter: str) -> int:
    return int(import_module(f"backchat.models.convert.{converter}").VERSION)


def convert(converter: str, source: Path, target: Path) -> None:
    """`target` appears only once it is whole, in place of any that was there. The caller holds its lock."""
    for abandoned in target.parent.glob(f"{glob.escape(target.name)}.part-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{target.name}.part-", dir=target.parent) as scratch:
        staged = Path(scratch, "model")
        staged.mkdir()
        command = [
            sys.executable,
            "-P",
            "-m",
            __name__,
            converter,
            str(source),
            str(staged),
            str(os.getpid()),
        ]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if child.returncode:
            raise _failure(child, source, target)
        if target.exists():
            target.rename(Path(scratch, "replaced"))
        staged.rename(target)


def _failure(child: "subprocess.CompletedProcess[str]", source: Path, target: Path) -> BackchatError:
    if child.returncode < 0:
        return BackchatError(
            f"cannot convert {source}: ended by signal {-child.returncode}; is memory short?"
        )
    reason = (child.stderr.strip().splitlines() or [f"exit status {child.returncode}"])[-1]
    if child.returncode == _DISK_STATUS:
        return BackchatError(f"cannot convert {source}: cannot write to {target.parent}: {reason}")
    kind = Unreadable if child.returncode == _SOURCE_STATUS else BackchatError
    return kind(f"cannot convert {source}: {reason}")


def _main(converter: str, source: Path, target: Path, parent_pid: int) -> None:
    threading.Thread(target=_end_with_parent, args=(parent_pid, target.parent), daemon=True).start()
    try:
        import_module(f"backchat.models.convert.{converter}").convert(source, target)
        record_sizes(target, [path.relative_to(target).as_posix() for path in _files(target)])
        for path in _files(target):
            with path.open("r+b") as file:
                # Otherwise a power cut could leave the file with its name and no contents.
                os.fsync(file.fileno())
    except BackchatError as error:
        sys.exit(str(error))
    except (MemoryError, ImportError) as error:
        sys.stderr.write(str(error) or "out of memory")
        sys.exit(_MACHINE_STATUS)
    except Exception:
        if reason := _write_error(target):
            sys.stderr.write(reason)
            sys.exit(_DISK_STATUS)
        raise


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _write_error(folder: Path) -> str | None:
    """Why no more can be written in the folder, if so. It tries a write, since libraries hide a full disk."""
    largest = max(_files(folder), key=lambda path: path.stat().st_size, default=folder / "trial")
    try:
        with largest.open("ab") as file:
            file.write(os.urandom(_TRIAL_BYTES))  # zeros would take no room on a disk that compresses
    except OSError as error:
        return error.strerror
    return None


def _end_with_parent(parent_pid: int, scratch: Path) -> None:
    """Exit and remove the scratch folder if the parent is killed, since it can then do neither."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_POLL_S)
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(_MACHINE_STATUS)


if __name__ == "__main__":
    _main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
