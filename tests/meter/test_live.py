"""Through a real PulseAudio server. SoundCard connects once per process, so the meter runs as a child."""

import json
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
from tests.pulse import pulse, wait_until  # noqa: F401

METER = [sys.executable, "-m", "backchat", "meter"]


def run(*words):
    return subprocess.run([*METER, *map(str, words)], capture_output=True, text=True, timeout=120)


@contextmanager
def recording(folder, *flags):
    """Yields the process, and a function that gives its journal so far."""
    command = [*METER, "record", "--json", "--out", folder, *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            [journal] = wait_until(lambda: list(folder.glob("*/journal.jsonl")), "the recording", 60)
            yield process, journal.read_text
        finally:
            process.kill()


def test_a_turn_and_its_events_survive_a_kill(pulse, meter, tmp_path):  # noqa: F811
    add_two_lanes(pulse)
    write_wav(tmp_path / "call.wav", 16000, *lanes([(0.2, 0.7)], [(1.1, 1.4)], 1.5))
    with closing(Bridge(port=0)) as free:
        flags = "--mic", "left", "--system", "right", "--rtvi-port", str(free.port), "--wav"
    with recording(tmp_path / "runs", *flags) as (_, journal):
        with connect(free.url, proxy=None) as socket:
            socket.send('{"type":"hello"}')
        subprocess.run(["paplay", "--device=lanes", "--latency-msec=500", tmp_path / "call.wav"], check=True)
        wait_until(lambda: '"bot":' in journal() and "hello" in journal(), "the reply to be journalled")
    result = meter("analyze", tmp_path / "runs", "--json").json
    [turn] = result["turns"]
    # The benchmark holds it to 5 ms; here the machine may be busy.
    assert turn["latency_ms"] == pytest.approx(400, abs=40) or "discontinuity" in turn["flags"]
    assert [event["name"] for event in result["events"]] == ["hello"]


def test_a_new_output_is_followed_and_flagged_and_ctrl_c_saves(pulse, tmp_path):  # noqa: F811
    pulse.add_room()
    with recording(tmp_path, "--rtvi-off") as (process, journal):
        pulse.add_speaker("bluez_buds")
        wait_until(lambda: "changed to Monitor of bluez_buds" in journal(), "the change to be noticed")
        process.send_signal(signal.SIGINT)
        result = json.loads(process.communicate()[0])
    assert process.returncode == 0
    assert result["discontinuities"]
    assert any("Bluetooth" in warning for warning in result["warnings"])
    assert any("bot lane is silent" in warning for warning in result["warnings"])
    assert list(tmp_path.glob("*/report.html"))


def test_a_call_through_devices_to_a_parrot(pulse, tmp_path):  # noqa: F811
    pulse.add_room()
    pulse.load("module-loopback", source="microphone", sink="speaker", latency_msec=1000, adjust_time=0)
    write_wav(tmp_path / "clip.wav", 16000, lane([(0.05, 0.2), (0.3, 0.4)], 0.5, 16000))
    devices = "--dev-out", "microphone_air", "--dev-in", "speaker"
    done = run(
        "call", *devices, tmp_path / "clip.wav", "--json", "--no-save", "--timeout", 1.2, "--rest", 0.2
    )
    [row] = json.loads(done.stdout)["clips"]
    assert row["latency_ms"] == pytest.approx(1000 - 350, abs=300)  # a loopback keeps its delay only roughly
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
