"""The pass that makes a caller from another machine one of the household. There is none until it is made."""

import hmac
import re
import secrets

from backchat.household.file import PrivateFile, state_path

_PASS = re.compile(rb"[0-9a-f]{32}")  # a file that holds less was damaged, and would be a weak pass


def kept_pass() -> str:
    """It is made now if there is none."""
    file = _file()
    with file.lock():
        if not _read(file):
            file.write(secrets.token_hex(16).encode())
        return _read(file).decode()


def revoke_pass() -> None:
    _file().path.unlink(missing_ok=True)


def is_the_pass(given: str) -> bool:
    """It reads the file each time, so that a running server follows `backchat invite`."""
    try:
        kept = _read(_file())
    except OSError:
        return False
    return bool(kept) and hmac.compare_digest(kept, given.encode(errors="replace"))


def _file() -> PrivateFile:
    return PrivateFile(state_path("household-pass"))


def _read(file: PrivateFile) -> bytes:
    kept = (file.read() or b"").strip()
    return kept if _PASS.fullmatch(kept) else b""
