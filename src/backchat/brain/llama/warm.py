"""The system prompt's share of the cache, kept on disk: reading it takes milliseconds, computing it seconds.

The file names its own tokens and the server compares them with each prompt, so it can be stale but not wrong.
"""

import hashlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from backchat.brain.llama.server import LlamaServer
from backchat.brain.llama.slot import Slot
from backchat.errors import BackchatError
from backchat.system.machine import llama_cpp

_NAME = "prompt"


def warm(server: LlamaServer, slots: Sequence[Slot], tokens: list[int], model: Path, folder: Path) -> None:
    """Leave `tokens` in every slot. `folder` keeps one file, for the latest prompt."""
    stat = model.stat()
    identity = (tokens, stat.st_size, stat.st_mtime_ns, llama_cpp().__version__, server.gpu)
    kept = folder / hashlib.sha256(ascii(identity).encode()).hexdigest()[:16]
    staged = server.folder / _NAME
    with suppress(OSError):
        shutil.copyfile(kept, staged)
    for slot in slots:
        with suppress(BackchatError):  # there is no file yet, or it is damaged
            slot.restore(_NAME, tokens)
            continue
        slot.fill(tokens, lambda: False)
        with suppress(BackchatError, OSError):  # models on a full or read-only disk still run
            slot.save(_NAME)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            shutil.copyfile(staged, folder / server.folder.name).rename(kept)
    staged.unlink(missing_ok=True)
