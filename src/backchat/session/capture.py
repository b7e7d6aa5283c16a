"""Keeps each spoken turn's audio and times. Files are written on a thread of their own."""

import itertools
import json
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from backchat.errors import BackchatError
from backchat.session.events import Event, Notice, Observer, Origin, TurnReport
from backchat.system.workers import Worker

FORMAT_VERSION = 1
_MOST_WAITING = 32  # if this many turns are waiting to be written, the disk has hung
_CLOSE_S = 0.5


class Capture:
    """An observer. If the disk fails, it tells `notify` once and stops."""

    def __init__(self, parent: Path, notify: Observer) -> None:
        self.folder = _new_folder(parent)
        self._notify = notify
        self._worker = Worker("capture")
        self._turns = itertools.count(1)
        self._written = 0
        self._epoch: float | None = None
        self._stopped = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, TurnReport) and event.origin is Origin.SPOKEN and not self._stopped:
            turn = next(self._turns)
            if turn - self._written > _MOST_WAITING:
                self._stop("the disk does not keep up")
            else:
                self._worker.submit(lambda: self._write(turn, event))

    def close(self) -> None:
        self._worker.close(_CLOSE_S)

    def _write(self, turn: int, report: TurnReport) -> None:
        if self._stopped:
            return
        stem = self.folder / f"turn-{turn:04d}"
        try:
            write_wav(Path(f"{stem}-in-pre.wav"), HEARING_RATE, report.raw)
            write_wav(Path(f"{stem}-in-post.wav"), HEARING_RATE, report.clean)
            if len(report.played):
                write_wav(Path(f"{stem}-out.wav"), report.played_rate, report.played)
            with (self.folder / "transcript.jsonl").open("a", encoding="utf-8") as file:
                file.write(json.dumps(self._line(turn, report), ensure_ascii=False) + "\n")
        except OSError as error:
            self._stop(str(error.strerror))
        self._written = turn

    def _line(self, turn: int, report: TurnReport) -> dict[str, object]:
        # Each conversation has its own sample clock. Times in the file are on the first conversation's.
        self._epoch = self._epoch or report.epoch
        offset_s = report.epoch - self._epoch
        names = "in_at_s", "speech_start_s", "speech_end_s", "closed_s", "sounded_s"
        moments = {name: getattr(report, name) for name in names}
        return {
            "v": FORMAT_VERSION,
            "turn": turn,
            **({} if report.heard is None else {"heard": report.heard}),
            "said": report.said,
            "by": report.by,
            "in_s": round(len(report.raw) / HEARING_RATE, 3),
            "out_s": round(len(report.played) / report.played_rate, 3),
            "listen_ms": round((report.closed_s - report.speech_start_s) * 1000),
            "reply_ms": round((report.ended_s - report.closed_s) * 1000),
            "interrupted": report.interrupted,
            "failed": report.failed,
            **{name: None if at_s is None else round(at_s + offset_s, 3) for name, at_s in moments.items()},
            "trace": report.trace and asdict(report.trace),
        }

    def _stop(self, reason: str) -> None:
        self._stopped = True
        self._notify(Notice(f"the capture in {self.folder} has stopped: {reason}"))


def _new_folder(parent: Path) -> Path:
    name = f"{datetime.now():%Y%m%d-%H%M%S}"
    for attempt in itertools.count(1):
        folder = parent / (name if attempt == 1 else f"{name}-{attempt}")
        try:
            parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                folder.mkdir(mode=0o700)  # it will hold what was said in the room
                break
        except OSError as error:
            raise BackchatError(f"--cap-dir: cannot write to {parent}: {error.strerror}") from None
    return folder
