"""`/api/live` over real sockets."""

import signal
import socket
import sys
import threading
import time
import traceback
from contextlib import ExitStack, suppress
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus

from backchat.servers import call, host, listening
from backchat.servers.access import Access
from backchat.servers.host import LiveServer
from backchat.servers.listening import MOST_HANDSHAKES
from backchat.servers.live import protocol
from backchat.servers.live.protocol import LIVE, MOST_FRAME_BYTES
from tests.servers.support import (
    PATIENCE_S,
    QUESTION,
    RATE,
    ask,
    close_code,
    dial,
    frames,
    kinds,
    served,
    until,
)
from tests.session.scene import STORY, variant

pytestmark = pytest.mark.slow


def test_a_turn_follows_the_protocol(engines):
    with served(engines, "It is Paris. Of course.") as server, dial(server.url) as client:
        assert until(client, "ready") == [{"t": "ready", "in_rate": RATE, "out_rate": RATE, "channels": 2}]
        question, started = frames(0.3, QUESTION, 0.6), time.monotonic()
        for frame in question:
            client.send(frame)
        opening = until(client, "start")
        reply = until(client, "end")
        took_s = time.monotonic() - started
    assert opening == [{"t": "eou"}, {"t": "heard", "s": QUESTION}, {"t": "start", "by": "brain"}]
    assert sorted(kinds(reply)) == ["audio", "end", "txt"]
    events = [item for item in reply if isinstance(item, dict)]
    assert "".join(event["s"] for event in events[:-1]) == "It is Paris. Of course."
    assert (events[-1].keys(), events[-1]["cancelled"]) == ({"t", "cancelled", "out_tok", "ms"}, False)
    audio_s = sum(len(item) for item in reply if isinstance(item, bytes)) / 2 / RATE
    assert audio_s > 1 and took_s > audio_s - 0.6  # paced, at most half a second ahead


def test_odd_frames_and_unknown_verbs_do_no_harm_and_cancel_ends_the_reply(engines):
    with served(engines, f"{STORY} " * 9) as server, dial(server.url + "?phonemes=1") as client:
        for nonsense in (b"", "", "{", "[1]", "[" * 5000, '{"t":"barge"}', '{"t":"cancel"}'):
            client.send(nonsense)
        ask(client, frame_bytes=1001)
        assert {"t": "heard", "s": QUESTION} in until(client, "phonemes")
        client.send('{"t":"cancel"}')
        assert until(client, "end")[-1]["cancelled"]
        with pytest.raises(TimeoutError):
            client.recv(0.3)


def test_the_next_client_gets_nothing_of_the_last(engines):
    with served(engines, "Yes.", STORY) as server:
        with dial(server.url) as first:
            ask(first, "My secret word is banana.")
            until(first, "end")
            ask(first)
            until(first, "txt")
        with dial(server.url) as second:
            ask(second, "How are you?")
            assert kinds(until(second, "start")) == ["ready", "eou", "heard", "start"]
    assert any("banana" in repr(asked) and "France" in repr(asked) for asked in server.brain.asked)
    assert [message.role for message in server.brain.asked[-1]] == ["system", "user"]


def test_conversations_at_once_stay_apart_and_one_more_is_refused(engines):
    with served(engines, "Yes.", web_sessions=2) as server, dial(server.url) as one, dial(server.url) as two:
        until(one, "ready"), until(two, "ready")
        with dial(server.url) as third:
            assert close_code(third) == 1013
        ask(one, "I like bananas.")
        ask(two, "I like tigers.")
        heard = [until(client, "heard")[-1]["s"].lower() for client in (one, two)]
        assert [("banana" in text, "tiger" in text) for text in heard] == [(True, False), (False, True)]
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
        ("s3+c/t=", "?t=s3+c/t=", None, None),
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


@given(st.binary().map(lambda data: data.decode("ascii", "surrogateescape")), st.text())
def test_no_address_or_origin_gets_past_the_token_or_breaks_the_check(query, origin):
    connection = SimpleNamespace(respond=lambda status, _: status)
    request = SimpleNamespace(
        path=f"/api/live?t={query}", headers=SimpleNamespace(get_all=lambda _: [origin])
    )
    assert Access("::1", "a token that nobody guesses").refusal(connection, request) == 401
    assert Access("::1", None).refusal(connection, request) in (None, 403)


def test_a_client_that_stops_sending_is_answered_and_hung_up_on_only_after_its_reply(engines, monkeypatch):
    monkeypatch.setattr(call, "_IDLE_CHECK_S", 0.01)
    with served(engines, "It is Paris.", web_idle=600) as server, dial(server.url) as client:
        for frame in frames(0.3, QUESTION):
            client.send(frame)
        until(client, "start")
        server._engines.settings = variant(engines, web_idle=0.05).settings
        assert not until(client, "end")[-1]["cancelled"]
        assert close_code(client) == 1000


def test_clients_past_a_limit_are_refused_and_another_does_not_notice(engines, monkeypatch):
    strict = replace(LIVE, most_audio_burst_s=10)  # less than the largest frame holds
    monkeypatch.setitem(host._PROTOCOLS, "/api/live", strict)
    with served(engines, "Yes.", web_sessions=2) as server, dial(server.url) as bystander:
        ask(bystander)
        for size, code in ((MOST_FRAME_BYTES + 1, 1009), (MOST_FRAME_BYTES, 1008)):
            with dial(server.url) as client:
                until(client, "ready")
                client.send(bytes(size))
                assert close_code(client) == code
        assert not until(bystander, "end")[-1]["cancelled"]


def test_a_client_that_does_not_read_is_dropped(engines, monkeypatch):
    monkeypatch.setattr(call, "MOST_QUEUED_FRAMES", 5)
    monkeypatch.setattr(call, "_FAREWELL_S", 0.01)

    async def never_drains(self):
        await self._connection.wait_closed()

    monkeypatch.setattr(call.Call, "_write", never_drains)
    with served(engines, STORY * 20) as server, dial(server.url) as client:
        ask(client)
        assert close_code(client) == 1006


def test_unfinished_handshakes_cannot_lock_a_client_out(engines):
    with served(engines) as server, ExitStack() as stack:
        address = "127.0.0.1", urlsplit(server.url).port
        idlers = [
            stack.enter_context(socket.create_connection(address, PATIENCE_S)) for _ in range(MOST_HANDSHAKES)
        ]
        with dial(server.url) as client:
            assert until(client, "ready")
        assert idlers[0].recv(1) == b""


def test_stopping_lets_the_reply_finish(engines):
    with served(engines, "Yes, Paris.") as server, dial(server.url) as client:
        ask(client)
        until(client, "start")
        server.stop(after_reply=True)
        assert not until(client, "end")[-1]["cancelled"]
        assert close_code(client) == 1001


def test_a_fault_ends_its_call_and_frees_its_place_in_the_brain(engines, monkeypatch):
    with LiveServer(variant(engines, web_port=0)) as server:
        with monkeypatch.context() as faulty, dial(server.url) as client:
            faulty.setattr(protocol, "frame_of", lambda *_: 1 / 0)
            with suppress(ConnectionClosed):
                ask(client)
            assert close_code(client) == 1011
        with dial(server.url) as client:
            ask(client)
            assert until(client, "heard")[-1]["s"] == QUESTION


def test_a_handshake_that_is_never_finished_is_dropped(engines, monkeypatch):
    monkeypatch.setattr(listening, "HANDSHAKE_S", 0.05)
    with served(engines) as server:
        address = "127.0.0.1", urlsplit(server.url).port
        with socket.create_connection(address, PATIENCE_S) as idler:
            assert idler.recv(1) == b""


def test_stopping_waits_only_so_long_for_a_reply(engines, monkeypatch):
    monkeypatch.setattr(host, "GRACE_S", 0.05)
    with served(engines, STORY * 20) as server, dial(server.url) as client:
        ask(client)
        until(client, "start")
        server.stop(after_reply=True)
        assert until(client, "end")[-1]["cancelled"]
        assert close_code(client) == 1001


def test_a_held_turn_ends_only_when_it_is_let_go(engines):
    with served(engines) as server, dial(server.url) as client:
        client.send('{"t":"hold"}')
        for frame in frames(0.3, QUESTION, 2.0, "And of Spain?", 0.3):
            client.send(frame)
        client.send('{"t":"release"}')
        heard = until(client, "heard")[-1]["s"]
    assert "France" in heard and "Spain" in heard


def test_a_new_caller_takes_the_place_of_one_that_is_long_silent(engines, monkeypatch):
    monkeypatch.setattr(host, "LONG_SILENCE_S", 0)
    with served(engines) as server, dial(server.url) as forgotten:
        until(forgotten, "ready")
        with dial(server.url) as newcomer:
            assert until(newcomer, "ready")
        assert (close_code(forgotten), forgotten.close_reason) == (
            1000,
            "another caller took the conversation",
        )


def test_a_caller_who_waits_for_a_timer_keeps_its_place(engines, monkeypatch):
    monkeypatch.setattr(host, "LONG_SILENCE_S", 0)
    with served(engines) as server, dial(server.url) as cook:
        ask(cook, "Set a timer for ten minutes.")
        until(cook, "timers")
        with dial(server.url) as newcomer:
            assert close_code(newcomer) == 1013


@pytest.mark.parametrize("relayed", [False, True])
def test_a_new_caller_takes_the_place_of_one_that_has_gone(engines, monkeypatch, relayed):
    monkeypatch.setattr(host, "_ANSWER_S", 0.05)
    monkeypatch.setattr(call, "_FAREWELL_S", 0.05)
    with (
        served(engines) as server,
        dial(server.url, additional_headers={"Via": "1.1 relay"} if relayed else {}) as gone,
    ):
        ask(gone)
        until(gone, "end")
        if not relayed:
            monkeypatch.setattr(gone.protocol, "data_to_send", list)  # so its pongs never leave
        with dial(server.url) as newcomer:
            assert until(newcomer, "ready")


@pytest.mark.parametrize(
    ("flags", "headers", "trusted"),
    [
        ({}, {}, True),
        ({}, {"X-Forwarded-For": "192.0.2.1"}, False),
        ({"tools_remote": True}, {"Forwarded": "for=unknown"}, True),
    ],
)
def test_only_a_caller_on_this_machine_is_trusted_unless_the_user_says_so(engines, flags, headers, trusted):
    with served(engines, **flags) as server, dial(server.url, additional_headers=headers) as client:
        until(client, "ready")
        assert [each._options.trusted for each in server._calls] == [trusted]
    assert not Access("0.0.0.0", "s3cret").is_local(SimpleNamespace(headers={}))


def test_a_signal_that_lands_on_another_thread_stops_it(engines):
    def signal_this_thread():
        while "run" not in [
            frame.name for frame in traceback.extract_stack(sys._current_frames()[main])[-2:]
        ]:
            time.sleep(0.01)
        signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

    main = threading.get_ident()
    with served(engines) as server:
        usual = signal.signal(signal.SIGTERM, lambda *_: server.stop(after_reply=True))
        try:
            threading.Thread(target=signal_this_thread, daemon=True).start()
            server.run()
        finally:
            signal.signal(signal.SIGTERM, usual)
        assert not server._thread.is_alive()


@pytest.mark.parametrize(("headers", "is_stored"), [({}, True), ({"X-Forwarded-For": "192.0.2.1"}, False)])
def test_only_a_trusted_caller_reaches_the_household_s_lists(engines, headers, is_stored):
    lists = engines.household.records(for_household=True).lists
    lists.erase()
    with served(engines) as server, dial(server.url, additional_headers=headers) as client:
        until(client, "ready")
        ask(client, "Add bananas to the shopping list.")
        said = "".join(
            item["s"] for item in until(client, "end") if isinstance(item, dict) and item["t"] == "txt"
        )
    assert said.startswith("Added bananas") and ("only until" in said) != is_stored
    assert [item.text for item in lists.contents.items] == ["bananas"] * is_stored
    lists.erase()
