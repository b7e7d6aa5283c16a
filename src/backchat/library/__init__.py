"""The documents that answers are quoted from. Importing this much loads nothing else."""

from pathlib import Path

import platformdirs


def library_path() -> Path:
    return platformdirs.user_data_path("backchat") / "library" / "library.sqlite"
