"""A server with a scripted brain, and a bare client of `/api/live`."""

import json
from contextlib import contextmanager

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from backchat.audio.samples import to_pcm16
from backchat.brain.llama import embedded
from backchat.servers import call, host, listening
from backchat.servers.host import LiveServer
from tests.session.scene import ScriptedBrain, variant
from tests.speech import spoken

RATE = 24_000
PATIENCE_S = 120
QUESTION = "What is the capital of France?"


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    """These limits are for clients that have gone. A slow machine must not look like one."""
    for module, names in {
        listening: "HANDSHAKE_S CLOSE_S _PING_S",
        host: "CLOSE_S GRACE_S LONG_SILENCE_S _ANSWER_S",
        call: "_FAREWELL_S",
        embedded: "_LEAVING_S",
    }.items():
        for name in names.split():
            monkeypatch.setattr(module, name, PATIENCE_S)


@contextmanager
def served(engines, *replies, **flags):
    brain = ScriptedBrain(*replies)
    with LiveServer(variant(engines, brain, web_port=0, **flags), [brain.observe]) as server:
        server.brain = brain
        yield server


def dial(url, **options):
    return connect(url, proxy=None, max_queue=None, open_timeout=PATIENCE_S, **options)


def frames(*items, frame_bytes=1920):
    mic = spoken(*items, rate=RATE)
    data = to_pcm16(np.stack([mic, 0 * mic], axis=1))
    return [data[at : at + frame_bytes] for at in range(0, len(data), frame_bytes)]


def ask(client, text=QUESTION, **options):
    for frame in frames(0.3, text, 0.6, **options):
        client.send(frame)


def until(client, kind):
    """Events as dicts and audio as bytes, up to the first event of this kind."""
    received = []
    while not received or isinstance(received[-1], bytes) or received[-1]["t"] != kind:
        frame = client.recv(PATIENCE_S)
        received.append(frame if isinstance(frame, bytes) else json.loads(frame))
    return received


def kinds(received):
    names = ["audio" if isinstance(item, bytes) else item["t"] for item in received]
    return list(dict.fromkeys(names))


def close_code(client):
    with pytest.raises(ConnectionClosed):
        until(client, "never")
    return client.close_code
