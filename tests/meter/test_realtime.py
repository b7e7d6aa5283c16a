"""Calling a server of OpenAI's Realtime API."""

import json
from contextlib import nullcontext

import pytest
from pytest import approx

from backchat.errors import BackchatError
from backchat.meter.caller import socket_line
from tests.meter.agent import Agent, RealtimeAgent, SimulatedSocket, serving

REFUSAL = json.dumps({"type": "error", "error": {"message": "No such voice."}})


@pytest.fixture
def call(meter, clip, monkeypatch):
    """Calls an agent in simulated time. `early` are messages that follow its greeting."""

    def run(agent, *flags, early=()):
        socket = SimulatedSocket(agent, [agent.greeting, *early])
        monkeypatch.setattr(socket_line, "time", socket)
        monkeypatch.setattr(socket_line, "connect", lambda *_, **__: nullcontext(socket))
        return meter("call", "ws://127.0.0.1/v1/realtime?model=any", clip, "--json", *flags).json

    return run


@pytest.mark.parametrize("beta", [False, True])
def test_it_reads_a_known_delay(call, beta):
    rows = call(RealtimeAgent(Agent(0.407), beta), "--repeat", 2)["clips"]
    assert [row["latency_ms"] for row in rows] == approx([407, 407], abs=3)
    assert (rows[1]["heard"], rows[1]["reply"]) == ("a question", "reply 2")


def test_a_reply_that_is_talked_over_stops_and_the_server_is_told_where(call, clip):
    agent = RealtimeAgent(Agent(reply=((0, 4),), yields_s=0.25))
    [row] = call(agent, "--over", clip)["clips"]
    assert (row["stopped"], row["stop_ms"]) == (True, approx(250, abs=5))
    [cut] = [event for event in agent.told if event["type"] == "conversation.item.truncate"]
    played_ms = 1000 * (row["speech_start_s"] - row["question_end_s"]) - row["question_latency_ms"] + 250
    assert (cut["item_id"], cut["audio_end_ms"]) == ("item_1", approx(played_ms, abs=5))


def test_the_users_session_is_sent_in_the_callers_audio_format(call, tmp_path):
    detection = {"turn_detection": {"type": "semantic_vad"}}
    wanted = {"instructions": "Be brief.", "audio": {"input": detection, "output": {"format": "other"}}}
    (tmp_path / "session.json").write_text(json.dumps(wanted), "utf-8-sig")
    call(agent := RealtimeAgent(Agent()), "--session", tmp_path / "session.json")
    pcm = {"format": {"type": "audio/pcm", "rate": 24000}}
    audio = {"input": detection | pcm, "output": pcm}
    assert agent.told[0]["session"] == {"type": "realtime", "instructions": "Be brief.", "audio": audio}


def test_a_servers_errors_are_passed_on(call):
    with pytest.raises(BackchatError, match="refused the session: 'No such voice"):
        call(RealtimeAgent(Agent()), early=[REFUSAL])
    result = call(RealtimeAgent(Agent()), early=[json.dumps({"type": "session.updated"}), REFUSAL])
    assert result["warnings"] == ["The server reported an error: 'No such voice.'"]


def test_over_a_real_socket_a_key_is_sent_only_when_named(meter, clip, monkeypatch, tmp_path):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    requests = []
    for flags in ([], ["--key-env", "OPENAI_API_KEY"]):
        agent = RealtimeAgent(Agent(0.2, ((0, 0.3),)))
        with serving(agent, agent.greeting, requests) as url:
            done = meter("call", url, clip, "--rest", 0, "--json", *flags)
        assert done.json["clips"][0]["reply"] == "reply 1"
        assert "secret" not in done.out + done.err
    assert [request.headers.get("Authorization") for request in requests] == [None, "Bearer secret"]
    with pytest.raises(BackchatError, match="is not set") as refusal:
        meter("call", url, clip, "--key-env", "sk-typed-by-mistake")
    assert "mistake" not in str(refusal.value)
