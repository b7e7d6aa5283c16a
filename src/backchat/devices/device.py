"""The interface between a conversation and its sound. A device moves audio, and has no turn logic."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Protocol

import numpy as np

from backchat.audio.samples import Audio


@dataclass(frozen=True)
class Block:
    """Equally long 16 kHz audio on one clock: the microphone, and what the speaker played meanwhile."""

    mic: Audio
    reference: Audio


@dataclass(frozen=True)
class Stalled:
    """No blocks will come for a while. The device goes on trying; the next block ends the stall."""

    reason: str


@dataclass(frozen=True)
class CancelRequested:
    """The far end asked for the reply to stop."""


@dataclass(frozen=True)
class HoldRequested:
    """The user holds their turn open, as with a push-to-talk key, or has let go of it."""

    held: bool


@dataclass(frozen=True)
class InputEnded:
    """Nobody will speak again. Silent blocks keep coming, so that the last reply can finish."""


@dataclass(frozen=True)
class HungUp:
    """The device is gone for good."""


Input = Block | Stalled | CancelRequested | HoldRequested | InputEnded | HungUp


def joined(inputs: Iterable[Input]) -> Iterator[Input]:
    """The same inputs, with each run of consecutive blocks joined into one."""
    for kind, run in groupby(inputs, type):
        items = list(run)
        if kind is Block and len(items) > 1:
            lanes = zip(*((i.mic, i.reference) for i in items if isinstance(i, Block)), strict=True)
            yield Block(*map(np.concatenate, lanes))
        else:
            yield from items


@dataclass(frozen=True)
class DeviceTraits:
    name: str
    out_rate: int
    realtime: bool = True  # if not, each `read` gives the next block at once
    echo_cancelled: bool = False
    always_awake: bool = False  # the device is opened for one caller, so no wake phrase is needed
    audible: bool = True  # if not, as with a pipe, nobody hears what it plays


class Device(Protocol):
    """Only the conversation's thread calls these, and none but `open` and `close` may block."""

    @property
    def traits(self) -> DeviceTraits: ...

    def open(self, wake: Callable[[], None]) -> None:
        """Start. Call `wake`, from any thread, whenever `read` has something new."""

    def read(self) -> list[Input]:
        """All that has arrived since the last call."""

    def room(self) -> int:
        """How many samples `play` should be given now to stay just far enough ahead of the speaker."""

    def play(self, audio: Audio) -> None:
        """Queue mono audio at `out_rate`. It cannot be taken back. With nothing queued there is silence."""

    def unplayed(self) -> int:
        """How many of the samples given to `play` have not sounded yet."""

    def dropouts(self) -> int:
        """How many times so far sound was lost because this process was late."""

    def close(self) -> None: ...
