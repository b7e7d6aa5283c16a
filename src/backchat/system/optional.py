"""What the optional engines have in common: a library from an extra, and weights by name or by path."""

from importlib.util import find_spec
from pathlib import Path

from backchat.errors import BackchatError

GGUF = b"GGUF"
GGML = b"lmgg"  # whisper.cpp's older format

_FIXES = {
    "crispasr": 'pip install -e ".[engines]" in the checkout',
    "pylocalvqe": 'pip install -e ".[localvqe]" in the checkout (Linux x86-64, Python 3.12 or later)',
}


def require(library: str, engine: str) -> None:
    """Call it before fetching the engine's weights, so that no download is made in vain."""
    if not find_spec(library):
        raise BackchatError(f"{engine} needs the {library} package: {_FIXES[library]}")


def named_file(flag: str, value: str, *names: str) -> Path:
    """The file that a flag gives in place of one of `names`."""
    path = Path(value).expanduser()
    if not path.is_file():
        raise BackchatError(f"{flag}: {value!r} is neither a file nor one of {', '.join(names)}")
    return path.absolute()


def begins_with(path: Path, signature: bytes) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(signature)) == signature
    except OSError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None


def gguf_file(flag: str, value: str, *names: str) -> Path:
    path = named_file(flag, value, *names)
    if not begins_with(path, GGUF):
        raise BackchatError(f"{flag}: {path} is not a GGUF file; give one, or one of {', '.join(names)}")
    return path
