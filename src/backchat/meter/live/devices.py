"""Finding and opening devices. SoundCard speaks to PulseAudio, PipeWire, WASAPI and Core Audio."""

import math
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import Audio, silence
from backchat.errors import BackchatError
from backchat.meter.timeline import DeviceInfo

RATE = 48_000  # what devices run at, so that no resampler's delay comes between the lanes
BLOCK_SAMPLES = RATE // 50  # half of this costs 6% of a core; more lets the server mix further ahead
# What SoundCard raises when a device or the server has gone.
DEVICE_ERRORS = (RuntimeError, IndexError, KeyError, OSError, AssertionError, TypeError, ValueError)
_FORGET_S = 0.001  # a batch: more than any drift, so that a reader is never behind for good
_BLUETOOTH = re.compile(r"bluez|bluetooth|airpods|hands-free|a2dp", re.IGNORECASE)
_ON_MAC = sys.platform == "darwin"


@dataclass(frozen=True)
class Input:
    id: str
    name: str
    is_output: bool  # it hears what the machine plays

    @property
    def bluetooth(self) -> bool:
        return bool(_BLUETOOTH.search(f"{self.id} {self.name}"))


_TAP = Input("tap", "System audio", is_output=True)


def library() -> Any:
    try:
        import soundcard  # connects to the sound server
    except DEVICE_ERRORS:
        raise BackchatError("no sound server answers: live measuring needs PulseAudio or PipeWire") from None
    return soundcard


def inputs() -> list[Input]:
    devices = library().all_microphones(include_loopback=not _ON_MAC)
    return [Input(str(each.id), each.name, bool(each.isloopback)) for each in devices] + [_TAP] * _ON_MAC


def choose(wanted: str, devices: list[Any], kind: str) -> Any:
    """The device with this id or name, or else the only one whose name contains it."""
    exact = [each for each in devices if wanted in (str(each.id), each.name)]
    exact = exact or [each for each in devices if each.id == f"{wanted}.monitor"]
    found = exact[:1] or [each for each in devices if wanted.casefold() in each.name.casefold()]
    if len(found) == 1:
        return found[0]
    names = ", ".join(repr(each.name) for each in found or devices) or "none"
    raise BackchatError(f"{'several' if found else 'no'} {kind} match {wanted!r}; there are: {names}")


def find_input(wanted: str | None, is_output: bool) -> Input:
    """With no name, the default microphone, or the tap of the default output."""
    try:
        devices = inputs()
        if wanted is None and is_output:
            wanted = _TAP.id if _ON_MAC else str(library().default_speaker().id)
        elif wanted is None:
            wanted = str(library().default_microphone().id)
    except DEVICE_ERRORS:
        raise BackchatError(f"there is no {'output device' if is_output else 'microphone'}") from None
    found: Input = choose(wanted, devices, "inputs")
    return found


def route(device: Input) -> str:
    """Changes when the sound reaches this input by another way. The tap follows the default output."""
    return str(library().default_speaker().id) if device is _TAP else device.id


def describe(device: Input, is_output: bool) -> DeviceInfo:
    if device is _TAP:
        name = library().default_speaker().name
        return DeviceInfo(name, None, bool(_BLUETOOTH.search(name)))
    latency_ms = None
    if sys.platform == "linux":  # only PulseAudio's figures come through SoundCard, and by no public call
        server = sys.modules["soundcard.pulseaudio"]._pulse
        if is_output and device.is_output:
            info = server.sink_info(device.id.removesuffix(".monitor"))
        else:
            info = server.source_info(device.id)
        latency_ms = round(info["latency"] / 1000, 1) or None
    return DeviceInfo(device.name, latency_ms, device.bluetooth)


def listen(device: Input, deliver: Callable[[Audio], None], stop: threading.Event, batch_s: float) -> None:
    """Hand over audio the moment its last sample arrives, untouched but for mixing to mono, until stopped."""
    if device is _TAP:
        return _listen_to_tap(deliver, stop)
    every = library().all_microphones(include_loopback=not _ON_MAC)
    microphone = {str(each.id): each for each in every}[device.id]
    with ExitStack() as stack:
        if sys.platform == "win32" and device.is_output:  # WASAPI's loopback stops while nothing plays
            stack.enter_context(library().get_speaker(device.id).player(RATE)).play(silence(BLOCK_SAMPLES))
        recorder = stack.enter_context(microphone.recorder(RATE, blocksize=BLOCK_SAMPLES))
        mix = np.full(microphone.channels, 1 / microphone.channels, np.float32)
        batches = _batches(recorder, batch_s)
        while not stop.is_set():
            # Only PulseAudio keeps more than a block for a reader that is asleep.
            if len(frames := next(batches) if sys.platform == "linux" else recorder.record()):
                deliver((frames @ mix).astype(np.float32, copy=False))
    return None


def _batches(recorder: Any, batch_s: float) -> Iterator[Audio]:
    """Waking for every block would double the cost, so sleep through a batch and wait only for its end."""
    samples, earliest_s = 0, math.inf
    while True:
        frames = np.concatenate([recorder.record(round(batch_s * RATE)), recorder.flush()])
        yield frames
        samples += len(frames)
        origin_s = time.monotonic() - samples / RATE
        earliest_s = min(earliest_s + _FORGET_S, origin_s)
        time.sleep(max(0, batch_s - BLOCK_SAMPLES / RATE - (origin_s - earliest_s)))


def _listen_to_tap(deliver: Callable[[Audio], None], stop: threading.Event) -> None:
    if not find_spec("catap"):
        raise BackchatError('on macOS, system audio needs the meter\'s extra: pip install -e ".[meter]"')
    import catap

    resamplers: dict[int, Resampler] = {}

    def on_buffer(buffer: Any) -> None:
        audio, rate = np.frombuffer(buffer.data, np.float32), round(buffer.format.sample_rate)
        if rate != RATE and rate not in resamplers:
            resamplers[rate] = Resampler(rate, RATE)
        deliver(audio if rate == RATE else resamplers[rate].process(audio))

    with catap.record_system_audio(mono=True, on_buffer=on_buffer) as session:
        while not stop.wait(0.2) and not session.capture_failed:
            pass
