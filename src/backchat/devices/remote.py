"""A client at the far end of `/api/live`. The server hands in its frames and sends what this gives it."""

import time
from collections import deque
from collections.abc import Callable
from itertools import groupby

import numpy as np

from backchat.audio.resample import Resampler
from backchat.audio.samples import HEARING_RATE, Audio, from_pcm16, to_pcm16
from backchat.devices.device import (
    Block,
    CancelRequested,
    DeviceTraits,
    HoldRequested,
    HungUp,
    Input,
    Stalled,
)
from backchat.wire.live import RATE

_SAMPLE_BYTES = 4  # both channels
_LEAD_S = 0.06  # a client's 20 ms block, one in flight, and one for this process being late
_MOST_LEAD_S = 0.5
_JITTER_WINDOW_S = 8
_TOLERATED_JITTER_S = 0.02
_SMALLEST_FRAME_S = 0.01
_STALL_S = 1.0


class RemoteDevice:
    """Paces playback by the wall clock, as far ahead as the jitter of the client's own frames asks for."""

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self.traits = DeviceTraits("the client", RATE, always_awake=True)
        self._send = send
        self._wake: Callable[[], None] = lambda: None
        self._inbox: deque[bytes | CancelRequested | HoldRequested | HungUp] = deque()
        # Makes up for what the resamplers hold back, or each frame's last hop would wait for the next frame.
        self._remainder = bytes(_SAMPLE_BYTES * RATE // 1000)
        self._resamplers = Resampler(RATE, HEARING_RATE), Resampler(RATE, HEARING_RATE)
        self._received_s = 0.0
        self._lateness: deque[tuple[int, float, float]] = deque()  # each second's least and most
        self._jitter_s = 0.0
        self._last_frame_at = time.monotonic()
        self._stalled = False
        self._playing_until = 0.0

    def receive(self, item: bytes | CancelRequested | HoldRequested | HungUp) -> None:
        """From the server's thread."""
        if item == b"":  # it must not pass for a sign of life, and hold a turn open
            return
        if isinstance(item, bytes):
            self._note_arrival(len(item) / _SAMPLE_BYTES / RATE)
        self._inbox.append(item)
        self._wake()

    def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake

    def read(self) -> list[Input]:
        inputs: list[Input] = []
        arrived = [self._inbox.popleft() for _ in range(len(self._inbox))]
        for _, alike in groupby(arrived, type):  # many frames are resampled for the cost of one
            items = list(alike)
            if frames := [item for item in items if isinstance(item, bytes)]:
                inputs.append(self._block(b"".join(frames)))
            inputs += [item for item in items if not isinstance(item, bytes)]
        if not self._stalled and time.monotonic() - self._last_frame_at > _STALL_S + self._jitter_s:
            self._stalled = True
            inputs.append(Stalled("the client has stopped sending audio"))
        return inputs

    def room(self) -> int:
        lead_s = min(_MOST_LEAD_S, _LEAD_S + max(0, self._jitter_s - _TOLERATED_JITTER_S))
        room = round(lead_s * RATE) - self.unplayed()
        return room if room >= _SMALLEST_FRAME_S * RATE else 0

    def play(self, audio: Audio) -> None:
        self._playing_until = max(self._playing_until, time.monotonic()) + len(audio) / RATE
        self._send(to_pcm16(audio))

    def unplayed(self) -> int:
        return max(0, round((self._playing_until - time.monotonic()) * RATE))

    def dropouts(self) -> int:
        return 0

    def close(self) -> None:
        pass

    def _block(self, data: bytes) -> Block:
        self._stalled = False
        data = self._remainder + data  # a frame may end anywhere, even inside a sample
        whole = len(data) - len(data) % _SAMPLE_BYTES
        self._remainder = data[whole:]
        channels = np.reshape(from_pcm16(data[:whole]), (-1, 2)).T
        return Block(*(r.process(channel) for r, channel in zip(self._resamplers, channels, strict=True)))

    def _note_arrival(self, duration_s: float) -> None:
        now = time.monotonic()
        if now - self._last_frame_at > _STALL_S:  # it stopped and started again, which is not jitter
            self._lateness.clear()
        self._last_frame_at = now
        # A frame's first sample is as late as its last, and then some: large frames need a long lead too.
        most, self._received_s = now - self._received_s, self._received_s + duration_s
        least, second = most - duration_s, int(now)
        if self._lateness and self._lateness[-1][0] == second:
            _, earlier_least, earlier_most = self._lateness.pop()
            least, most = min(least, earlier_least), max(most, earlier_most)
        self._lateness.append((second, least, most))
        while self._lateness[0][0] < second - _JITTER_WINDOW_S:
            self._lateness.popleft()
        # A network is late every second; one late second is this machine, and must not slow every cut.
        spreads = sorted(most - least for _, least, most in self._lateness)
        self._jitter_s = spreads[max(0, len(spreads) - 2)] - _TOLERATED_JITTER_S
