"""A bare Realtime client, and a check of what it was sent against the `openai` package's own types."""

import base64
import json
import subprocess
import sys
from pathlib import Path

import pytest
from websockets.sync.client import connect

from backchat.audio.samples import to_pcm16
from tests.speech import spoken

RATE = 24_000
PATIENCE_S = 120
SCRIPTS = Path(__file__).with_name("realtime_clients")


def python_of(environment):
    python = Path(sys.prefix, environment, "bin", "python")
    if not python.exists():
        pytest.skip(f"there is no environment for {environment}; .ci/run makes one")
    return python


def assert_valid(events):
    lines = "".join(json.dumps(event) + "\n" for event in events)
    checked = subprocess.run(
        [python_of("openai"), SCRIPTS / "validate.py"], input=lines, capture_output=True, text=True, env={}
    )
    assert (checked.returncode, checked.stdout) == (0, f"{len(events)} valid\n"), checked.stderr


def pcm_of(*items):
    return to_pcm16(spoken(*items, rate=RATE))


def types_of(events):
    return [event["type"] for event in events]


def only(events, kind):
    (event,) = [event for event in events if event["type"] == kind]
    return event


def audio_in(events):
    deltas = [event["delta"] for event in events if event["type"] == "response.output_audio.delta"]
    return b"".join(map(base64.b64decode, deltas))


class RealtimeClient:
    def __init__(self, url, log, **options):
        """Each event that it receives is also added to `log`."""
        self.socket = connect(url, proxy=None, max_queue=None, open_timeout=PATIENCE_S, **options)
        self._log = log

    def __enter__(self):
        self.socket.__enter__()
        self.session = self.expect("session.created")["session"]
        return self

    def __exit__(self, *error):
        self.socket.__exit__(*error)

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def until(self, kind):
        """An error fails the test, unless it is what is waited for."""
        events = []
        while not events or events[-1]["type"] != kind:
            assert not events or events[-1]["type"] != "error", events[-1]
            events.append(json.loads(self.socket.recv(PATIENCE_S)))
        self._log += events
        return events

    def expect(self, kind):
        return self.until(kind)[-1]

    def update(self, **session):
        self.send("session.update", session={"type": "realtime", **session})
        return self.expect("session.updated")["session"]

    def detect_turns(self, detection):
        self.update(audio={"input": {"turn_detection": detection}})

    def append(self, data, frame_bytes=4800):
        for at in range(0, len(data), frame_bytes):
            self.send(
                "input_audio_buffer.append", audio=base64.b64encode(data[at : at + frame_bytes]).decode()
            )

    def say(self, text):
        self.append(pcm_of(0.3, text, 0.8))

    def write(self, text, role="user", previous_item_id=None, **item):
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
        item |= {"type": "message", "role": role, "content": content}
        self.send("conversation.item.create", item=item, previous_item_id=previous_item_id)
        return self.expect("conversation.item.done")

    def respond(self, **response):
        self.send("response.create", response=response)
        return self.until("response.done")
