"""Through a real PulseAudio server. SoundCard connects once per process, so the meter runs as a child."""

import json
import re
import shutil
import signal
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest
from websockets.sync.client import connect

from backchat.audio.files import write_wav
from backchat.meter.bridge import Bridge
from tests.meter.lanes import lane, lanes
from tests.meter.wiring import add_two_lanes
from tests.pulse import despite_stalls, pulse, wait_until  # noqa: F401

METER = [sys.executable, "-m", "backchat", "meter"]


def run(*words):
    return subprocess.run([*METER, *map(str, words)], capture_output=True, text=True, timeout=120)


@contextmanager
def recording(folder, *flags):
    """Yields the process and its journal."""
    command = [*METER, "record", "--json", "--out", folder, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            wait_until(lambda: process.poll() is not None or list(folder.glob("*/journal.jsonl")))
            [journal] = folder.glob("*/journal.jsonl")
            yield process, journal
        finally:
            process.kill()


@despite_stalls
def test_a_turn_would_survive_a_kill_a_new_output_is_followed_and_ctrl_c_saves(pulse, meter, tmp_path):  # noqa: F811
    add_two_lanes(pulse)
    pulse.pactl("set-default-sink", "lanes")
    user, bot = lanes([(0.1, 0.4)], [(0.8, 1.0)], 1.1)
    write_wav(tmp_path / "call.wav", 16000, user, bot - user)  # the output's two channels add up to the bot
    with closing(Bridge(port=0)) as free:
        flags = "--mic", "left", "--rtvi-port", str(free.port), "--wav"
    with recording(tmp_path / "runs", *flags) as (process, journal):
        with connect(free.url, proxy=None) as socket:
            socket.send('{"type":"hello"}')
        pulse.play(tmp_path / "call.wav", "lanes")
        wait_until(lambda: re.search('"bot(_tones)?":', journal.read_text()), "the reply", 20)
        wait_until(lambda: "hello" in journal.read_text(), "the event", 20)
        left_by_a_kill = shutil.copytree(journal.parent, tmp_path / "killed")
        pulse.add_speaker("bluez_buds")
        wait_until(lambda: "changed to Monitor of bluez_buds" in journal.read_text(), "the change", 20)
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert process.returncode == 0
    assert result["discontinuities"]
    assert any("Bluetooth" in warning for warning in result["warnings"])
    assert (journal.parent / "report.html").exists()
    recovered = meter("analyze", left_by_a_kill, "--json").json
    # The benchmark holds it to 5 ms; here the machine may be busy.
    assert [turn["latency_ms"] for turn in recovered["turns"]] == pytest.approx([400], abs=40)
    assert [event["name"] for event in recovered["events"]] == ["hello"]


@despite_stalls
def test_a_call_through_devices_to_a_parrot(pulse, tmp_path):  # noqa: F811
    pulse.add_room()
    pulse.load("module-loopback", source="microphone", sink="speaker", latency_msec=700, adjust_time=0)
    write_wav(tmp_path / "clip.wav", 16000, lane([(0.02, 0.12), (0.17, 0.22)], 0.3, 16000))
    devices = "--dev-out", "microphone_air", "--dev-in", "speaker"
    done = run(
        "call", *devices, tmp_path / "clip.wav", "--json", "--no-save", "--timeout", 0.9, "--rest", 0.1
    )
    [row] = json.loads(done.stdout)["clips"]
    assert row["latency_ms"] == pytest.approx(700 - 200, abs=300)  # a loopback keeps its delay only roughly
    assert not row["cut_off"]


def test_devices_are_listed_and_a_wrong_name_or_no_server_is_one_line(pulse):  # noqa: F811
    pulse.add_room()
    marked = [
        line.split()[-1] for line in run("--list-devices").stdout.splitlines() if line.startswith("  *")
    ]
    assert marked == ["[microphone]", "[speaker.monitor]"]
    assert "no inputs match 'nothing'" in run("record", "--mic", "nothing", "--rtvi-off").stderr
    pulse.stop()
    done = run("--diagnose")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "no sound server" in done.stderr
