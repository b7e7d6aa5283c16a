"""Unmodified clients of the Realtime API, each in its own environment, hold the same spoken conversation."""

import json
import subprocess
from dataclasses import replace
from urllib.parse import urlsplit

import pytest

from backchat.brain.brain import ToolCall
from backchat.wire import realtime
from tests.servers.realtime_client import SCRIPTS, assert_valid, pcm_of, python_of
from tests.servers.support import no_hurry, served  # noqa: F401
from tests.session.scene import STORY

pytestmark = pytest.mark.slow


@pytest.fixture
def sent(monkeypatch):
    events, usual = [], realtime.server_event

    def recorded(kind, **fields):
        events.append(json.loads(frame := usual(kind, **fields)))
        return frame

    monkeypatch.setattr(realtime, "server_event", recorded)
    return events


@pytest.mark.parametrize("client", ["openai", "openai-agents", "pipecat", "livekit"])
def test_a_conversation_with_an_interruption_and_a_tool_call(engines, client, sent, tmp_path):
    def reply(on_text):
        last = repr(server.brain.asked[-1][-1].parts).lower()
        if "sunny" in last:
            on_text("It is sunny.")
        elif "weather" in last:
            on_text(ToolCall("get_weather", {"city": "Paris"}))
        else:
            on_text(f"{STORY} " * 9 if "story" in last else "Hi.")

    (tmp_path / "story.pcm").write_bytes(pcm_of(0.5, "Please tell me a long story."))
    (tmp_path / "weather.pcm").write_bytes(pcm_of("What is the weather in Paris?"))
    command = [python_of(client), SCRIPTS / f"with_{client.replace('-', '_')}.py"]
    with served(engines, reply, web_token="s3cret") as server:
        server.brain.traits = replace(server.brain.traits, calls_tools=True)
        command += [urlsplit(server.url).netloc, "s3cret", tmp_path]
        # With no environment, no client has a key, a proxy or another server to turn to.
        ran = subprocess.run(command, capture_output=True, text=True, env={}, timeout=120)
    assert ran.returncode == 0, ran.stderr
    met = json.loads(ran.stdout.splitlines()[-1])
    assert (met["errors"], met["cities"]) == ([], ["Paris"])
    assert met["interruptions"] >= 1 and "weather in Paris" in met["transcripts"][-1]
    # LiveKit also cancels a response that speech has cut, and expects this refusal.
    assert {event["error"]["code"] for event in sent if "error" in event} <= {"response_cancel_not_active"}
    assert "conversation.item.truncated" in [event["type"] for event in sent]
    assert ("input_image" in json.dumps(sent)) == (client == "pipecat")
    system, *history = server.brain.asked[-1]
    assert system.parts[0] == "You tell stories and the weather."
    assert 1 <= repr(history).count("The old mill") < 9
    assert_valid(sent)
