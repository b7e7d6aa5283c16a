"""A small process that restores the music's volume if Backchat dies while it is lowered."""

import subprocess
import sys
from pathlib import Path

import msgspec

from backchat.settings import Settings
from backchat.settings.acting import Home

# It imports nothing until its input ends, which only its parent's death brings about.
_WAITING = (
    "import sys; given = sys.stdin.buffer.read(); "
    "from backchat.skills.music.keeper import restore; restore(given)"
)


class _Given(msgspec.Struct):
    mpd: str | None
    home: Home
    path: str


class Keeper:
    def __init__(self, settings: Settings, path: Path) -> None:
        self._given = _Given(settings.mpd, settings.home, str(path))
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        if self._process and self._process.poll() is None:
            return
        self.close()
        # In a session of its own, it is spared the signals that the terminal sends to Backchat.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _WAITING],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            bufsize=0,
        )
        assert self._process.stdin
        self._process.stdin.write(msgspec.json.encode(self._given))  # a command line would show the passwords

    def close(self) -> None:
        if self._process:
            with self._process:
                self._process.kill()


def restore(given: bytes) -> None:
    from backchat.skills.home.connection import open_home
    from backchat.skills.music.service import MusicService

    own = msgspec.json.decode(given, type=_Given)
    MusicService(Settings(mpd=own.mpd, home=own.home), open_home(own.home), Path(own.path)).close()
