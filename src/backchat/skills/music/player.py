"""Something that plays music, whichever service is behind it."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from backchat.skills.music.request import Control, TrackPosition


@dataclass(frozen=True, slots=True)
class Track:
    file: str = ""
    title: str = ""
    artist: str = ""
    album: str = ""
    album_artist: str = ""
    genres: tuple[str, ...] = ()
    year: int = 0
    position: tuple[int, int] = (0, 0)  # its disc, and its number on that

    @property
    def words(self) -> str:
        return f"{self.title} by {self.artist}" if self.artist and self.title else self.title or self.artist


class State(Enum):
    STOPPED = auto()
    PAUSED = auto()
    PLAYING = auto()


@dataclass(frozen=True)
class Status:
    state: State
    percent: int | None  # its volume; None if that cannot be set
    track: Track
    changed_at: float = 0.0  # when the state last did


class Player(Protocol):
    """Each method waits for the service, and its errors are sentences to speak."""

    @property
    def id(self) -> str: ...

    def status(self) -> Status: ...

    def play(self, words: str, is_shuffled: bool) -> str:
        """Finds what the words name and plays it. Returns its proper name."""

    def control(self, verb: Control) -> None: ...

    def jump(self, track: TrackPosition) -> None: ...

    def set_volume(self, percent: int) -> None: ...
