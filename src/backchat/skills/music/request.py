"""What may be asked of the music."""

from dataclasses import dataclass
from typing import Annotated, Literal

Control = Literal[
    "pause", "resume", "stop", "next", "previous", "restart", "shuffle", "unshuffle", "repeat", "repeat_all",
    "unrepeat",
]  # fmt: skip
Detail = Literal["title", "album", "genre", "year"]
TrackPosition = int | Literal["last", "next album"]  # in the queue, from 1
THIS_SONG = "this song"  # what is moved, unless it is all the music
Verb = Literal["play", "move", "jump", "volume", "tell", "other", Control]


@dataclass(frozen=True)
class MusicRequest:
    verb: Verb | None = None  # a brain's form gives none, and means "play"
    what: Annotated[str, "the artist, album, song, genre or playlist to play"] = ""
    where: str = ""  # a player or a room
    for_s: int = 0  # after this long it is undone
    in_s: int = 0
    is_shuffled: bool = False
    is_repeated: bool = False
    times: int = 0  # how many tracks to skip, if more than one
    track: TrackPosition | None = None  # where to jump
    percent: int | None = None
    change_percent: int = 0
    details: tuple[Detail, ...] = ()


def summary_of(verb: Control) -> str:
    """As an order."""
    orders = {
        "next": "Skip to the next song",
        "previous": "Go back a song",
        "restart": "Restart this song",
        "unshuffle": "Turn shuffle off",
        "repeat": "Repeat this song",
        "repeat_all": "Repeat the music",
        "unrepeat": "Turn repeat off",
    }
    return orders.get(verb, f"{verb.capitalize()} the music")
