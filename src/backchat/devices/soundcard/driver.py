"""The child process that runs miniaudio, and the only code that touches it.

Its callbacks are Python, so in the assistant's process they would wait for the GIL, which a model load
holds for seconds. Here they only copy. A driver that hangs, crashes or writes to stderr also stays here.
`wire.py` has what passes between the two.
"""

import json
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from _miniaudio import ffi, lib  # type: ignore[import-not-found]  # the wrapper hides the buffer settings

from backchat.devices.soundcard.wire import (
    SPEAKER_BUFFER_MS,
    STAMP,
    DriverRequest,
    NoSoundCard,
    Opened,
    Role,
    SoundDevice,
    choose,
)
from backchat.errors import BackchatError
from backchat.wire.frame import Frame

SAMPLE_BYTES = 4
PERIOD_MS = 10
_MICROPHONE_PERIODS = 50  # a deep capture buffer costs no latency
_WARM_UP_S = 0.15  # a stream starts with a burst and a pause, which would mislead the estimate of its clock
_STARTING_S = 5.0  # a Bluetooth device takes seconds to wake
_CHECK_S = 0.2
# Most backends report an unplugged device only by falling silent. Checks are counted, not seconds, because
# a machine that was suspended or stalled has lost no device.
_VANISHED_CHECKS = 5
_LULL_S = 4.0  # longer than any wait for the end of a turn
_LULL_BATCH_S = 0.2  # during a lull, blocks are sent to the parent only this often
_ABOVE_USUAL_PEAK = 2.0  # steady noise stays below this
_PEAK_STRIDE = 5  # enough samples to see a sound; odd, so that they come from both channels
_USUAL_PEAK_SAMPLES = 48000  # the usual peak follows the room over about this much audio
_MAX_BACKLOG_BYTES = 24 << 20  # about a minute in which the parent has read nothing


class _Backend:
    """The first of the system's sound APIs that works."""

    def __init__(self) -> None:
        self._name = ffi.new("char[]", b"Backchat")
        config = lib.ma_context_config_init()
        config.pulse.pApplicationName = config.jack.pClientName = self._name
        self.context = ffi.new("ma_context*")
        failed = lib.ma_context_init(ffi.NULL, 0, ffi.addressof(config), self.context)
        if failed or self.context.backend == lib.ma_backend_null:
            raise NoSoundCard("no sound card was found")
        self.is_pulse = self.context.backend == lib.ma_backend_pulseaudio

    def devices(self) -> dict[SoundDevice, Any]:
        """Each device, with a copy of miniaudio's record of it."""
        speakers, microphones = ffi.new("ma_device_info**"), ffi.new("ma_device_info**")
        counts = ffi.new("ma_uint32[2]")
        lib.ma_context_get_devices(self.context, speakers, counts, microphones, counts + 1)
        found = {}
        lists: dict[Role, Any] = {"microphone": (microphones, counts[1]), "speaker": (speakers, counts[0])}
        for role, (infos, count) in lists.items():
            for info in (ffi.new("ma_device_info*", infos[0][i]) for i in range(count)):
                name = _text(info.name)
                key = _text_id(info) if self.is_pulse else name
                # With no card, ALSA and PulseAudio offer a dummy device, which is left out.
                if key != "auto_null" and not name.startswith("Discard all samples"):
                    found[SoundDevice(role, name, key, bool(info.isDefault))] = info
        # With no card, ALSA still lists its plugins. A real card's id has a colon, as in ":0,0".
        cardless = self.context.backend == lib.ma_backend_alsa and not any(
            info.isDefault or ":" in _text_id(info) for info in found.values()
        )
        return {} if cardless else found


def _text_id(info: Any) -> str:
    return _text(ffi.cast("char*", ffi.addressof(info.id)))


def _text(characters: Any) -> str:
    return " ".join(bytes(ffi.string(characters)).decode(errors="replace").split())


class _Stream:
    """One direction of sound. miniaudio's duplex mode would force one rate, and hide its dropouts."""

    def __init__(
        self, backend: _Backend, role: Role, request: DriverRequest, on_data: Callable[[Any, Any, int], None]
    ) -> None:
        self._backend = backend
        devices = backend.devices()
        wanted, last_key = getattr(request, role), request.last_keys.get(role)
        self.chosen = choose([d for d in devices if last_key in (None, d.key)], role, wanted)
        self.called_at = 0.0
        self.rerouted = False
        self._silent_checks = 0
        info = devices[self.chosen]
        speaker = role == "speaker"
        kind = lib.ma_device_type_playback if speaker else lib.ma_device_type_capture
        config = lib.ma_device_config_init(kind)
        side = config.playback if speaker else config.capture
        self._id = ffi.new("ma_device_id*", info.id)
        if wanted or (last_key and not self.chosen.default):
            side.pDeviceID = self._id  # left unset, the stream follows the system's default as it changes
        side.format, side.channels = lib.ma_format_f32, 1 if speaker else request.channels
        if not side.channels:
            lib.ma_context_get_device_info(backend.context, kind, self._id, info)
            side.channels = info.nativeDataFormats[0].channels or 2
        config.noFixedSizedCallback = True  # or miniaudio adds a buffer of its own
        config.periodSizeInMilliseconds, config.periods = PERIOD_MS, _MICROPHONE_PERIODS
        if speaker:
            config.sampleRate, config.periods = request.out_rate, SPEAKER_BUFFER_MS // PERIOD_MS
            if backend.is_pulse:  # there one period is the whole buffer, refilled a quarter at a time
                config.periodSizeInMilliseconds = SPEAKER_BUFFER_MS

        def data(_device: Any, output: Any, captured: Any, samples: int) -> None:
            self.called_at, self._silent_checks = time.perf_counter(), 0
            on_data(output, captured, samples)

        def notified(notification: Any) -> None:
            self.rerouted |= notification.type == lib.ma_device_notification_type_rerouted

        self._callbacks = (
            ffi.callback("void(ma_device*, void*, void*, ma_uint32)", data),
            ffi.callback("void(ma_device_notification*)", notified),
        )
        config.dataCallback, config.notificationCallback = self._callbacks
        self._device = ffi.new("ma_device*")
        if failed := lib.ma_device_init(backend.context, ffi.addressof(config), self._device):
            error = BackchatError if wanted else NoSoundCard
            raise error(f"{self} cannot be opened; another program may be using it (error {failed})")
        self.opened = Opened(self.chosen.name, self.chosen.key, self._device.sampleRate, side.channels)

    def __str__(self) -> str:
        return f"the {self.chosen.role} {self.chosen.name!r}"

    def start(self) -> None:
        if failed := lib.ma_device_start(self._device):
            raise BackchatError(f"{self} would not start (error {failed})")

    def check(self) -> None:
        """Raise if the device has gone. Moving to a new default is fine, unless the old one was unplugged."""
        gone = self._silent_checks >= _VANISHED_CHECKS
        self._silent_checks += 1
        if self.rerouted:
            devices = [device for device in self._backend.devices() if device.role == self.chosen.role]
            gone |= self.chosen.key not in {device.key for device in devices}
            if not gone:
                self.chosen, self.rerouted = choose(devices, self.chosen.role, None), False
        if gone:
            raise BackchatError(f"{self} has gone")


class _Outbox:
    """Frames for the parent. A thread writes them, so that no callback waits for the pipe."""

    def __init__(self) -> None:
        self._frames = bytearray()
        self._due = threading.Event()
        self._writing = threading.Lock()
        threading.Thread(target=self._write, daemon=True).start()

    def __len__(self) -> int:
        return len(self._frames)

    def post(self, kind: str, taken: int, audio: Any) -> None:
        self._frames.extend(Frame(kind, STAMP.pack(time.perf_counter(), taken) + audio[:]).encode())

    def flush_soon(self) -> None:
        self._due.set()

    def flush(self) -> None:
        with self._writing:
            frames = self._frames[:]
            del self._frames[: len(frames)]
            _send(bytes(frames))

    def _write(self) -> None:
        while self._due.wait():
            self._due.clear()
            self.flush()


class _Lull:
    """Knows when neither side has made a sound for a while, so that blocks can be sent in batches."""

    def __init__(self) -> None:
        self._usual_peak = 0.0
        self._sound_at = time.perf_counter()

    @property
    def has_lasted(self) -> bool:
        return time.perf_counter() - self._sound_at > _LULL_S

    def end(self) -> None:
        self._sound_at = time.perf_counter()

    def hear(self, audio: Any) -> None:
        samples = memoryview(audio).cast("f")[::_PEAK_STRIDE]
        peak = max(samples, default=0.0) - min(samples, default=0.0)  # a microphone may have an offset
        if peak > self._usual_peak * _ABOVE_USUAL_PEAK:
            self.end()
        # A block counts by its length. A sound server also sends blocks of a few samples, which have no peak.
        weight = min(1.0, len(samples) * _PEAK_STRIDE / _USUAL_PEAK_SAMPLES)
        self._usual_peak += (peak - self._usual_peak) * weight


class _Card:
    def __init__(self, request: DriverRequest) -> None:
        self._queued = bytearray()
        self._outbox = _Outbox()
        self._lull = _Lull()
        self._batch_s = request.batch_s
        self._flushed_at = 0.0
        self._warm = False
        backend = _Backend()
        self._streams = [_Stream(backend, "speaker", request, self._on_speaker)]
        if request.job != "play":
            self._streams.append(_Stream(backend, "microphone", request, self._on_microphone))

    def announce(self) -> None:
        _send_json("O", {stream.chosen.role: asdict(stream.opened) for stream in self._streams})

    def run(self) -> None:
        for stream in self._streams:
            stream.start()
        deadline = time.perf_counter() + _STARTING_S
        while waiting := [stream for stream in self._streams if not stream.called_at]:
            if time.perf_counter() > deadline:
                raise BackchatError(f"{waiting[0]} does not respond")
            time.sleep(PERIOD_MS / 1000)
        time.sleep(_WARM_UP_S)
        self.announce()
        threading.Thread(target=self._read_playback, daemon=True).start()
        self._warm = True
        try:
            while len(self._outbox) < _MAX_BACKLOG_BYTES:
                time.sleep(_CHECK_S)
                for stream in self._streams:
                    stream.check()
            raise BackchatError("the microphone was left unread for too long")
        finally:
            self._warm = False
            self._outbox.flush()

    def _read_playback(self) -> None:
        while audio := os.read(0, 1 << 16):
            self._queued += audio
            self._lull.end()
        os._exit(0)  # the parent has gone

    def _on_speaker(self, output: Any, _captured: Any, samples: int) -> None:
        if not self._warm:
            return
        size = min(samples, len(self._queued) // SAMPLE_BYTES) * SAMPLE_BYTES
        ffi.memmove(output, self._queued[:size], size)  # the rest is already silence
        del self._queued[:size]
        self._outbox.post("S", size // SAMPLE_BYTES, ffi.buffer(output, samples * SAMPLE_BYTES))
        if size:
            self._lull.end()
        # Waking the parent is the main cost. If the microphone's next block is due soon, this one is sent
        # with it.
        if len(self._streams) == 1 or time.perf_counter() - self._streams[1].called_at > PERIOD_MS / 1000:
            self._flush()

    def _on_microphone(self, _output: Any, captured: Any, samples: int) -> None:
        if not self._warm:
            return
        microphone = self._streams[1]
        size = samples * SAMPLE_BYTES * microphone.opened.channels
        # When a microphone is unplugged, the system may switch to the speaker's monitor. So silence is sent
        # until `check` has looked at the new device.
        audio = bytes(size) if microphone.rerouted else ffi.buffer(captured, size)
        self._outbox.post("M", 0, audio)
        self._lull.hear(audio)
        self._flush()

    def _flush(self) -> None:
        now = time.perf_counter()
        if now - self._flushed_at >= (_LULL_BATCH_S if self._lull.has_lasted else self._batch_s):
            self._flushed_at = now
            self._outbox.flush_soon()


def _send(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _send_json(kind: str, value: object) -> None:
    _send(Frame(kind, json.dumps(value).encode()).encode())


def raise_priority() -> None:
    """Run ahead of the engines, by as much as PulseAudio does, where the system allows it."""
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.nice(-11)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    raise_priority()
    request = DriverRequest(**json.loads(sys.argv[1]))
    try:
        if request.job == "list":
            _send_json("L", [asdict(device) for device in _Backend().devices()])
        else:
            card = _Card(request)
            card.announce() if request.job == "probe" else card.run()
    except BackchatError as error:
        _send(Frame("E", str(error).encode(), w=isinstance(error, NoSoundCard)).encode())
    finally:
        os._exit(0)  # closing a device that has vanished can hang


if __name__ == "__main__":
    main()
