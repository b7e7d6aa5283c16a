"""`/api/live` over real sockets."""

import json
import socket
import time
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from backchat.audio.samples import to_pcm16
from backchat.servers import live_call
from backchat.servers.access import Access
from backchat.servers.listening import MOST_FRAME_BYTES, MOST_HANDSHAKES
from backchat.servers.live import LiveServer
from tests.conversation.scene import STORY, ScriptedBrain, variant
from tests.speech import spoken

RATE = 24_000


@contextmanager
def served(engines, *replies, **flags):
    brain = ScriptedBrain(*replies)
    with LiveServer(variant(engines, brain, web_port=0, **flags), [brain.observe]) as server:
        server.brain = brain
        yield server


def dial(url, **options):
    return connect(url, proxy=None, **options)


def frames(*items, frame_bytes=1920):
    mic = spoken(*items, rate=RATE)
    data = to_pcm16(np.stack([mic, 0 * mic], axis=1))
    return [data[at : at + frame_bytes] for at in range(0, len(data), frame_bytes)]


def ask(client, text="What is the capital of France?", **options):
    for frame in frames(0.3, text, 0.6, **options):
        client.send(frame)


def until(client, kind):
    """Events as dicts and audio as bytes, up to the first event of this kind."""
    received = []
    while not received or isinstance(received[-1], bytes) or received[-1]["t"] != kind:
        frame = client.recv(30)
        received.append(frame if isinstance(frame, bytes) else json.loads(frame))
    return received


def kinds(received):
    names = ["audio" if isinstance(item, bytes) else item["t"] for item in received]
    return list(dict.fromkeys(names))


def close_code(client):
    with pytest.raises(ConnectionClosed):
        until(client, "never")
    return client.close_code


def test_a_turn_follows_the_protocol(engines):
    with served(engines, "It is Paris. Of course.") as server, dial(server.url) as client:
        assert until(client, "ready") == [{"t": "ready", "in_rate": RATE, "out_rate": RATE, "channels": 2}]
        ask(client)
        opening = until(client, "start")
        started = time.monotonic()
        reply = until(client, "end")
        took_s = time.monotonic() - started
    assert opening == [{"t": "eou"}, {"t": "heard", "s": "What is the capital of France?"}, {"t": "start"}]
    assert sorted(kinds(reply)) == ["audio", "end", "txt"]
    events = [item for item in reply if isinstance(item, dict)]
    assert "".join(event["s"] for event in events[:-1]) == "It is Paris. Of course."
    assert (events[-1].keys(), events[-1]["cancelled"]) == ({"t", "cancelled", "out_tok", "ms"}, False)
    audio_s = sum(len(item) for item in reply if isinstance(item, bytes)) / 2 / RATE
    assert audio_s > 1 and took_s > audio_s / 2  # paced, not sent all at once


def test_odd_frames_and_unknown_verbs_do_no_harm_and_cancel_ends_the_reply(engines):
    with served(engines, STORY) as server, dial(server.url + "?phonemes=1") as client:
        for nonsense in (b"", "", "{", "[1]", "[" * 5000, '{"t":"barge"}', '{"t":"cancel"}'):
            client.send(nonsense)
        ask(client, frame_bytes=1001)
        assert {"t": "heard", "s": "What is the capital of France?"} in until(client, "phonemes")
        client.send('{"t":"cancel"}')
        assert until(client, "end")[-1]["cancelled"]
        with pytest.raises(TimeoutError):
            client.recv(0.3)


def test_the_next_client_gets_nothing_of_the_last(engines):
    with served(engines, "Very well.", STORY, "Hello.") as server:
        with dial(server.url) as first:
            ask(first, "My secret word is banana.")
            until(first, "end")
            ask(first)
            until(first, "txt")
        with dial(server.url) as second:
            ask(second, "How are you?")
            assert kinds(until(second, "start")) == ["ready", "eou", "heard", "start"]
    assert "banana" in repr(server.brain.asked[1]) + repr(server.brain.asked[2])
    assert [message.role for message in server.brain.asked[-1]] == ["system", "user"]


def test_conversations_at_once_stay_apart_and_one_more_is_refused(engines):
    with served(engines, web_sessions=2) as server, dial(server.url) as one, dial(server.url) as two:
        until(two, "ready")
        with dial(server.url) as third:
            assert close_code(third) == 1013
        ask(one, "I like bananas.")
        ask(two, "I like tigers.")
        assert [until(client, "heard")[-1]["s"] for client in (one, two)] == [
            "I like bananas.",
            "I like tigers.",
        ]
        until(one, "end"), until(two, "end")
    assert not any("banana" in repr(asked) and "tiger" in repr(asked) for asked in server.brain.asked)


def test_anything_but_the_socket_gets_426(engines):
    with served(engines) as server:
        assert httpx.get(server.url.replace("ws:", "http:"), trust_env=False).status_code == 426
        with pytest.raises(InvalidStatus, match="426"):
            dial(server.url + "ly")


@pytest.mark.parametrize(
    ("token", "query", "origin", "status"),
    [
        (None, "", "http://localhost:3000", None),
        (None, "", "https://example.com", 403),
        (None, "", "http://127.0.0.1.example.com", 403),
        (None, "", "null", 403),
        ("s3cret", "", None, 401),
        ("s3cret", "?t=s3cr%C3%A9t", None, 401),
        ("s3cret", "?t=s3cret", "https://example.com", None),
    ],
)
def test_who_is_let_in(engines, token, query, origin, status):
    with served(engines, **({"web_token": token} if token else {})) as server:
        if status:
            with pytest.raises(InvalidStatus, match=str(status)):
                dial(server.url + query, origin=origin)
        else:
            with dial(server.url + query, origin=origin) as client:
                assert kinds(until(client, "ready")) == ["ready"]


def test_beyond_loopback_there_is_always_a_token():
    assert [bool(Access(host, None).token) for host in ("::1", "0.0.0.0", "", "pi.local")] == [0, 1, 1, 1]


def test_a_silent_client_is_hung_up_on_but_not_during_its_reply(engines):
    with (
        served(engines, "This answer takes a while to say.", web_idle=1) as server,
        dial(server.url) as client,
    ):
        ask(client)
        assert not until(client, "end")[-1]["cancelled"]
        assert close_code(client) == 1000


@pytest.mark.parametrize(
    ("sent", "code"), [([bytes(MOST_FRAME_BYTES + 1)], 1009), ([bytes(MOST_FRAME_BYTES)] * 4, 1008)]
)
def test_a_client_past_a_limit_is_refused_and_the_next_is_served(engines, sent, code):
    with served(engines) as server:
        with dial(server.url) as client, pytest.raises(ConnectionClosed):
            for frame in sent:
                client.send(frame)
            until(client, "never")
        assert client.close_code == code
        with dial(server.url) as client:
            assert until(client, "ready")


def test_a_client_that_does_not_read_is_dropped(engines, monkeypatch):
    monkeypatch.setattr(live_call, "MOST_QUEUED_FRAMES", 5)

    async def never_drains(call):
        await call.connection.wait_closed()

    monkeypatch.setattr(live_call.Call, "_write", never_drains)
    with served(engines, STORY * 20) as server, dial(server.url) as client:
        ask(client)
        assert close_code(client) == 1006


def test_unfinished_handshakes_cannot_lock_a_client_out(engines):
    with served(engines) as server, ExitStack() as stack:
        address = "127.0.0.1", urlsplit(server.url).port
        idlers = [stack.enter_context(socket.create_connection(address, 3)) for _ in range(MOST_HANDSHAKES)]
        with dial(server.url) as client:
            assert until(client, "ready")
        assert idlers[0].recv(1) == b""


def test_stopping_lets_the_reply_finish(engines):
    with served(engines, "It is Paris, of course.") as server, dial(server.url) as client:
        ask(client)
        until(client, "start")
        server.stop(after_reply=True)
        assert not until(client, "end")[-1]["cancelled"]
        assert close_code(client) == 1001
