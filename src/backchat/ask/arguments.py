"""Which of the command's arguments are files, and which is the question."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from backchat.errors import BackchatError

_ADDRESS = re.compile(r"[a-z][\w+.-]*://\S+", re.IGNORECASE)
_ROOTED = re.compile(r"(~|\.{0,2}|[A-Za-z]:)[/\\]")
_ONE_WORD_PATH = re.compile(r"\S*([/\\]\S*|\.[A-Za-z]\w{1,4})")
# A file's name with spaces in it can be told from a sentence only by its extension.
_MEDIA_ENDING = re.compile(
    r"\.(3gp|aac|aiff?|amr|avif?|bmp|caf|flac|flv|gif|hei[cf]|jpe?g|m2?ts|m4[abv]|mk[av]|mov|mp[34]|mpe?g"
    r"|og[agv]|opus|png|tiff?|ts|wav|web[mp]|wm[av])$",
    re.IGNORECASE,
)


def files_and_question(arguments: Sequence[str]) -> tuple[list[Path], str]:
    """A question may be left unquoted. If it is quoted, any other word is taken for a mistyped file."""
    paths, words = [], []
    for argument in filter(str.strip, arguments):
        # Unlike Path's methods, these two do not raise for a question that is too long to be a file's name.
        if os.path.lexists(path := os.path.expanduser(argument)):  # noqa: PTH111
            paths.append(Path(path))
        elif _ADDRESS.fullmatch(argument):
            raise BackchatError(f"{argument} is an address, and only files are read; download it first")
        elif _looks_like_a_path(argument):
            raise BackchatError(f"there is no file {argument} (if that is the question, end it with ? or .)")
        else:
            words.append(argument.strip())
    if len(words) > 1 and any(" " in word for word in words):
        stray = min(words, key=lambda word: (word.endswith(("?", ".")), word.count(" ")))
        raise BackchatError(f"there is no file {stray} (give the question as one quoted argument)")
    if not paths:
        raise BackchatError('give at least one file, as in: backchat ask photo.jpg "What is this?"')
    return paths, " ".join(words)


def _looks_like_a_path(argument: str) -> bool:
    if argument.endswith(("?", ".")):
        return False
    return bool(
        _ROOTED.match(argument) or _ONE_WORD_PATH.fullmatch(argument) or _MEDIA_ENDING.search(argument)
    )
