"""A text file of what the caller is to say, one turn a line."""

import unicodedata
from pathlib import Path

from backchat.errors import BackchatError

_LONGEST_TURN_CHARS = 1500  # about as much as is said in the longest clip
_LARGEST_BYTES = 200_000


def read_script(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(_LARGEST_BYTES + 1)
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _LARGEST_BYTES:
        raise BackchatError(f"{path} is over {_LARGEST_BYTES // 1000} kB, too long for a script")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeError:
        raise BackchatError(f"{path} is not UTF-8 text; save it in that encoding") from None
    turns = [check_turn(line) for line in text.splitlines() if line.strip()]
    if not turns:
        raise BackchatError(f"{path} has no line to say")
    return turns


def check_turn(text: str) -> str:
    """The text with its spacing tidied, if it can be said as one turn."""
    text = " ".join(text.split())
    if any(unicodedata.category(character) == "Cc" for character in text):
        raise BackchatError(f"{text[:40]!r} holds a control character, so it is not plain text")
    if not any(character.isalnum() for character in text):
        raise BackchatError(f"{text[:40]!r} has no word to say")
    if len(text) > _LONGEST_TURN_CHARS:
        raise BackchatError(
            f"{text[:40]!r}... is over {_LONGEST_TURN_CHARS} characters, too long for one turn"
        )
    return text
