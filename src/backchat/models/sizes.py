"""A record, kept in a model's folder, of how large each file was when it was known to be whole.

A copy that ran out of room, or a tool that tidies caches, can leave a file short or missing under its name.
"""

import json
from collections.abc import Iterable
from pathlib import Path

RECORD_NAME = "sizes.json"


def record_sizes(folder: Path, files: Iterable[str]) -> None:
    """Add to the record. `files` are relative to `folder`."""
    sizes = recorded_sizes(folder) | {file: (folder / file).stat().st_size for file in files}
    (folder / RECORD_NAME).write_text(json.dumps(sizes), encoding="utf-8")


def recorded_sizes(folder: Path) -> dict[str, int]:
    """Empty if there is no record, or none that can be read."""
    try:
        sizes = json.loads((folder / RECORD_NAME).read_bytes())
    except (OSError, ValueError):
        return {}
    return sizes if isinstance(sizes, dict) else {}


def damaged_files(folder: Path) -> list[str]:
    """Those of the record that are now missing, or of another size."""
    return [
        file
        for file, size_bytes in recorded_sizes(folder).items()
        if not (folder / file).is_file() or (folder / file).stat().st_size != size_bytes
    ]
