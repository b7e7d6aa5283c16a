"""What a command costs. A child's peak memory starts from its parent's, so the parent must stay small."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.1f} s{self.cpu_s:7.1f} s{self.peak_mb:6.0f} MB"


def measured(arguments: list[str], **options) -> Cost:
    """Of `backchat ARGUMENTS`, with the processes that it waited for."""
    command, started = [sys.executable, "-m", "backchat", *arguments], time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as complaints,
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=complaints, **options) as child,
    ):
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            complaints.seek(0)
            sys.exit(complaints.read())
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak_mb)


def in_a_process(work: Callable[..., None], *arguments) -> None:
    process = multiprocessing.get_context("spawn").Process(target=work, args=arguments)
    process.start()
    process.join()
