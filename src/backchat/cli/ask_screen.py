"""`backchat ask` as the terminal shows it."""

import sys
import threading
import time
from collections.abc import Sequence

from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Part, Picture, Speech
from backchat.cli.progress import redraw
from backchat.wire.printable import printable

_QUIET_S = 1.5  # work that ends sooner shows no progress
_REDRAW_S, _LOG_S = 0.2, 10.0


class Screen:
    """The answer on standard output; notices and progress on standard error."""

    def __init__(self, verbosity: int) -> None:
        self._has_answer = False
        self._verbosity = verbosity
        self._writes_to_file = sys.stdout.seekable() and not sys.stdout.isatty()
        self._space = ""  # held until more text follows it
        self._status, self._is_drawn = "", False
        self._late_notices: list[str] = []
        self._lock, self._over = threading.RLock(), threading.Event()

    def __enter__(self) -> "Screen":
        if self._verbosity:
            threading.Thread(target=self._show_progress, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop_progress()
        if self._has_answer:
            print(flush=True)
        for notice in self._late_notices:
            self._aside(notice)

    def notify(self, notice: str) -> None:
        if self._has_answer:  # it would land in the middle of a line
            self._late_notices.append(f"backchat: {notice}")
        else:
            self._aside(f"backchat: {notice}")

    def progress(self, work: str, share: float | None) -> None:
        self._status = printable(work, "?") + ("" if share is None else f", {share:.0%}")

    def turn(self, parts: Sequence[Part]) -> None:
        if self._verbosity >= 2:
            self._aside("turn: " + "".join(map(_described, parts)))

    def write(self, text: str) -> None:
        text = self._space + printable(text, "")  # a file can talk a model into writing escapes
        text = text if self._has_answer else text.lstrip()
        visible = text.rstrip()
        self._space = text[len(visible) :]
        if visible:
            if not self._writes_to_file:  # progress would be drawn over the answer
                self._stop_progress()
            self._has_answer = True
            sys.stdout.buffer.write(visible.encode(errors="replace"))
            sys.stdout.buffer.flush()

    def _aside(self, line: str) -> None:
        with self._lock:
            self._erase()
            print(printable(line, "?"), file=sys.stderr, flush=True)

    def _stop_progress(self) -> None:
        with self._lock:
            self._over.set()
            self._erase()

    def _erase(self) -> None:
        if self._is_drawn:
            redraw("")
            self._is_drawn = False

    def _show_progress(self) -> None:
        started, wait_s = time.monotonic(), _QUIET_S
        while not self._over.wait(wait_s):
            with self._lock:
                wait_s = _REDRAW_S
                if self._over.is_set() or not self._status:
                    continue
                line = f"{time.monotonic() - started:.0f} s: {self._status}"
                if sys.stderr.isatty():
                    redraw(line)
                    self._is_drawn = True
                else:
                    self._aside(line)
                    wait_s = _LOG_S


def _described(part: Part) -> str:
    if isinstance(part, Picture):
        return f"{{picture {part.rgb.shape[1]}x{part.rgb.shape[0]}}}"
    return f"{{speech {len(part.audio) / HEARING_RATE:.1f} s}}" if isinstance(part, Speech) else str(part)
