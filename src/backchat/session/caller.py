"""Recordings as the caller: each is one turn, said once the reply to the last is over."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from backchat.assistant import Engines
from backchat.audio.files import read_blocks
from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.audio.tape import Tape
from backchat.devices.device import CancelRequested
from backchat.devices.simulated import BLOCK_S, BLOCK_SAMPLES, Script, SimulatedDevice, in_blocks
from backchat.errors import BackchatError
from backchat.session.events import Event, Observer, PhaseChanged
from backchat.session.runtime import Conversation
from backchat.turns.events import Phase
from backchat.turns.machine import LONGEST_TURN_MS
from backchat.wire import live

_BETWEEN_TURNS_S = 0.6


class Caller:
    """Afterwards `mic` and `speaker` hold both sides of the call, on one clock."""

    def __init__(self, turns: Sequence[Audio], cancel_after_ms: int | None = None) -> None:
        self.mic, self.speaker = Tape(), Tape()
        self._turns, self._cancel_after_ms = turns, cancel_after_ms
        self._phase = Phase.WAITING
        self._reply_samples: int | None = None  # where the reply that is to be cancelled began

    def call(self, engines: Engines, observers: Iterable[Observer], *, realtime: bool) -> None:
        device = SimulatedDevice(
            "files", self._script(), realtime=realtime, always_awake=True, on_block=self._record
        )
        Conversation(engines, device, [self._observe, *observers]).run()

    def _script(self) -> Script:
        for turn in (silence(0), *self._turns):
            for block in in_blocks(turn):
                yield from self._cancel_if_due()
                yield block
            idle_s = 0.0
            while idle_s < _BETWEEN_TURNS_S:
                yield from self._cancel_if_due()
                yield silence(BLOCK_SAMPLES)
                idle_s = idle_s + BLOCK_S if self._phase in (Phase.WAITING, Phase.ASLEEP) else 0

    def _cancel_if_due(self) -> Script:
        began, after_ms = self._reply_samples, self._cancel_after_ms
        if began is None or after_ms is None:
            return
        if (len(self.mic) - began) * 1000 >= after_ms * HEARING_RATE:
            self._reply_samples = None
            yield CancelRequested()

    def _observe(self, event: Event) -> None:
        if isinstance(event, PhaseChanged):
            self._phase = event.phase
        elif isinstance(event, live.Start | live.End):
            self._reply_samples = len(self.mic) if isinstance(event, live.Start) else None

    def _record(self, mic: Audio, speaker: Audio) -> None:
        self.mic.append(mic)
        self.speaker.append(speaker)


def read_turn(path: Path) -> Audio:
    tape = Tape()
    for block in read_blocks(path, HEARING_RATE):
        tape.append(np.nan_to_num(block.mean(axis=0)))
        if len(tape) * 1000 > LONGEST_TURN_MS * HEARING_RATE:
            limit = f"{LONGEST_TURN_MS // 60_000} minutes"
            raise BackchatError(f"{path} is longer than a turn may be ({limit}); try `backchat ask`")
    return tape.audio


def file_device(path: Path) -> SimulatedDevice:
    """One recording as the microphone, as fast as the engines allow."""
    return SimulatedDevice(path.name, in_blocks(read_turn(path)), realtime=False, always_awake=True)
