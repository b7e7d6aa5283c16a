"""The interface of a speech synthesis engine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from backchat.audio.samples import Audio


@dataclass(frozen=True)
class Chunk:
    audio: Audio
    phonemes: tuple[tuple[str, float], ...] = ()  # each with its start, in seconds into `audio`


class Synthesis(Protocol):
    """One clause."""

    def say(self, text: str, whole: bool, least_s: float = 0.0) -> Iterator[Chunk]:
        """Render what has not been rendered yet, doing the work as each chunk is asked for.

        If `whole` is false, more words will follow, and if `text` ends in a letter its last word may still
        grow. The engine then renders only the part that cannot change. It yields nothing if it cannot start a
        clause early, or if that part would end before more words could arrive (in `least_s`) and be rendered.
        """


class Voice(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def rate(self) -> int: ...

    @property
    def fillers(self) -> tuple[str, ...]:
        """Words that this engine needs before a reply in order to sound right, such as "Well,"."""

    def begin(self, speed: float = 1.0) -> Synthesis: ...

    def find(self, name: str) -> "Voice | None":
        """This voice's speaker of that name, or a voice of that name that is on disk."""
