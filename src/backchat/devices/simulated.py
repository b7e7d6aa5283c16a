"""A device with no hardware behind it: a script supplies the microphone, and the speaker only keeps time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator

from backchat.audio.resample import Resampler
from backchat.audio.room import Room
from backchat.audio.samples import HEARING_RATE, Audio, SampleQueue, silence
from backchat.devices.device import Block, CancelRequested, DeviceTraits, HoldRequested, Input, InputEnded

BLOCK_S = 0.02
BLOCK_SAMPLES = round(BLOCK_S * HEARING_RATE)
OUT_RATE = 24_000
_LEAD_SAMPLES = round(0.06 * OUT_RATE)
# While nobody talks, a conversation reads in batches. The clock thread then sleeps longer too, since waking
# up is most of its cost.
_UNREAD_WHILE_IDLE, _IDLE_REST_S = 4, 0.08

Script = Iterator[Audio | CancelRequested | HoldRequested]


class SimulatedDevice:
    """`script` yields one block of the microphone at a time. When it ends, so does the input.

    `room` feeds what is played back into the microphone. `on_block` sees both, on one clock.
    """

    def __init__(
        self,
        name: str,
        script: Script,
        *,
        realtime: bool,
        always_awake: bool,
        room: Room | None = None,
        on_block: Callable[[Audio, Audio], None] = lambda _mic, _speaker: None,
    ) -> None:
        # With no room there is no echo. The canceller still runs, because it also suppresses the microphone's
        # noise.
        self.traits = DeviceTraits(name, OUT_RATE, realtime, always_awake=always_awake, audible=False)
        self._script: Script | None = script
        self._room, self._on_block = room, on_block
        self._queue, self._heard = SampleQueue(), SampleQueue()
        self._heard.push(silence(BLOCK_SAMPLES // 10))  # what the resampler holds back
        self._resampler = Resampler(OUT_RATE, HEARING_RATE)
        self._sounding = False
        self._ready: deque[Audio | CancelRequested | HoldRequested | InputEnded | Exception] = deque()
        self._closed, self._was_read = threading.Event(), threading.Event()

    def open(self, wake: Callable[[], None]) -> None:
        if self.traits.realtime:
            threading.Thread(target=self._keep_time, args=(wake,), name="clock", daemon=True).start()

    def read(self) -> list[Input]:
        if not self.traits.realtime:
            self._pull()
        inputs: list[Input] = []
        while self._ready:
            item = self._ready.popleft()
            if isinstance(item, Exception):
                raise item
            inputs.append(
                item if isinstance(item, CancelRequested | HoldRequested | InputEnded) else self._block(item)
            )
        self._was_read.set()
        return inputs

    def room(self) -> int:
        return max(0, _LEAD_SAMPLES - len(self._queue))

    def play(self, audio: Audio) -> None:
        self._queue.push(audio)

    def unplayed(self) -> int:
        return len(self._queue)

    def dropouts(self) -> int:
        return 0

    def close(self) -> None:
        self._closed.set()

    def _keep_time(self, wake: Callable[[], None]) -> None:
        due = time.monotonic()
        while not self._closed.wait(max(0, (due := due + BLOCK_S) - time.monotonic())):
            self._pull()
            # After the source pauses, do not race to catch up.
            due = max(due, time.monotonic() - 10 * BLOCK_S)
            wake()
            self._was_read.clear()
            if len(self._ready) >= _UNREAD_WHILE_IDLE and due + BLOCK_S > time.monotonic():
                self._was_read.wait(_IDLE_REST_S)

    def _pull(self) -> None:
        try:
            while self._script and isinstance(item := next(self._script), CancelRequested | HoldRequested):
                self._ready.append(item)
        except StopIteration:
            self._script = None
            self._ready.append(InputEnded())
        except Exception as error:
            self._script = None
            self._ready.append(error)
        self._ready.append(item if self._script else silence(BLOCK_SAMPLES))

    def _block(self, voice: Audio) -> Block:
        played = silence(BLOCK_SAMPLES)
        if len(self._queue) or self._sounding:
            self._sounding = len(self._queue) > 0
            self._heard.push(self._resampler.process(self._queue.pop_padded(round(BLOCK_S * OUT_RATE))))
            played = self._heard.pop_padded(BLOCK_SAMPLES)
        mic = voice + self._room.process(played) if self._room else voice
        self._on_block(mic, played)
        return Block(mic, played if self._room else silence(BLOCK_SAMPLES))


def in_blocks(audio: Audio) -> Iterator[Audio]:
    queue = SampleQueue()
    queue.push(audio)
    while len(queue):
        yield queue.pop_padded(BLOCK_SAMPLES)
