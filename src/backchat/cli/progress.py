"""Downloads and conversions, shown on standard error."""

import shutil
import sys
import threading
import time

from backchat.models.store import Progress

_BAR_CELLS = 20
_REDRAW_S = 0.1
_lock = threading.Lock()
_shown: dict[str, tuple[str, float]] = {}  # each model's stage, and when it was last drawn


def terminal_progress(progress: Progress) -> None:
    """A bar that redraws itself on a terminal; elsewhere, one line for each stage."""
    with _lock:
        stage, drawn_at = _shown.get(progress.name, (None, 0.0))
        terminal = sys.stderr.isatty()
        if progress.stage in ("done", "failed"):
            if _shown.pop(progress.name, None) and terminal:
                redraw(f"{progress.name}: ready\n" if progress.stage == "done" else "")
        elif stage != progress.stage or (terminal and time.monotonic() - drawn_at > _REDRAW_S):
            _shown[progress.name] = (progress.stage, time.monotonic())
            if terminal:
                redraw(_line(progress) + _bar(progress))
            else:
                print(_line(progress), file=sys.stderr, flush=True)


def size_text(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"


def _line(progress: Progress) -> str:
    detail = {
        "waiting": "waiting for another process that is fetching it",
        "downloading": f"downloading {size_text(progress.total_bytes)}",
        "converting": "converting, once",
    }
    if progress.damaged:
        return f"{progress.name}: converting again, since {progress.damaged} is missing or cut short"
    return f"{progress.name}: {detail[progress.stage]}"


def _bar(progress: Progress) -> str:
    if not progress.total_bytes:
        return ""
    return bar(min(1, progress.done_bytes / progress.total_bytes))


def bar(share: float) -> str:
    return f" [{'#' * int(share * _BAR_CELLS):<{_BAR_CELLS}}] {share:.0%}"


def redraw(line: str) -> None:
    # A line that wrapped could not be drawn over.
    fitted = line if line.endswith("\n") else line[: shutil.get_terminal_size().columns - 1]
    print(f"\r\x1b[K{fitted}", end="", file=sys.stderr, flush=True)
