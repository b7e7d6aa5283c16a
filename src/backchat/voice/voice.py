"""The seam to speech synthesis."""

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

        Unless `whole`, more words will follow, and if `text` ends in a letter its last word may grow too.
        The engine then renders what is settled. It yields nothing if it cannot use a beginning, or if the
        sound would not outlast a wait of `least_s` for more words and the time to render them.
        """


class Voice(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def rate(self) -> int: ...

    @property
    def fillers(self) -> tuple[str, ...]:
        """What this engine needs in front of a reply to sound right."""

    def begin(self, speed: float = 1.0) -> Synthesis: ...

    def find(self, name: str) -> "Voice | None":
        """This voice's speaker of that name, or a voice of that name that is on disk."""
