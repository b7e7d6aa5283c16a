"""Dropouts, delays and CPU of the sound card and the audio service, on a private PulseAudio server.

python -m benchmarks.soundcard [idle | card | service]
"""

import ctypes
import os
import sys
import threading
import time
from contextlib import contextmanager

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import psutil

from backchat.audio.files import write_wav
from backchat.audio.samples import to_pcm16, window_rms
from backchat.devices.service import wire
from backchat.devices.service.device import ServiceDevice
from backchat.devices.soundcard.device import SoundCard
from backchat.hearing.echo.cleaner import Cleaner
from backchat.hearing.echo.webrtc import WebRtcCanceller
from backchat.settings.hearing import Aec
from backchat.wire.frame import Frame
from tests.devices.caller import Caller, noise, tone
from tests.pulse import PulseServer, wait_until
from tests.web.support import backchat

RATE = 48000
SECONDS = 8


@contextmanager
def load():
    """Every core busy outside the GIL, as with the engines, and Python code that holds it 5 ms in 20."""
    done = threading.Event()

    def compute():
        matrix = np.ones((1000, 1000), np.float32)
        while not done.is_set():
            matrix @ matrix

    def interpret():
        while not done.wait(0.015):
            until = time.thread_time() + 0.005
            while time.thread_time() < until:
                pass

    threads = [threading.Thread(target=job) for job in [compute] * os.cpu_count() + [interpret]]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def dropouts(pulse, device, prepare=lambda: None):
    """As the device counts them, and as gaps in a recording of the tone it played while cancelling echo."""
    cleaner = Cleaner(Aec(), None if device.traits.echo_cancelled else WebRtcCanceller())

    def finished():
        while caller.blocks:
            block = caller.blocks.pop(0)
            cleaner.process(block.mic, block.reference)
        return not caller.speech and not device.unplayed()

    with pulse.record() as speaker, Caller(device) as caller:
        prepare()
        with load():
            caller.speech.push(tone(1000, SECONDS, RATE))
            caller.until(finished, timeout_s=60)
    sounding = np.trim_zeros(window_rms(speaker.audio, 16) > 0.1) * 1
    busy = f"load average {os.getloadavg()[0]:.1f}"
    return f"{device.dropouts()} counted, {(np.diff(sounding) < 0).sum()} heard in {SECONDS} s ({busy})"


def driver():
    return next(child for child in psutil.Process().children() if child.name().startswith("python"))


def demote_driver():
    """As for a user who may not raise a priority."""
    for thread in driver().threads():
        os.setpriority(os.PRIO_PROCESS, thread.id, os.nice(0))


def idle(pulse):
    """`backchat talk` waiting for the wake phrase, beside a microphone that only hisses."""
    write_wav(hiss := pulse.folder / "hiss.wav", RATE, noise(60, RATE) / 200)
    with backchat(pulse.folder / "log", "talk", "--profile", "tiny", "--json") as talk:
        talk.printed(r'("ready")')
        pulse.play(hiss)
        time.sleep(SECONDS)  # the start-up sound, and what loads behind it
        processes = [assistant := psutil.Process(talk.process.pid), *assistant.children()]
        for process in processes:
            process.cpu_percent()
        time.sleep(2 * SECONDS)
        ours, *children = (process.cpu_percent() for process in processes)
    report("idle CPU of `talk`", f"{ours:.1f}% of a core, and {sum(children):.1f}% in the driver")


def card(pulse):
    with Caller(SoundCard()) as caller:
        caller.listen(0.5)
        ctypes.PyDLL(None).sleep(2)
        caller.listen(2.5)
        report("dropouts, GIL held for 2 s while listening", caller.device.dropouts())
    report("card", device_delays(pulse, SoundCard()))
    report("dropouts under load", dropouts(pulse, SoundCard()))
    report("dropouts under load, driver not prioritised", dropouts(pulse, SoundCard(), demote_driver))


def onset_and_cut_ms(speaker, start, stop, wait):
    """From each request to the recorder seeing it, so the recorder's own delay is included."""
    times = []
    for _ in range(8):
        for action, sounding in ((start, True), (stop, False)):
            began = time.monotonic()
            action()
            wait(lambda sounding=sounding: (np.abs(speaker.audio[-16:]).max() > 0.05) == sounding)
            times.append(1000 * (time.monotonic() - began))
            wait(lambda began=began: time.monotonic() > began + 0.25)
    return "; ".join(
        f"{name} {np.median(each):.0f} ms (worst {max(each):.0f})"
        for name, each in (("first sound", times[::2]), ("cut", times[1::2]))
    )


def device_delays(pulse, device):
    def start():
        caller.speech.push(tone(1000, 2, RATE))
        device.play(caller.speech.pop(device.room()))

    with pulse.record() as speaker, Caller(device) as caller:
        caller.listen(0.1)
        return onset_and_cut_ms(speaker, start, lambda: caller.speech.pop(10 * RATE), caller.until)


def mouth_delays(pulse, path):
    mouths, sound = [], Frame(wire.SOUND, to_pcm16(tone(1000, 2, 22050))).encode()

    def start():
        mouths.append(wire.Connection(path, Frame(wire.MOUTH, wire.rate_payload(22050))))
        mouths[-1].socket.sendall(sound)

    with pulse.record() as speaker:
        return onset_and_cut_ms(speaker, start, lambda: mouths.pop().close(), wait_until)


def report(name, result):
    print(f"{name:<46}{result}", flush=True)


def service(pulse):
    path = pulse.folder / "audio.sock"
    with backchat(pulse.folder / "log", "audio", "serve", "-s", path) as server:
        server.printed("(serving)")
        report("service, mouth", mouth_delays(pulse, path))
        echo = wire.status(path)["echo"]
        report("service, echo", f"{echo['removed_db']:.0f} dB removed, delay {echo['delay_ms']:.0f} ms")
        report("service, device", device_delays(pulse, ServiceDevice(path)))
        report("service, dropouts under load", dropouts(pulse, ServiceDevice(path)))


def main():
    parts = {part.__name__: part for part in (idle, card, service)}
    for name in sys.argv[1:] or parts:
        with PulseServer() as pulse:
            os.environ.update(pulse.variables)
            pulse.add_room(echo_db=-6)
            parts[name](pulse)


if __name__ == "__main__":
    main()
