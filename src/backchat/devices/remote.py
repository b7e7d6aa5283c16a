"""A client at the far end of a socket.

The server passes its frames in, and sends the audio that comes out.
"""

import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from backchat.audio.echo_measure import MAX_DELAY_SAMPLES
from backchat.audio.resample import Resampler
from backchat.audio.samples import HEARING_RATE, Audio, SampleQueue, from_pcm16, silence, to_pcm16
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

_MOST_LEAD_S = 0.5
_JITTER_WINDOW_S = 8
_RECENT_FRAMES = 10
_TOLERATED_JITTER_S = 0.02
_SMALLEST_FRAME_S = 0.01
_STALL_S = 1.0
_LATEST_ECHO_S = MAX_DELAY_SAMPLES / HEARING_RATE
# If the microphone is further behind the speaker than this, it was switched off and is not just late.
_MOST_UNHEARD_S = 0.5

Received = bytes | CancelRequested | HoldRequested | HungUp


@dataclass(frozen=True)
class RemoteLine:
    """How a client's audio travels. It is s16 at 24 kHz both ways."""

    has_reference: bool = True  # as a second channel; without one, the client must cancel its own echo
    streams_always: bool = True  # if not, it may send no audio at all
    # One 20 ms block playing at the client, one in flight, and one in case this process is late.
    lead_s: float = 0.06


class RemoteDevice:
    """Sends audio in real time, running further ahead the more unevenly the client's own frames arrive."""

    def __init__(self, send: Callable[[bytes], None], line: RemoteLine | None = None) -> None:
        line = line or RemoteLine()
        self.traits = DeviceTraits(
            "the client", RATE, echo_cancelled=not line.has_reference, always_awake=True
        )
        self._send = send
        self._line = line
        self._wake: Callable[[], None] = lambda: None
        self._inbox: deque[Received | Future[None]] = deque()
        self._being_heard: list[Future[None]] = []
        self._resamplers = [Resampler(RATE, HEARING_RATE) for _ in range(2 if line.has_reference else 1)]
        self._sample_bytes = 2 * len(self._resamplers)  # of all the channels
        # A millisecond of silence makes up for what the resamplers hold back. Otherwise each frame's last hop
        # would wait for the next frame.
        self._remainder = bytes(self._sample_bytes * RATE // 1000)
        self._received_s = 0.0
        self._lateness: deque[tuple[int, float, float]] = deque()  # each second's least and most
        self._frame_lengths_s: deque[float] = deque(maxlen=_RECENT_FRAMES)
        self._jitter_s = 0.0
        self._last_frame_at = time.monotonic()
        self._expects_audio = line.streams_always
        self._playing_until = 0.0
        # If the client sends no reference, the audio that was sent to it is used instead, so that an echo can
        # still be recognised.
        self._sent = SampleQueue()
        self._sent_resampler = Resampler(RATE, HEARING_RATE)
        self._has_streamed = False

    def receive(self, item: Received) -> None:
        """From the server's thread."""
        if item == b"":  # an empty frame must not count as audio, or it could hold a turn open
            return
        if isinstance(item, bytes):
            self._note_arrival(len(item) / self._sample_bytes / RATE)
        self._inbox.append(item)
        self._wake()

    def all_heard(self) -> Future[None]:
        """Done once the conversation has dealt with all that was received before this call."""
        heard: Future[None] = Future()
        heard.set_running_or_notify_cancel()
        self._inbox.append(heard)
        self._wake()
        return heard

    def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake

    def read(self) -> list[Input]:
        for heard in self._being_heard:  # reading again means that the last batch has been dealt with
            heard.set_result(None)
        inputs: list[Input] = []
        arrived = [self._inbox.popleft() for _ in range(len(self._inbox))]
        self._being_heard = [item for item in arrived if isinstance(item, Future)]
        if self._being_heard:
            self._wake()
        for _, alike in groupby(arrived, type):  # many frames are resampled for the cost of one
            items = list(alike)
            if frames := [item for item in items if isinstance(item, bytes)]:
                inputs.append(self._block(b"".join(frames)))
            inputs += [item for item in items if not isinstance(item, bytes | Future)]
        if self._expects_audio and time.monotonic() - self._last_frame_at > _STALL_S + self._jitter_s:
            self._expects_audio = False
            inputs.append(Stalled("the client has stopped sending audio"))
        return inputs

    def room(self) -> int:
        lead_s = min(_MOST_LEAD_S, self._line.lead_s + max(0, self._jitter_s - _TOLERATED_JITTER_S))
        room = round(lead_s * RATE) - self.unplayed()
        return room if room >= _SMALLEST_FRAME_S * RATE else 0

    def play(self, audio: Audio) -> None:
        self._playing_until = max(self._playing_until, time.monotonic()) + len(audio) / RATE
        self._send(to_pcm16(audio))
        if not self._line.has_reference:
            self._sent.push(self._sent_resampler.process(audio))
            self._sent.pop(max(0, len(self._sent) - MAX_DELAY_SAMPLES))

    def unplayed(self) -> int:
        return max(0, round((self._playing_until - time.monotonic()) * RATE))

    def dropouts(self) -> int:
        return 0

    def close(self) -> None:
        pass

    def _block(self, data: bytes) -> Block:
        self._expects_audio = True
        data = self._remainder + data  # a frame may end anywhere, even inside a sample
        whole = len(data) - len(data) % self._sample_bytes
        self._remainder = data[whole:]
        channels = np.reshape(from_pcm16(data[:whole]), (-1, len(self._resamplers))).T
        mic, *reference = map(Resampler.process, self._resamplers, channels)
        return Block(mic, reference[0]) if reference else self._with_sent(mic)

    def _with_sent(self, mic: Audio) -> Block:
        """Pair the microphone with the audio that was sent to the client.

        A client may send nothing while a reply plays. That time is filled with silence, since an echo may
        follow it.
        """
        unheard_samples = len(self._sent) - len(mic) - self.unplayed() * HEARING_RATE // RATE
        may_echo = self._has_streamed and time.monotonic() - self._playing_until < _LATEST_ECHO_S
        self._has_streamed = True
        if unheard_samples > _MOST_UNHEARD_S * HEARING_RATE:
            if may_echo:
                mic = np.concatenate([silence(unheard_samples), mic])
            else:
                self._sent.pop(unheard_samples)
        return Block(mic, self._sent.pop_padded(len(mic)))

    def _note_arrival(self, duration_s: float) -> None:
        now = time.monotonic()
        if now - self._last_frame_at > _STALL_S:  # it stopped and started again, which is not jitter
            self._lateness.clear()
        self._last_frame_at = now
        self._received_s += duration_s
        self._frame_lengths_s.append(duration_s)
        least = most = now - self._received_s  # of the frame's last sample
        second = int(now)
        if self._lateness and self._lateness[-1][0] == second:
            _, earlier_least, earlier_most = self._lateness.pop()
            least, most = min(least, earlier_least), max(most, earlier_most)
        self._lateness.append((second, least, most))
        while self._lateness[0][0] < second - _JITTER_WINDOW_S:
            self._lateness.popleft()
        # A jittery network shows in every second. A single bad second is this machine stalling, so it is
        # ignored: a longer lead would slow every interruption.
        spreads = sorted(most - least for _, least, most in self._lateness)
        # Large frames need a long lead too, but only while they come: a client may batch its silences.
        self._jitter_s = spreads[max(0, len(spreads) - 2)] + max(self._frame_lengths_s) - _TOLERATED_JITTER_S
