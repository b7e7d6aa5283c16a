"""`backchat ask` as the terminal shows it."""

import re
import sys
import threading
import time
from collections.abc import Sequence

from backchat.audio.samples import HEARING_RATE
from backchat.brain.brain import Part, Picture, Speech
from backchat.cli.progress import redraw
from backchat.voice.markup import Control, MarkupFilter

_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a file can talk a model into writing escapes
_QUIET_S = 1.5  # work that ends sooner shows no progress
_REDRAW_S, _LOG_S = 0.2, 10.0


class Screen:
    """The answer on standard output; notices, and progress until the answer starts, on standard error."""

    def __init__(self, verbosity: int) -> None:
        self.has_answer = False
        self._verbosity = verbosity
        self._filter = MarkupFilter()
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
        self._show(self._filter.finish())
        if self.has_answer:
            print(flush=True)
        for notice in self._late_notices:
            self._aside(notice)

    def write(self, raw: str) -> None:
        self._show(self._filter.feed(raw))

    def notify(self, notice: str) -> None:
        (self._late_notices.append if self.has_answer else self._aside)(f"backchat: {notice}")

    def progress(self, work: str, share: float | None) -> None:
        self._status = _UNPRINTABLE.sub("?", work) + ("" if share is None else f", {share:.0%}")

    def turn(self, parts: Sequence[Part]) -> None:
        if self._verbosity >= 2:
            self._aside("turn: " + "".join(map(_described, parts)))

    def _show(self, parts: Sequence[str | Control]) -> None:
        text = self._space + _UNPRINTABLE.sub("", "".join(map(str, parts)))
        text = text if self.has_answer else text.lstrip()
        visible = text.rstrip()
        self._space = text[len(visible) :]
        if visible:
            self._stop_progress()
            self.has_answer = True
            sys.stdout.buffer.write(visible.encode(errors="replace"))
            sys.stdout.buffer.flush()

    def _aside(self, line: str) -> None:
        with self._lock:
            self._erase()
            print(_UNPRINTABLE.sub("?", line), file=sys.stderr, flush=True)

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
