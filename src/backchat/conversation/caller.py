"""Recordings or lines of text as the caller: each is one turn, given once the reply to the last is over."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from backchat.assistant import Engines
from backchat.audio.files import read_mono
from backchat.audio.samples import HEARING_RATE, Audio, silence
from backchat.audio.tape import Tape
from backchat.conversation.conversation import Conversation
from backchat.devices.device import CancelRequested
from backchat.devices.simulated import BLOCK_S, BLOCK_SAMPLES, Script, SimulatedDevice, in_blocks
from backchat.errors import BackchatError
from backchat.session import events
from backchat.session.events import Event, Observer
from backchat.session.options import ConversationOptions
from backchat.settings import Settings
from backchat.turns.phases import Phase
from backchat.turns.timings import Timings

_BETWEEN_TURNS_S = 0.6
_UNHURRIED_PASS_EVERY_MS = 5000
_LONGEST_WAIT_S = 30  # for a ring that a script expects


class AwaitRing:
    """In place of a turn: wait for a timer to ring."""


ScriptedTurn = Audio | str | AwaitRing


class ScriptedCaller:
    """If `records` is set, `mic` and `speaker` afterwards hold both sides of its calls, on one clock."""

    def __init__(self, cancel_after_ms: int | None = None, *, records: bool = True) -> None:
        self.mic = Tape()
        self.speaker = Tape()
        self.heard_turns = 0  # turns that were answered, or that dismissed something
        self.failed_turns = 0
        self._cancel_after_ms = cancel_after_ms
        self._records = records
        self._samples = 0
        self._phase = Phase.WAITING
        self._announcements = 0
        self._reply_began_at: int | None = None  # in samples
        self._hung_up = False

    def call(
        self,
        engines: Engines,
        turns: Iterable[ScriptedTurn],
        observers: Iterable[Observer],
        *,
        realtime: bool,
    ) -> None:
        """One conversation. `turns` is read on its thread, as each turn is due."""
        device = SimulatedDevice(
            "files", self._script(turns), realtime=realtime, always_awake=True, on_block=self._record
        )
        options = ConversationOptions(
            speculates=realtime
        )  # a guess saves nothing when the clock waits for it
        self._conversation = Conversation(engines, device, observers, options, wire=self._observe)
        self._conversation.run()

    def hang_up(self) -> None:
        """From any thread. No further turn is taken."""
        self._hung_up = True

    def _script(self, turns: Iterable[ScriptedTurn]) -> Script:
        yield from self._until_idle()
        for turn in turns:
            if self._hung_up:
                return
            if isinstance(turn, str):
                report = self._conversation.send_text(turn)
                while not report.done():
                    yield from self._play(silence(BLOCK_SAMPLES))
                continue
            yield from self._until_ring() if isinstance(turn, AwaitRing) else self._play(turn)
            yield from self._until_idle()

    def _play(self, audio: Audio) -> Script:
        for block in in_blocks(audio):
            began_at, after_ms = self._reply_began_at, self._cancel_after_ms
            if (
                began_at is not None
                and after_ms is not None
                and (self._samples - began_at) * 1000 >= after_ms * HEARING_RATE
            ):
                self._reply_began_at = None
                yield CancelRequested()
            yield block

    def _until_idle(self) -> Script:
        idle_s = 0.0
        while idle_s < _BETWEEN_TURNS_S:
            yield from self._play(silence(BLOCK_SAMPLES))
            idle_s = idle_s + BLOCK_S if self._phase in (Phase.WAITING, Phase.ASLEEP) else 0

    def _until_ring(self) -> Script:
        deadline = self._samples + _LONGEST_WAIT_S * HEARING_RATE
        while not self._announcements and self._samples < deadline:
            yield from self._play(silence(BLOCK_SAMPLES))

    def _observe(self, event: Event) -> None:
        match event:
            case events.PhaseChanged(phase):
                self._phase = phase
            case events.Start():
                self._reply_began_at = self._samples
            case events.End():
                self._reply_began_at = None
            case events.Dismissed():
                self.heard_turns += 1
            case events.TurnReport() if event.origin is events.Origin.ANNOUNCED:
                self._announcements += 1
            case events.TurnReport():
                self.heard_turns += 1
                self.failed_turns += int(event.failed)

    def _record(self, mic: Audio, speaker: Audio) -> None:
        self._samples += len(mic)
        if self._records:
            self.mic.append(mic)
            self.speaker.append(speaker)


def for_recordings(settings: Settings) -> Settings:
    """Settings for input that is faster than real time, where transcribing during speech saves no time."""
    if settings.asr.commit_ms != Settings().asr.commit_ms:
        return settings
    return replace(settings, asr=replace(settings.asr, commit_ms=_UNHURRIED_PASS_EVERY_MS))


def read_turn(path: Path) -> Audio:
    tape = Tape()
    for block in read_mono(path, HEARING_RATE):
        tape.append(block)
        if len(tape) * 1000 > Timings.longest_turn_ms * HEARING_RATE:
            limit = f"{Timings.longest_turn_ms // 60_000} minutes"
            raise BackchatError(f"{path} is longer than a turn may be ({limit}); try `backchat ask`")
    return tape.audio


def file_device(path: str | Path) -> SimulatedDevice:
    """One recording as the microphone, as fast as the engines allow."""
    path = Path(path)
    return SimulatedDevice(path.name, in_blocks(read_turn(path)), realtime=False, always_awake=True)
