"""The client has no voice. It keeps a few sentences that the server has spoken for it, as files."""

import hashlib
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from backchat.audio.samples import Audio, from_pcm16, silence
from backchat.household.file import PrivateFile


class Clips:
    """A clip that cannot be kept is done without, as the client then plays a chime."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._writer = ThreadPoolExecutor(1, "clips")  # a memory card can take a second over a write

    def has(self, name: str) -> bool:
        with suppress(OSError):
            return self._path(name).exists()
        return False

    def audio(self, name: str) -> Audio:
        """At the wire's rate. Empty if there is no such clip."""
        with suppress(OSError, ValueError):
            return from_pcm16(self._path(name).read_bytes())
        return silence(0)

    def keep(self, name: str, pcm: bytes) -> None:
        self._writer.submit(self._write, self._path(name), pcm)

    def keep_only(self, names: Collection[str]) -> None:
        self._writer.submit(self._remove_all_but, {self._path(name) for name in names})

    def close(self) -> None:
        self._writer.shutdown()

    def _path(self, name: str) -> Path:
        return self._folder / f"{hashlib.sha256(name.encode()).hexdigest()[:16]}.pcm"

    def _write(self, path: Path, pcm: bytes) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        file = PrivateFile(path)
        if file.read() != pcm:
            file.write(pcm)

    def _remove_all_but(self, kept: set[Path]) -> None:
        for path in set(self._folder.glob("*.pcm")) - kept:
            path.unlink()
