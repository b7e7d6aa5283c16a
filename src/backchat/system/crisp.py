"""The crispasr library, which runs VibeVoice, Moonshine and FireRedVAD, in a process of its own.

It and Silero's library each ship a different `libggml.so.0`, so they cannot both load in one process. A
separate process also means that a bad file which aborts the library causes only an error.
"""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from typing import Any

from backchat.errors import BackchatError
from backchat.system.crisp_host import Call

_COMMAND = (sys.executable, "-P", "-m", "backchat.system.crisp_host")


def device_name(use_gpu: bool) -> str:
    """Where an engine runs, worded with doubt because the library does not say which device it took."""
    return "the GPU, if crispasr's build has one" if use_gpu else "CPU"


class Crisp:
    """Safe to use from several threads. A process that has died is replaced at the next call."""

    def __init__(self, engine: str, show_log: bool) -> None:
        self._engine = engine
        self._show_log = show_log
        self._set_up: list[Call] = []
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.RLock()

    def set_up(self, name: str, *arguments: Any, **keywords: Any) -> None:
        """Make a call, and repeat it in any process that replaces this one."""
        self.call(name, *arguments, **keywords)
        self._set_up.append((name, arguments, keywords))

    def call(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        with self._lock:
            if not self._process:
                self._start()
            return self._exchange((name, arguments, keywords))

    def _start(self) -> None:
        self._process = subprocess.Popen(
            _COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if self._show_log else subprocess.DEVNULL,
            env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},  # its threads must not spin between calls
        )
        self._stop = weakref.finalize(self, _end, self._process)
        try:
            for call in self._set_up:
                self._exchange(call)
        except BackchatError:
            self._discard()
            raise

    def _exchange(self, call: Call) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            pickle.dump(call, self._process.stdin)
            self._process.stdin.flush()
            result, failure = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            self._discard()
            result, failure = None, "crispasr crashed, perhaps on a damaged or wrong file"
        if failure:
            raise BackchatError(
                f"{self._engine}: {failure}" + "; --verbosity 2 shows its log" * (not self._show_log)
            )
        return result

    def _discard(self) -> None:
        self._stop()
        self._process = None


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:  # closing its input fails if a call was cut short
        process.kill()
