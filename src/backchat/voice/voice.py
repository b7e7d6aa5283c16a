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

    def say(self, text: str, whole: bool) -> Iterator[Chunk]:
        """Render what has not been rendered yet, doing the work as each chunk is asked for.

        Unless `whole`, more words will follow and the last one may be incomplete; an engine that cannot
        use such a beginning yields nothing.
        """


class Voice(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def rate(self) -> int: ...

    @property
    def fillers(self) -> tuple[str, ...]:
        """What this engine needs in front of a reply to sound right."""

    def begin(self) -> Synthesis: ...

    def switched(self, speaker: str) -> "Voice":
        """The speaker or voice of that name, or this one if there is none."""
