"""Runs a converter in a child process, so that the memory and libraries it needs are not kept.

A converter is a module of this package with an int `VERSION` and a function `convert`, which takes
the source and an empty folder to fill.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

from backchat.errors import BackchatError

_UNREADABLE_STATUS = 1  # Python's own, for an exception that nothing caught
_MACHINE_STATUS = 3


class Unreadable(BackchatError):
    """The fault is in the source, not in the disk or the memory."""


def version(converter: str) -> int:
    return int(import_module(f"backchat.models.convert.{converter}").VERSION)


def convert(converter: str, source: Path, target: Path) -> None:
    """`target` appears only once it is whole. The caller holds its lock."""
    for abandoned in target.parent.glob(f"{target.name}.part-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=f"{target.name}.part-", dir=target.parent) as scratch:
        staged = Path(scratch, "model")
        staged.mkdir()
        command = [sys.executable, "-P", "-m", __name__, converter, str(source), str(staged)]
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
        if child.returncode:
            reason = (child.stderr.strip().splitlines() or [f"exit status {child.returncode}"])[-1]
            kind = Unreadable if child.returncode == _UNREADABLE_STATUS else BackchatError
            raise kind(f"cannot convert {source}: {reason}")
        staged.rename(target)


def _main(converter: str, source: str, target: str) -> None:
    try:
        import_module(f"backchat.models.convert.{converter}").convert(Path(source), Path(target))
        for path in filter(Path.is_file, Path(target).rglob("*")):
            with path.open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave the name without the bytes
    except BackchatError as error:
        sys.exit(str(error))
    except (OSError, MemoryError, ImportError) as error:
        sys.stderr.write(str(error) or "out of memory")
        sys.exit(_MACHINE_STATUS)


if __name__ == "__main__":
    _main(*sys.argv[1:])
