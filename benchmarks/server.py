"""A real `backchat talk --dev-remote` for a benchmark to call."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from backchat.wire import live, realtime


@dataclass(frozen=True)
class TalkServer:
    url: str
    ready_s: float
    process: psutil.Process

    @property
    def realtime_url(self) -> str:
        return self.url.replace(live.PATH, realtime.PATH)

    def handles_when_idle(self) -> dict[str, int]:
        time.sleep(6)  # for the last call to be cleared away, and for llama.cpp to end its spare threads
        return {"threads": self.process.num_threads(), "descriptors": self.process.num_fds()}

    @property
    def resident_mb(self) -> float:
        return self.process.memory_info().rss / 1e6


@contextmanager
def talk_server(flags: Sequence[str], checkout: Path | None = None) -> Iterator[TalkServer]:
    """`checkout` is another copy of the repository, whose code is run in place of this one's."""
    command = [sys.executable, "-m", "backchat", "talk", "--dev-remote", "--web-port", "0", *flags]
    with tempfile.NamedTemporaryFile() as log, tempfile.TemporaryDirectory() as state:
        environment = os.environ | {"XDG_STATE_HOME": state}  # which keeps its timers and lists from yours
        if checkout:
            environment["PYTHONPATH"] = str(checkout / "src")
        started = time.monotonic()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log, env=environment)
        try:
            while not (url := re.search(r"ws://\S+/api/live\S*", said := Path(log.name).read_text())):
                if child.poll() is not None:
                    sys.exit(said)
                time.sleep(0.02)
            yield TalkServer(url[0], time.monotonic() - started, psutil.Process(child.pid))
        finally:
            child.terminate()
            child.wait()
