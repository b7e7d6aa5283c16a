"""A session's folder, and the files in it."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from itertools import chain, count
from pathlib import Path
from typing import Any

from platformdirs import user_documents_path

from backchat.errors import BackchatError
from backchat.meter.report import render_report
from backchat.meter.result import Result
from backchat.meter.timeline import Timeline

RESULT = "result.json"
REPORT = "report.html"


def new_folder(parent: Path | None = None) -> Path:
    """A dated folder that did not exist before."""
    parent = parent or user_documents_path() / "Backchat Meter"
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    try:
        parent.mkdir(parents=True, exist_ok=True)
        for attempt in count(1):
            folder = parent / (stamp if attempt == 1 else f"{stamp}_{attempt}")
            try:
                folder.mkdir(mode=0o700)  # it holds people's voices and words
            except FileExistsError:
                continue
            break
    except OSError as error:
        raise BackchatError(f"cannot save in {parent}: {error.strerror} (see --out)") from None
    return folder


def find_run(folder: Path, *markers: str) -> Path:
    """The first of these files that is in the folder, or in the only folder inside it that has one."""
    runs = sorted({path.parent for marker in markers for path in folder.glob(f"*/{marker}")})
    for candidate in (folder, *(runs if len(runs) == 1 else ())):
        for marker in markers:
            if (candidate / marker).is_file():
                return candidate / marker
    if runs:
        raise BackchatError(f"{folder} holds {len(runs)} runs: name one, such as {runs[-1]}")
    raise BackchatError(f"{folder} holds no {' or '.join(markers)}")


def save(folder: Path, result: Result, timeline: Timeline) -> None:
    _write(folder / RESULT, chain(json.JSONEncoder(indent=1).iterencode(result), "\n"))
    for table in ("turns", "interruptions", "events", "clips", "calls"):
        if result.get(table):
            _write(folder / f"{table}.csv", ["\ufeff", _csv(result[table])])  # Excel needs the mark
    _write(folder / REPORT, [render_report(result, timeline)])


def _write(path: Path, pieces: Iterable[str]) -> None:
    partial = path.with_name(path.name + ".part")
    with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.writelines(pieces)
    partial.replace(path)


def _csv(rows: Sequence[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(rows[0])
    writer.writerows([_cell(value) for value in row.values()] for row in rows)
    return text.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + value  # or a spreadsheet would run it as a formula
    return value
