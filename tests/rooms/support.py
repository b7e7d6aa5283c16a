"""A room's client, for tests."""

import json
import time
from contextlib import contextmanager
from urllib.parse import urlencode

from backchat.skills.schedule.entries import Alarm
from tests.servers.support import ask, dial, until

KEY, OTHER_KEY = "k" * 22, "o" * 22
FROM_AFAR = {"X-Forwarded-For": "192.0.2.1"}


def dial_room(server, *, is_stranger=False, **query):
    return dial(f"{server.url}?{urlencode(query)}", additional_headers=FROM_AFAR if is_stranger else {})


@contextmanager
def joined(server, **query):
    """Its `ready` and its first `items` have been read."""
    with dial_room(server, **query) as client:
        client.ready = until(client, "ready")[-1]
        client.items = until(client, "schedule")[-1]["items"]
        yield client


def send(client, verb, **fields):
    client.send(json.dumps({"t": verb, **fields}))


def next_reply(client):
    return "".join(
        each["s"] for each in until(client, "end") if isinstance(each, dict) and each["t"] == "txt"
    )


def reply_to(client, text):
    ask(client, text)
    keep_listening(client)
    return next_reply(client)


def keep_listening(client):
    """A conversation's clock is its audio, and an action waits for some quiet."""
    client.send(bytes(96_000))


def set_alarm(room, in_s, **fields):
    alarm = Alarm(**{"id": "a1", "at": time.time() + in_s} | fields)
    room.schedule.change(lambda entries: entries.putting([alarm]))
    return alarm
