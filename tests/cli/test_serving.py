"""The commands that serve, run as services whose output goes to a log."""

import fcntl
import logging
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager

import pytest
from wyoming import asr

from backchat.brain.brain import Outcome, ToolCall, ToolResult
from backchat.cli.terminal import Terminal
from backchat.cli.wordless import WordlessFormatter
from backchat.session import events
from backchat.settings.load import load
from backchat.skills.schedule import RunningTimer
from tests.servers.realtime_client import RealtimeClient, only
from tests.servers.support import ask, dial, until
from tests.servers.test_wyoming import connected

pytestmark = pytest.mark.slow

REQUEST = "Set a pasta timer for five minutes."
COMMAND = [sys.executable, "-m", "backchat", "talk", "--dev-remote", "--web-port", "0", "--profile", "tiny"]


@contextmanager
def service(stdout, *flags):
    with subprocess.Popen([*COMMAND, *flags], stdout=stdout, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"ws://\S+", line)))
            with dial(url) as client:
                yield client
            server.terminate()
            assert server.wait(120) == 0
        finally:
            server.kill()


def by_voice(address):
    with dial(f"ws://{address}/api/live") as client:
        ask(client, REQUEST)
        until(client, "end")


def over_both_sockets(address):
    by_voice(address)
    with RealtimeClient(f"ws://{address}/v1/realtime", []) as client:
        client.write(REQUEST)
        return only(client.respond(output_modalities=["text"]), "response.output_text.done")["text"].strip()


def over_wyoming(address):
    with connected(int(address.partition(":")[2])) as line:
        line.send(asr.Transcript(REQUEST))
        assert "pasta" in str(line.receive().data).lower()


@pytest.mark.parametrize(
    ("command", "converse"),
    [
        ("talk --dev-remote --web-port 0 --vad-debug --verbosity 2", over_both_sockets),
        ("web --web-port 0 --tts-off", by_voice),
        ("wyoming --port 0", over_wyoming),
        ("wyoming --port 0 --cap-log", over_wyoming),
    ],
)
def test_a_log_holds_nobodys_words_unless_asked(command, converse):
    arguments = [sys.executable, "-m", "backchat", *command.split(), "--profile", "tiny"]
    with tempfile.TemporaryFile("a+") as log, subprocess.Popen(arguments, stdout=log, stderr=log) as server:

        def logged():
            return os.pread(log.fileno(), 1 << 20, 0).decode()

        try:
            while not (address := re.search(r"://(127.0.0.1:\d+)\D", logged())):
                assert server.poll() is None, logged()
                time.sleep(0.1)
            brains_reply = converse(address[1])
            server.terminate()
            assert server.wait(120) == 0
        finally:
            server.kill()
        assert "timer.start" in logged()
        assert brains_reply is None or brains_reply not in logged()
        words = re.findall(r'pasta|minutes|"seconds"', logged(), re.I)
        assert bool(words) == ("--cap-log" in command), logged()


def test_no_kind_of_event_or_error_takes_words_to_a_log(capsys):
    secret, call = "my secret", ToolCall("note", {"text": "my secret"})
    terminal = Terminal(load(None, {}, {}), "", as_json=False, prints_reply=False, shows_words=False)
    for event in (
        *(kind(secret) for kind in (events.Heard, events.Text, events.RawText, events.Dismissed)),
        events.PartialTranscript(secret),
        events.ToolRequested(call),
        events.ToolUsed(ToolResult(call, Outcome.DONE, secret)),
        events.TimersChanged((RunningTimer(secret, 5, False),)),
        events.Debug("vad", secret, quotes_user=True),
        events.Notice(secret, KeyError(secret)),
    ):
        terminal(event)
    record = logging.makeLogRecord({"exc_info": (KeyError, KeyError(secret), None)})
    assert WordlessFormatter().format(record).strip() == "KeyError"
    printed = "".join(capsys.readouterr())
    assert "[done: note]" in printed and "KeyError" in printed and "secret" not in printed


@pytest.mark.parametrize("fault", ["stalled", "closed", "full"])
def test_it_answers_and_stops_whatever_has_become_of_its_output(fault):
    with ExitStack() as stack:
        if fault == "full":
            stdout = stack.enter_context(open("/dev/full", "w"))  # noqa: PTH123
        else:
            reader, stdout = os.pipe()
            stack.callback(os.close, stdout)
            if fault == "closed":
                os.close(reader)
            else:
                stack.callback(os.close, reader)
                os.write(stdout, bytes(fcntl.fcntl(stdout, fcntl.F_GETPIPE_SZ)))
        with service(stdout, "--json") as client:
            ask(client, "Set a timer for five minutes.")
            assert not until(client, "end")[-1]["cancelled"]
