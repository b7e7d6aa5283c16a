"""The product as a process, and a scripted assistant for the cases that a real one cannot be made to show."""

import itertools
import json
import re
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from urllib.parse import parse_qsl, urlsplit

import numpy as np
from websockets import ConnectionClosed
from websockets.sync.server import serve

from backchat.servers.access import Access
from backchat.servers.listening import listen
from backchat.servers.web.server import PageServer
from backchat.wire import live
from tests.pulse import wait_until

PATIENCE_S = 90
_IDS = itertools.count()


def until(condition):
    return wait_until(condition, timeout_s=PATIENCE_S)


def tone(hz, seconds, level=0.25):
    time_s = np.arange(round(seconds * live.RATE)) / live.RATE
    return (level * np.sin(2 * np.pi * hz * time_s)).astype(np.float32)


def event(kind, **fields):
    return json.dumps({"t": kind, **fields})


def entry(kind, name, in_s, **fields):
    """An item of the event `schedule`."""
    usual = {"paused": False, "ringing": False, "when": "", "repeats": "", "later": []}
    due = {"in_s": in_s, "due_at": int(time.time() + in_s)}
    return {"id": f"{next(_IDS):012x}", "kind": kind, "name": name} | due | usual | fields


class Program:
    """A process whose output goes to a file. Leaving the `with` block kills it."""

    def __init__(self, log, *command, **options):
        self.log = log
        with log.open("w") as file:
            self.process = subprocess.Popen(command, stdout=file, stderr=file, **options)

    def printed(self, pattern):
        def look():
            ended = self.process.poll() is not None
            found = re.search(pattern, text := self.log.read_text())
            assert found or not ended, text
            return found

        return until(look)[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


def backchat(log, *arguments, **options):
    return Program(log, sys.executable, "-m", "backchat", *map(str, arguments), **options)


@contextmanager
def page_for(url, token=None, port=0, **options):
    listener = listen("127.0.0.1", port)
    with PageServer(listener, Access("127.0.0.1", token), url, **options) as server:
        yield server
    until(lambda: listener.fileno() < 0)


class Scripted:
    """Says `ready`, keeps what it is sent, and does the rest when the test tells it to."""

    def __init__(self, **options):
        self.connection, self.frames = None, []
        self.ready = {"in_rate": live.RATE, "out_rate": live.RATE, "channels": 2}
        self._server = serve(self._answer, "127.0.0.1", 0, **options)
        self.url = f"ws://127.0.0.1:{self._server.socket.getsockname()[1]}{live.PATH}"

    def _answer(self, connection):
        self.frames, self.connection = (frames := []), connection
        with suppress(ConnectionClosed):
            connection.send(event("ready", **self.ready))
            for frame in connection:
                frames.append(frame)

    def send(self, *items):
        for item in items:
            self.connection.send(item)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.connection.request.path).query))

    @property
    def asked(self):
        return [json.loads(frame) for frame in self.frames if isinstance(frame, str)]

    @property
    def verbs(self):
        return [each["t"] for each in self.asked]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
