"""A private, real PulseAudio server for tests.

    with PulseServer() as pulse:   # or import the `pulse` fixture, which also points this process at it
        pulse.add_room(echo_db=-6)   # a default speaker and microphone, the one heard by the other
        child = subprocess.Popen(command, env=pulse.env)
        with pulse.record("speaker.monitor") as recording:
            pulse.play("question.wav").wait()
        recording.audio

A microphone is a source fed by a null sink called `NAME_air`; whatever is played into that sink, it hears.
"""

import os
import shutil
import subprocess
import tempfile
import time
import warnings
from contextlib import contextmanager
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

from tests.stalls import StallWatch

HARMFUL_STALL_S = 0.015  # the sound server moves 10 ms at a time, and its null devices keep little in hand


def wait_until(condition, what="the condition", timeout_s=60.0):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


def despite_stalls(test):
    """For a test that measures real-time sound, some of which a machine that stalls really does lose.

    If a check fails and the machine did stall meanwhile, it is tried again, up to four times in all, with its
    servers restarted and its `tmp_path` empty.
    """

    @wraps(test)
    def tries(**fixtures):
        for _ in range(3):
            try:
                with StallWatch() as watch:
                    return test(**fixtures)
            except AssertionError as error:
                if watch.longest_s < HARMFUL_STALL_S:
                    raise
                warnings.warn(
                    f"trying again after a stall of {watch.longest_s:.3f} s: {error!r}", stacklevel=1
                )
            for name, fixture in fixtures.items():
                if name == "tmp_path":
                    fixtures[name] = Path(tempfile.mkdtemp(dir=fixture))
                elif hasattr(fixture, "restart"):
                    fixture.restart()
        return test(**fixtures)

    return tries


class Recording:
    def __init__(self, path, rate):
        self.path, self.rate = path, rate

    @property
    def audio(self):
        """All that has been recorded so far, as mono float32."""
        data = self.path.read_bytes()
        return np.frombuffer(data, np.float32, len(data) // 4)


class PulseServer:
    def __enter__(self):
        for program in ("pulseaudio", "pactl", "paplay", "parec"):
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed (Debian: pulseaudio, pulseaudio-utils)")
        self.folder = Path(tempfile.mkdtemp(prefix="pulse-"))  # short, as a socket's path must be
        self.variables = {
            "PULSE_SERVER": f"unix:{self.folder}/native",
            "PULSE_RUNTIME_PATH": str(self.folder),
            "PULSE_STATE_PATH": str(self.folder),
            "PULSE_COOKIE": str(self.folder / "cookie"),
        }
        self._clients = []
        self.start()
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.kill()
            client.wait()
        self.stop()
        shutil.rmtree(self.folder)

    @property
    def env(self):
        """The environment for a child process that should use this server."""
        return os.environ | self.variables

    def start(self):
        """Start with no devices."""
        self._server = subprocess.Popen(
            [
                *("pulseaudio", "-n", "--exit-idle-time=-1", "--use-pid-file=no", "--disable-shm"),
                *("-L", f"module-native-protocol-unix auth-anonymous=1 socket={self.folder}/native"),
            ],
            env=self.env | {"HOME": str(self.folder), "XDG_CONFIG_HOME": str(self.folder)},
            stderr=subprocess.DEVNULL,
        )
        wait_until(
            lambda: subprocess.run(["pactl", "info"], env=self.env, capture_output=True).returncode == 0,
            "PulseAudio to start",
        )

    def stop(self):
        self._server.kill()
        self._server.wait()

    def restart(self):
        self.stop()
        self.start()

    def pactl(self, *args):
        command = ["pactl", *map(str, args)]
        return subprocess.run(command, env=self.env, check=True, capture_output=True, text=True).stdout

    def load(self, module, **arguments):
        """Returns the module's index, for `unload`."""
        return int(self.pactl("load-module", module, *(f"{key}={value}" for key, value in arguments.items())))

    def unload(self, index):
        self.pactl("unload-module", index)

    def add_sink(self, name, rate=48000, channels=2):
        """A null sink, with its source `NAME.monitor`. Returns the module's index."""
        return self.load(
            "module-null-sink",
            sink_name=name,
            rate=rate,
            channels=channels,
            norewinds=1,  # or its monitor delivers sound that is later taken back
            sink_properties=f"device.description={name}",
        )

    def add_speaker(self, name="speaker", rate=48000, channels=2):
        """A sink that becomes the default. Unloading the index returned unplugs it."""
        index = self.add_sink(name, rate, channels)
        self.pactl("set-default-sink", name)
        return index

    def add_microphone(self, name="microphone", rate=48000, channels=1, hears=None):
        """A source that becomes the default. Unloading the index returned unplugs it.

        It hears the sink `NAME_air`, made here, unless `hears` names another: given the speaker, it
        hears an echo with a fixed delay, mixed with whatever else is played into the speaker.
        """
        if hears is None:
            hears = f"{name}_air"
            self.add_sink(hears, rate, channels)
        index = self.load(
            "module-remap-source",
            source_name=name,
            master=f"{hears}.monitor",
            rate=rate,
            channels=channels,
            source_properties=f"device.description={name}",
        )
        self.pactl("set-default-source", name)
        return index

    def add_echo(self, gain_db=-6.0, speaker="speaker", microphone="microphone", latency_ms=60):
        """Loop the speaker back into the microphone. Returns the module's index."""
        index = self.load(
            "module-loopback",
            source=f"{speaker}.monitor",
            sink=f"{microphone}_air",
            latency_msec=latency_ms,
            adjust_time=0,  # a room does not change its delay
            source_dont_move="true",
            sink_dont_move="true",
        )
        stream = self.pactl("list", "short", "sink-inputs").splitlines()[-1].split()[0]
        self.pactl("set-sink-input-volume", stream, f"{10 ** (gain_db / 20):.6f}")
        return index

    def add_room(self, echo_db=None):
        """The default `speaker` and `microphone`, with an echo if `echo_db` is given."""
        self.add_speaker()
        self.add_microphone()
        if echo_db is not None:
            self.add_echo(echo_db)

    def play(self, wav_path, sink="microphone_air"):
        """Start playing a file, by default into the microphone. Returns the process, to `wait` for."""
        return self._spawn(["paplay", f"--device={sink}", "--latency-msec=100", str(wav_path)])

    @contextmanager
    def record(self, source="speaker.monitor", rate=16000):
        """Yields a `Recording` once sound is flowing into it."""
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as file:
            options = ["--format=float32le", "--channels=1", f"--rate={rate}", "--latency-msec=20"]
            process = self._spawn(["parec", f"--device={source}", *options], stdout=file)
        recording = Recording(Path(file.name), rate)
        try:
            wait_until(lambda: len(recording.audio), f"sound from {source}")
            yield recording
        finally:
            process.terminate()
            process.wait()

    def _spawn(self, command, **options):
        self._clients.append(subprocess.Popen(command, env=self.env, **options))
        return self._clients[-1]


@pytest.fixture
def pulse(monkeypatch):
    """A server with no devices yet, which this process and its children use."""
    with PulseServer() as server:
        for name, value in server.variables.items():
            monkeypatch.setenv(name, value)
        yield server
