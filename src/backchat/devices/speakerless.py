"""A device for a conversation whose replies are text: typed turns, or speech that is played elsewhere."""

from collections import deque
from collections.abc import Callable

from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.devices.device import Block, DeviceTraits, Input, InputEnded


class SpeakerlessDevice:
    """It hears only what `hear` is given, if anything. Use it with the option `speaks=False`."""

    def __init__(self, name: str = "text", needs_wake_phrase: bool = False) -> None:
        self.traits = DeviceTraits(name, HEARING_RATE, always_awake=not needs_wake_phrase)
        self._inbox: deque[Input] = deque()
        self._wake: Callable[[], None] = lambda: None
        self._given_samples = self._read_samples = 0

    @property
    def unread_s(self) -> float:
        return (self._given_samples - self._read_samples) / HEARING_RATE

    @property
    def read_s(self) -> float:
        return self._read_samples / HEARING_RATE

    def hear(self, audio: Audio) -> None:
        self._given_samples += len(audio)
        self._inbox.append(Block(audio, silence(len(audio))))
        self._wake()

    def end_input(self) -> None:
        self._inbox.append(InputEnded())
        self._wake()

    def open(self, wake: Callable[[], None]) -> None:
        self._wake = wake

    def read(self) -> list[Input]:
        inputs = [self._inbox.popleft() for _ in range(len(self._inbox))]
        self._read_samples += sum(len(item.mic) for item in inputs if isinstance(item, Block))
        return inputs

    def room(self) -> int:
        return HEARING_RATE

    def play(self, audio: Audio) -> None:
        pass

    def unplayed(self) -> int:
        return 0

    def dropouts(self) -> int:
        return 0

    def close(self) -> None:
        pass
