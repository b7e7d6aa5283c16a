"""Reading back JSON that the meter or the assistant saved, and that anything may have damaged since."""

import json
from typing import Annotated, TypeVar

import msgspec

# The bounds keep out NaN, and numbers that would overflow in the analysis. They are three years.
Seconds = Annotated[float, msgspec.Meta(ge=-1e8, le=1e8)]
Milliseconds = Annotated[float, msgspec.Meta(ge=-1e11, le=1e11)]
Decibels = Annotated[float, msgspec.Meta(ge=-100, le=0)]
Count = Annotated[int, msgspec.Meta(ge=0, le=10**9)]

T = TypeVar("T")


def parsed(data: bytes, kind: type[T]) -> T:
    """Raises `ValueError` unless it is JSON of that shape. Unknown keys are ignored."""
    try:  # msgspec's own decoder refuses a byte order mark, and half a surrogate pair from a file's name
        return msgspec.convert(json.loads(data), kind)
    except (RecursionError, msgspec.ValidationError) as error:
        raise ValueError(error) from None
