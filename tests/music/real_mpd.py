"""A real MPD with a small library of silent, tagged tracks. The artists are made up."""

import io
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

import av
import mpd
import numpy as np

from tests.home.real_home import wait_until

PROGRAM = shutil.which("mpd")
MISSING = "MPD is not installed; .ci/run installs it"
USUAL_VOLUME = 60
# Artist, album, year, genre, and the songs in their order.
ALBUMS = [
    (
        "The Night Owls",
        "Harbour Lights",
        1984,
        "Classic Rock",
        ["Stand by Me Now", "Turn It Down", "Five Minutes"],
    ),
    ("The Night Owls", "Second Wind", 1991, "Rock", ["Dancing in the Dark Room", "Paper Boats"]),
    ("Zoë Sinclair", "Blue Hours", 2015, "Jazz", ["Paper Boats", "Nocturne No. 2 (Remastered)"]),
    ("Kwik & Eezy", "24 Carat", 1996, "Hip-Hop", ["Mr. Postman's Bicycle"]),
]
CONFIGURATION = """
music_directory "{folder}/music"
playlist_directory "{folder}/playlists"
db_file "{folder}/database"
bind_to_address "127.0.0.1"
port "{port}"
zeroconf_enabled "no"
audio_output {{
    type "null"
    name "nowhere"
    mixer_type "software"
}}
"""


def write_track(path, **tags):
    """Ten minutes, so that no test outlasts it."""
    written = io.BytesIO()
    with av.open(written, "w", format="flac") as file:
        file.metadata.update({name: str(value) for name, value in tags.items()})
        stream = file.add_stream("flac", rate=1000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 600_000), np.int16), format="s16", layout="mono")
        frame.sample_rate = 1000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(written.getvalue())


def furnish(folder):
    for number, (artist, album, year, genre, titles) in enumerate(ALBUMS):
        for track, title in enumerate(titles, 1):
            tags = {"artist": artist, "album": album, "date": year, "genre": genre, "track": track}
            write_track(folder / f"music/{number}/{9 - track}.flac", title=title, **tags)
    write_track(folder / "music/07 - kettle_song.flac")
    (folder / "playlists").mkdir()
    (folder / "playlists/Road Trip.m3u").write_text("3/8.flac\n0/8.flac\n")


class RealMpd:
    def __init__(self, folder, extra_configuration=""):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.folder, self.address = folder, f"127.0.0.1:{self.port}"
        (folder / "mpd.conf").write_text(
            CONFIGURATION.format(folder=folder, port=self.port) + extra_configuration
        )
        self.start()

    def start(self):
        command = [PROGRAM, "--no-daemon", self.folder / "mpd.conf"]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(self._is_ready)

    def close(self):
        self.process.kill()
        self.process.wait()

    def ask(self, command, *arguments):
        with self._client() as client:
            return getattr(client, command)(*arguments)

    def reset(self):
        for command in (("clear",), ("clearerror",), ("random", 0), ("repeat", 0), ("setvol", USUAL_VOLUME)):
            self.ask(*command)

    @property
    def state(self):
        return self.ask("status")["state"]

    @property
    def volume(self):
        return int(self.ask("status")["volume"])

    @property
    def queue(self):
        return [song.get("title", song["file"]) for song in self.ask("playlistinfo")]

    @contextmanager
    def _client(self):
        client = mpd.MPDClient()
        client.connect("127.0.0.1", self.port)
        try:
            yield client
        finally:
            client.disconnect()

    def _is_ready(self):
        assert self.process.poll() is None, "MPD has stopped"
        with suppress(OSError, mpd.ConnectionError):
            return "updating_db" not in self.ask("status")
