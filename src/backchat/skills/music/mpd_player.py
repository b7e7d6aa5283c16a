"""The Music Player Daemon. Its own search takes only exact words, so its library is searched here."""

import itertools
import random
import re
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath
from typing import Any

import mpd

from backchat.errors import BackchatError
from backchat.skills.music.library import Library
from backchat.skills.music.player import State, Status, Track
from backchat.skills.music.request import Control, TrackPosition
from backchat.skills.music.wanted import Sort, bare
from backchat.wire.hosts import excerpt
from backchat.wire.http import MISSHAPEN

_ADDRESS = re.compile(
    r"(?:(?P<password>[^\n]+)@)?(?:(?P<path>/.+)|"
    r"(?:\[(?P<v6>[\w:.]+)\]|(?P<host>[\w.-]+))(?::(?P<port>\d{1,5}))?)"
)
_USUAL_PORT = 6600
_ANSWER_S = 10.0  # the user is told much sooner that it is slow
_LIBRARY_WAIT_S = 1.2
_PAGE_TRACKS = 4000  # MPD drops a client whose reply passes 8 MB
_STATES = {"play": State.PLAYING, "pause": State.PAUSED, "stop": State.STOPPED}
_COMMANDS: dict[Control, list[tuple[Any, ...]]] = {
    "pause": [("pause", 1)],
    "resume": [("play",)],
    "stop": [("stop",)],
    "next": [("next",)],
    "previous": [("previous",)],
    "restart": [("seekcur", 0)],
    "shuffle": [("random", 1)],
    "unshuffle": [("random", 0)],
    "repeat": [("repeat", 1), ("single", 1)],
    "repeat_all": [("repeat", 1), ("single", 0)],
    "unrepeat": [("repeat", 0), ("single", 0)],
}


class MpdPlayer:
    """Any thread may use it. Each request has a connection of its own, so a restart of MPD costs nothing."""

    def __init__(self, address: str) -> None:
        match = _ADDRESS.fullmatch(address.strip())
        if not match or not 0 < int(match["port"] or _USUAL_PORT) <= 0xFFFF:
            raise BackchatError(
                "--mpd must be HOST:PORT, such as localhost:6600, or the path of MPD's socket"
            )
        self._host = match["path"] or match["v6"] or match["host"]
        self._port = int(match["port"] or _USUAL_PORT)
        self._password = match["password"]
        self.id = f"mpd {self._host}:{self._port}"
        self._library: Library | None = None
        self._has_library = threading.Event()
        self._tracks: list[Track] = []
        self._versions: tuple[Any, Any] = (None, None)  # of the tracks and of the playlists

    def status(self) -> Status:
        with self._connected() as client:
            status, song = client.status(), client.currentsong()
            percent = int(status.get("volume", -1))
            return Status(_STATES[status["state"]], percent if percent >= 0 else None, _track(song))

    def refresh_library(self) -> None:
        """Reads whatever has changed. One thread calls it."""
        with self._connected() as client:
            stats, playlists, stations = client.stats(), [], []
            with suppress(mpd.CommandError):  # it may have no folder for playlists
                playlists = client.listplaylists()
            versions = (stats.get("db_update"), stats.get("songs")), playlists
            if versions == self._versions:
                return
            if versions[0] != self._versions[0]:
                self._tracks = list(_all_tracks(client)) if int(stats.get("songs", 0)) else []
            names = [playlist["playlist"] for playlist in playlists]
            for name in names:
                streams = [song for song in client.listplaylistinfo(name) if "://" in song["file"]]
                stations += [
                    Track(song["file"], _tag(song, "name") or _tag(song, "title") or name) for song in streams
                ]
        self._library, self._versions = Library(self._tracks, names, stations), versions
        self._has_library.set()

    def sort_of(self, words: str) -> Sort | None:
        return self._library.sort_of(words) if self._library else None

    def play(self, words: str, is_shuffled: bool) -> str:
        with self._connected() as client:
            if not (self._has_library.wait(_LIBRARY_WAIT_S) and self._library):
                raise BackchatError("I'm still reading your music library. Ask me again in a moment.")
            choice = self._library.find(words)
            if not choice:
                raise BackchatError(f"I couldn't find {bare(words) or 'anything like that'} in your music.")
            files = (
                client.listplaylist(choice.playlist)
                if choice.playlist
                else [each.file for each in choice.tracks]
            )
            if not files:
                raise BackchatError(f"There is nothing in {choice.words}.")
            # The old queue goes last, so it is not lost if a file is refused.
            old_length = int(client.status()["playlistlength"])
            adding = [("add", file) for file in (random.sample(files, len(files)) if is_shuffled else files)]
            modes = [*_COMMANDS["unshuffle"], *_COMMANDS["unrepeat"]]
            deleting = [("delete", (0, old_length))] if old_length else []
            _run(client, [("clearerror",), *adding, *modes, ("play", old_length), *deleting])
            if error := client.status().get("error"):
                raise BackchatError(f"I found {choice.words}, but MPD can't play it: {excerpt(error)}")
            return choice.words

    def control(self, verb: Control) -> None:
        with self._connected() as client:
            _run(client, _COMMANDS[verb])

    def jump(self, track: TrackPosition) -> None:
        with self._connected() as client:
            albums = [_tag(song, "album") for song in client.playlistinfo()]
            if track == "next album":
                now = int(client.status().get("song", 0))
                at = next((at for at in range(now, len(albums)) if albums[at] != albums[now]), len(albums))
            else:
                at = len(albums) - 1 if track == "last" else track - 1
            if not 0 <= at < len(albums):
                raise BackchatError("There is nothing that far on in what's playing.")
            client.play(at)

    def set_volume(self, percent: int) -> None:
        with self._connected() as client:
            client.setvol(percent)

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        """Turns whatever goes wrong into a sentence."""
        client = mpd.MPDClient()
        client.timeout = _ANSWER_S
        try:
            client.connect(self._host, self._port)
            if self._password:
                client.password(self._password)
            yield client
        except mpd.CommandError as error:
            raise BackchatError(f"MPD refused: {excerpt(error.msg or str(error))}.") from None
        except TimeoutError:
            raise BackchatError("The music player is taking too long to answer.") from None
        except (OSError, mpd.ConnectionError):
            raise BackchatError("I can't reach the music player.") from None
        except (mpd.MPDError, *MISSHAPEN):
            raise BackchatError("The music player gave an answer that I don't understand.") from None
        finally:
            with suppress(OSError):
                client.disconnect()


def _run(client: Any, commands: list[tuple[Any, ...]]) -> None:
    """MPD stops at the first that fails."""
    client.command_list_ok_begin()
    for name, *arguments in commands:
        getattr(client, name)(*arguments)
    client.command_list_end()


def _all_tracks(client: Any) -> Iterator[Track]:
    for first in itertools.count(0, _PAGE_TRACKS):
        page = client.find("modified-since", "0", "window", f"{first}:{first + _PAGE_TRACKS}")
        yield from map(_track, page)
        if len(page) < _PAGE_TRACKS:
            return


def _track(song: Mapping[str, Any]) -> Track:
    file, genres = song.get("file", ""), song.get("genre", ())
    # A file with no tags is known by its name, without the number that orders it.
    untagged = (
        "" if "://" in file else re.sub(r"^\d+\W+(?=\w)", "", PurePosixPath(file).stem.replace("_", " "))
    )
    return Track(
        file,
        _tag(song, "title") or _tag(song, "name") or untagged,
        _tag(song, "artist"),
        _tag(song, "album"),
        _tag(song, "albumartist"),
        (genres,) if isinstance(genres, str) else tuple(genres),
        _number(_tag(song, "date")[:4]),
        (_number(_tag(song, "disc")), _number(_tag(song, "track"))),
    )


def _tag(song: Mapping[str, Any], name: str) -> str:
    """The first, if it has several."""
    value = song.get(name, "")
    return str(value if isinstance(value, str) else value[0])


def _number(text: str) -> int:
    digits = re.match(r"[0-9]{1,6}", text)
    return int(digits[0]) if digits else 0
