"""The machine's own microphone and speaker. miniaudio runs in a child process: see `driver.py`."""

import json
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import asdict, replace
from io import BufferedReader
from typing import Any, cast

import numpy as np

from backchat.audio.resample import resample
from backchat.audio.samples import HEARING_RATE, Audio
from backchat.devices.device import Block, DeviceTraits
from backchat.devices.linked import LinkedDevice
from backchat.devices.playout import Playout
from backchat.devices.soundcard.clock import DuplexAligner
from backchat.devices.soundcard.wire import (
    SPEAKER_BUFFER_MS,
    STAMP,
    DriverRequest,
    NoSoundCard,
    Opened,
    SoundDevice,
)
from backchat.errors import BackchatError
from backchat.wire.frame import Frame, FrameDecoder

__all__ = ["NoSoundCard", "SoundCard", "SoundDevice", "list_devices", "play_through"]

_DRIVER = "backchat.devices.soundcard.driver"
LEAD_S = 0.05  # queued ahead of the speaker's buffer, to cover the caller being late, plus one period
_ANSWER_S = 15.0  # gives up on a sound server that accepts the connection and then says nothing
# How long to wait for an unplugged device, before taking the new default or another of the same name.
_SAME_DEVICE_S = 8.0


class _Driver:
    """One run of the child process. Making it waits for the child's first answer."""

    def __init__(self, request: DriverRequest) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", _DRIVER, json.dumps(asdict(request))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # ALSA and JACK write there about every device they lack
        )
        self._frames = self._read()
        patience = threading.Timer(_ANSWER_S, self.interrupt)
        patience.start()
        try:
            first, *self._early = next(self._frames)
        except BaseException:
            self.close()
            raise
        finally:
            patience.cancel()
        self.answer: Any = json.loads(first.payload)

    def receive(self) -> Iterator[list[Frame]]:
        yield self._early
        yield from self._frames

    def send(self, audio: Audio) -> None:
        assert self._process.stdin
        self._process.stdin.write(audio.astype(np.float32, copy=False).tobytes())
        self._process.stdin.flush()

    def interrupt(self) -> None:
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # closes its pipes and waits
            self._process.kill()
        self._process.wait()

    def _read(self) -> Iterator[list[Frame]]:
        decoder = FrameDecoder()
        while data := cast(BufferedReader, self._process.stdout).read1(1 << 16):
            frames = decoder.feed(data)
            failure = frames.pop() if frames and frames[-1].kind == "E" else None
            if frames:
                yield frames
            if failure:
                raise (NoSoundCard if failure.w else BackchatError)(failure.payload.decode())
        raise BackchatError("the sound driver stopped responding")


class _CardLink(_Driver):
    def __init__(self, request: DriverRequest, use_channel: int, block_rate: int) -> None:
        super().__init__(request)
        microphone = Opened(**self.answer["microphone"])
        self._channel = slice(use_channel, None, microphone.channels)
        self._aligner = DuplexAligner(microphone.rate, request.out_rate, block_rate)
        self._buffer_samples = request.out_rate * SPEAKER_BUFFER_MS // 1000
        self._buffered: deque[tuple[int, int]] = deque()  # (when it will have sounded, `_taken` by then)
        self._handed = self._taken = self._sounded = 0
        self.playout = Playout(request.out_rate, LEAD_S)

    def digest(self, frames: list[Frame]) -> Block | None:
        for frame in frames:
            now_s, taken = STAMP.unpack_from(frame.payload)
            audio = np.frombuffer(frame.payload, np.float32, offset=STAMP.size)
            if frame.kind == "M":
                self._aligner.captured(now_s, audio[self._channel])
                continue
            self._aligner.handed(now_s, audio)
            self._taken += taken
            self._buffered.append((self._handed + taken + self._buffer_samples, self._taken))
            self._handed += len(audio)
            while self._buffered and self._buffered[0][0] <= self._handed:
                self._sounded = self._buffered.popleft()[1]
            self.playout.report(self._taken, self._sounded, dry=taken < len(audio))
        return self._aligner.block()

    def dropouts(self) -> int:
        return self._aligner.dropouts


class SoundCard(LinkedDevice[_CardLink]):
    """A `Device`. Names are any part of a device's name; None is the system's default.

    The microphone's channels are mixed, unless `use_channel` picks one (from 0) of `channels`, which
    defaults to as many as it has. Nothing stays open until `open`.
    A conversation needs the default `block_rate`. `batch_s` trades delay for less work.
    """

    def __init__(
        self,
        input_name: str | None = None,
        output_name: str | None = None,
        *,
        channels: int | None = None,
        use_channel: int | None = None,
        block_rate: int = HEARING_RATE,
        batch_s: float = 0.0,
    ) -> None:
        super().__init__()
        mixed = channels is None and use_channel is None
        request = DriverRequest("probe", input_name, output_name, channels=1 if mixed else channels or 0)
        with closing(_Driver(request)) as driver:
            self.microphone = Opened(**driver.answer["microphone"])
            self.speaker = Opened(**driver.answer["speaker"])
        self._block_rate = block_rate
        self._use_channel = use_channel or 0
        if not 0 <= self._use_channel < self.microphone.channels:
            last = self.microphone.channels - 1
            raise BackchatError(f"{self.microphone.name!r} has channels 0 to {last}, not {use_channel}")
        self._request = replace(
            request,
            job="duplex",
            out_rate=self.speaker.rate,
            channels=self.microphone.channels,
            batch_s=batch_s,
        )
        names = dict.fromkeys([self.microphone.name, self.speaker.name])
        self.traits = DeviceTraits(" and ".join(names), self.speaker.rate)

    def _connect(self, away_s: float | None) -> _CardLink:
        last_keys = {"microphone": self.microphone.key, "speaker": self.speaker.key}
        wants_same = away_s is not None and away_s < _SAME_DEVICE_S
        request = replace(self._request, last_keys=last_keys if wants_same else {})
        link = _CardLink(request, self._use_channel, self._block_rate)
        self.microphone, self.speaker = Opened(**link.answer["microphone"]), Opened(**link.answer["speaker"])
        return link


def list_devices() -> list[SoundDevice]:
    """Microphones, then speakers; empty if there is no sound card."""
    try:
        with closing(_Driver(DriverRequest("list"))) as driver:
            return [SoundDevice(**fields) for fields in driver.answer]
    except NoSoundCard:
        return []


def play_through(audio: Audio, rate: int) -> bool:
    """Play a clip on the default speaker and wait for its end. False if there is none, or it failed."""
    with suppress(BackchatError, OSError), closing(_Driver(DriverRequest("play"))) as driver:
        out_rate = Opened(**driver.answer["speaker"]).rate
        clip = resample(audio, rate, out_rate)
        for start in range(0, len(clip), out_rate):
            driver.send(clip[start : start + out_rate])
        unsent = len(clip)
        tail = out_rate // 4  # closing discards what the device still holds, and Bluetooth holds 200 ms
        for frames in driver.receive():
            for frame in frames:
                tail -= 0 if unsent else (len(frame.payload) - STAMP.size) // clip.itemsize
                unsent -= STAMP.unpack_from(frame.payload)[1]
            if tail <= 0:
                return True
    return False
