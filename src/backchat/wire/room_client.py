"""What `backchat room` and its server agree on, beyond `/api/live`'s own frames."""

import hashlib
from enum import Enum

AUTHORITY_PATH = "/backchat.crt"


class Apology(Enum):
    """The sentences that a client keeps, to say when it has no server. Each value is a clip's id."""

    AWAY = "away"
    LOST = "lost"  # in the middle of a request
    NO_SNOOZE = "no-snooze"


def fingerprint(authority: bytes) -> str:
    """The first 128 bits of the SHA-256 of the file that is served at `AUTHORITY_PATH`."""
    return hashlib.sha256(authority).hexdigest()[:32]
