"""A saved call: a WAV file with the caller on the left and the assistant on the right."""

import io
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backchat.audio.files import write_wav
from backchat.audio.samples import HEARING_RATE
from backchat.conversation.caller import ScriptedCaller
from backchat.errors import BackchatError

_MAKER = b"Backchat call\0"
_INFO = b"INFOISFT" + struct.pack("<I", len(_MAKER)) + _MAKER
_MARK = b"LIST" + struct.pack("<I", len(_INFO)) + _INFO  # the chunk in which a WAV file names its software


def check_replaceable(path: Path) -> None:
    """Only an earlier call may be overwritten: `--out *.wav` would otherwise destroy the first recording."""
    if not path.is_file() or not (size := path.stat().st_size):
        return
    with path.open("rb") as file:
        file.seek(max(0, size - len(_MARK)))
        if file.read() != _MARK:
            raise BackchatError(f"--out would overwrite {path}, which is not a saved call; give a new name")


@contextmanager
def saving(caller: ScriptedCaller, path: Path) -> Iterator[None]:
    """Save the call when the block ends, even by an error. `path` is opened first, to fail early."""
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if path.is_file():
            path.chmod(0o600)  # it will hold the user's voice, and may have been there before
        try:
            yield
        finally:
            wav = io.BytesIO()
            write_wav(wav, HEARING_RATE, caller.mic.audio[: len(caller.speaker)], caller.speaker.audio)
            chunks = wav.getvalue()[8:] + _MARK
            file.write(b"RIFF" + struct.pack("<I", len(chunks)) + chunks)
