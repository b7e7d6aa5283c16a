"""A real `backchat talk --dev-remote` for a benchmark to call."""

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
def talk_server(flags: Sequence[str]) -> Iterator[TalkServer]:
    command = [sys.executable, "-m", "backchat", "talk", "--dev-remote", "--web-port", "0", *flags]
    with tempfile.NamedTemporaryFile() as log:
        started = time.monotonic()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        try:
            while not (url := re.search(r"ws://\S+/api/live\S*", said := Path(log.name).read_text())):
                if child.poll() is not None:
                    sys.exit(said)
                time.sleep(0.02)
            yield TalkServer(url[0], time.monotonic() - started, psutil.Process(child.pid))
        finally:
            child.terminate()
            child.wait()
