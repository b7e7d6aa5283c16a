import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from backchat.errors import BackchatError
from backchat.meter.bridge import Bridge
from backchat.meter.sender import RtviSender
from backchat.meter.timeline import Timeline
from backchat.wire import rtvi
from tests.pulse import wait_until

HERE = Path(__file__).parent
PIPECAT_PYTHON = Path(sys.prefix) / "pipecat" / "bin" / "python"


@pytest.fixture
def bridge():
    with closing(Bridge(port=0, origins=["https://bot.example/"])) as listening:
        yield listening


@pytest.fixture
def no_meter():
    """The address of a meter that has gone."""
    with closing(Bridge(port=0)) as gone:
        return gone.url


def received(bridge, count, origin_s=0.0):
    timeline = Timeline("test")
    wait_until(lambda: bridge.drain(timeline, origin_s) or len(timeline.events) >= count, "the events", 90)
    return timeline


def test_both_shapes_and_unknown_names_are_stamped_on_arrival(bridge):
    origin_s = time.monotonic()
    with connect(bridge.url, proxy=None) as socket:
        socket.send('{"v":1,"type":"event","name":"user_stopped_speaking","source":"x","meta":{"at":1}}')
        socket.send('{"type":"bot-started-speaking"}')
        socket.send(b'{"type":"event","name":"<b>My Event</b>"}')
        events = received(bridge, 3, origin_s).events
    assert [event.name for event in events] == [rtvi.USER_STOPPED, rtvi.BOT_STARTED, "<b>My Event</b>"]
    assert events[0][2:] == ("x", {"at": 1})
    assert 0 <= events[0].at_s <= events[2].at_s <= time.monotonic() - origin_s + 0.001
    assert bridge.url.startswith("ws://127.0.0.1:")


def test_malformed_messages_are_counted_and_skipped(bridge):
    bad = [
        "",
        "{",
        "[]",
        "7",
        '{"type":"event"}',
        '{"type":3}',
        "[" * 50_000,
        b"\xff\xfe\xfd",
        '{"type":"\\ud800"}',
    ]
    with connect(bridge.url, proxy=None) as socket:
        for message in [*bad, '{"type":"fine","data":{"x":NaN}}']:
            socket.send(message)
        timeline = received(bridge, 1)
    assert timeline.malformed_events == len(bad)
    assert timeline.events[0].meta == {"x": None}


def test_only_local_and_named_pages_may_connect(bridge):
    for origin in ("http://localhost:5173", "https://bot.example"):
        with connect(bridge.url, origin=origin, proxy=None) as socket:
            socket.send('{"type":"hello"}')
    assert len(received(bridge, 2).events) == 2
    with (
        pytest.raises(InvalidStatus, match="403"),
        connect(bridge.url, origin="https://other.example", proxy=None),
    ):
        pass


def test_a_port_in_use_is_named(bridge):
    with pytest.raises(BackchatError, match=f"port {bridge.port}: it is in use"):
        Bridge(port=bridge.port)


def test_categories():
    names = (
        "user-started-speaking bot_stopped_speaking bot-tts-started bot_llm_text user-transcription metrics x"
    )
    assert tuple(map(rtvi.category, names.split())) == rtvi.CATEGORIES


def test_the_sender_waits_for_a_meter_and_drops_what_came_before(no_meter, monkeypatch):
    monkeypatch.setattr("backchat.meter.sender._RETRY_S", 0.02)
    with closing(RtviSender(no_meter)) as sender:
        sender.send("too_early")
        with closing(Bridge(port=int(no_meter.rpartition(":")[2]))) as bridge:
            timeline = Timeline("test")
            wait_until(lambda: sender.send("hello", {"n": 1}) or bridge.drain(timeline, 0) or timeline.events)
    assert timeline.events[0][1:] == ("hello", "backchat", {"n": 1})


@pytest.mark.skipif(not PIPECAT_PYTHON.exists(), reason=f".ci/run installs Pipecat as {PIPECAT_PYTHON}")
def test_the_pipecat_observer_reports_a_real_pipeline_and_never_disturbs_it(bridge, no_meter):
    command = [PIPECAT_PYTHON, "-B", HERE / "pipecat_bot.py", bridge.url, no_meter]
    env = os.environ | {"no_proxy": "*"}
    with subprocess.Popen(command, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True) as bot:
        timeline = received(bridge, 7)
        out, err = bot.communicate()
    assert (bot.returncode, err) == (0, "")
    with_meter, without_meter = map(json.loads, out.splitlines())
    assert with_meter == without_meter == {"frames": 7, "tasks_left": 0}
    bridge.drain(timeline, 0)
    events = timeline.events
    assert sorted(event.name for event in events) == [
        "bot_started_speaking",
        "bot_stopped_speaking",
        "bot_tts_started",
        "bot_tts_stopped",
        "metrics_ttfb",
        "user_started_speaking",
        "user_stopped_speaking",
    ]
    assert [event.meta for event in events if event.meta] == [{"processor": "tts", "ttfb_ms": 250}]


@pytest.mark.skipif(not shutil.which("node"), reason="Node is not installed")
def test_the_javascript_bridge_reports_a_client_and_never_disturbs_it(bridge, no_meter):
    for url, mode in ((bridge.url, "wait"), (no_meter, "go"), ("not an address", "go")):
        command = ["node", "--experimental-websocket", HERE / "rtvi_client.mjs", url, mode]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stdout) == (0, "listeners left: 0\n"), done.stderr
    assert [event[1:] for event in received(bridge, 4).events] == [
        ("user_stopped_speaking", "rtvi-client", {}),
        ("user_transcript", "rtvi-client", {}),
        ("metrics", "rtvi-client", {"ttfb": 0.25}),
        ("bot_started_speaking", "rtvi-client", {}),
    ]
