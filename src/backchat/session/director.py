"""Feeds the turn machine and carries out its commands. It runs on the conversation's thread alone."""

import time
from collections import deque
from collections.abc import Sequence
from typing import assert_never

from backchat.brain.brain import Part
from backchat.devices.device import Block
from backchat.dialogue.decision import Decision, Move
from backchat.dialogue.dialogue import Dialogue
from backchat.session import inputs
from backchat.session.brain_link import BrainLink
from backchat.session.ears import SAMPLES_PER_MS, Ears
from backchat.session.events import (
    Debug,
    Dismissed,
    EndOfUtterance,
    Heard,
    Observer,
    Origin,
    PartialTranscript,
    PhaseChanged,
    Sleep,
    Wake,
)
from backchat.session.exchanges import Exchanges
from backchat.session.interpreter import Interpreter
from backchat.session.passes import Passes
from backchat.session.report import ClosedTurn, WallTimes
from backchat.session.speech_output import SpeechOutput
from backchat.session.stage import Stage
from backchat.session.utterance import Utterance
from backchat.skills.schedule import Schedule
from backchat.turns import commands, events
from backchat.turns.commands import Cue, Keep
from backchat.turns.machine import TurnMachine
from backchat.turns.phases import Phase


class Director:
    def __init__(
        self,
        machine: TurnMachine,
        ears: Ears,
        passes: Passes,
        interpreter: Interpreter,
        brain: BrainLink,
        dialogue: Dialogue,
        exchanges: Exchanges,
        speech_output: SpeechOutput,
        schedule: Schedule,
        emit: Observer,
        *,
        realtime: bool,
    ) -> None:
        self.may_prefill = True  # false while prefilling would slow another conversation's reply
        self.last_sound_at = time.monotonic()  # by the user or the assistant
        self._machine = machine
        self._ears = ears
        self._passes = passes
        self._interpreter = interpreter
        self._brain = brain
        self._dialogue = dialogue
        self._exchanges = exchanges
        self._speech_output = speech_output
        self._schedule = schedule
        self._emit = emit
        self._realtime = realtime
        self._untold: deque[events.MachineEvent] = deque()
        self._phase: Phase | None = None
        self._last_speech_at = time.monotonic()
        self._partial_words = ""
        self._uncommitted: Utterance | None = None  # kept in case the user carries on

    def hear(self, block: Block) -> None:
        for hop in self._ears.hops(block, self._is_deaf):
            if hop.sound or self._exchanges.current:
                self.last_sound_at = time.monotonic()
            self.tell(hop)
            if self._machine.hears_speech:
                self._last_speech_at = time.monotonic()

    def tell(self, event: events.MachineEvent) -> None:
        """Give the machine an event, and carry out its commands.

        Events that they cause are queued until then.
        """
        self._untold.append(event)
        while self._untold:
            for command in self._machine.step(self._untold.popleft()):
                self._carry_out(command)
            if self._phase is not self._machine.phase:
                self._phase = self._machine.phase
                self._emit(PhaseChanged(self._phase, self._machine.turn_start_ms))
            resting = Phase.ASLEEP if self._machine.wakeable else Phase.WAITING
            self._dialogue.set_talking(self._phase is not resting)

    def begin(self, request: inputs.FloorRequest) -> None:
        """Start a typed turn or an announcement. It has no pause to misjudge, so it is committed at once."""
        self.tell(events.FloorTaken(request.listen_ms if isinstance(request, inputs.Say) else 0))
        heard = None
        match request:
            case inputs.Say(text, by):
                self._exchanges.draft(Origin.ANNOUNCED, [], Decision(Move.ANSWER, by, text))
            case inputs.SendText(text):
                heard = text
                self._exchanges.draft(Origin.TYPED, [text], self._decide_typed(text))
            case _:
                parts, steps = self._brain.history.take_unanswered()
                self._exchanges.draft(Origin.TYPED, parts, self._decide_unanswered(parts, bool(steps)), steps)
        self._exchanges.release(ClosedTurn.unspoken(heard, self._machine.now_ms), request.report)
        self._exchanges.commit()

    def advance(self) -> None:
        """Keep the reply and the speaker fed, and tell the machine how far they are."""
        self._passes.advance()
        exchange = self._exchanges.current
        if not exchange or exchange.stage is Stage.DRAFTED:
            # Render a draft only in a pause; during speech the transcriber needs the cores.
            if exchange and self._machine.pause_is_transcribed:
                exchange.synthesiser.advance(None)
            self._speech_output.playback.feed(more_coming=False)
            return
        had_sounded = exchange.sounded_ms is not None
        exchange.advance(self._machine.now_ms)
        if exchange.sounded_ms is not None and not had_sounded:
            self.tell(events.ReplySounded())
        if exchange.stage is Stage.RELEASED:
            self.tell(events.ReplyProgressed(exchange.writer.stakes, exchange.is_played))
        if exchange.is_finished:
            self._exchanges.finish(self._machine.now_ms)
            self.tell(events.ReplyFinished())

    def _carry_out(self, command: commands.Command) -> None:
        settings = self._exchanges.setup.settings
        match command:
            case commands.Listen():
                self._partial_words = ""
                self._ears.listen(command)
                self._passes.begin_turn()
            case commands.Transcribe():
                self._passes.transcribe(command, self._transcribed)
            case commands.Discard():
                self._ears.discard()
            case commands.Prefill():
                self._prefill()
            case commands.Draft():
                self._draft(command)
            case commands.DropDraft():
                self._exchanges.drop_draft()
            case commands.Release():
                self._release(command)
            case commands.Commit():
                self._uncommitted = None
                self._exchanges.commit()
            case commands.Play(level):
                self._speech_output.playback.set_level(level)
                if settings.brg.debug:
                    self._emit(Debug("brg", f"reply {level.value}"))
            case commands.Cut(keep):
                self._cut(keep)
            case commands.Dismiss(words):
                self._dismiss()
                self._emit(Dismissed(None if self._ears.native else words))
            case commands.Backchannel(reason):
                self._speech_output.nod()
                if settings.nod.debug:
                    self._emit(Debug("nod", f"nod: {reason}"))
            case commands.BackchannelWithheld(reason):
                if settings.nod.debug:
                    self._emit(Debug("nod", f"no nod: {reason}"))
            case commands.Awaken():
                self._emit(Wake())
            case Cue():
                self._speech_output.cue(command)
                if command is Cue.SLEEP:
                    self._emit(Sleep())
            case _:
                assert_never(command)

    def _is_deaf(self) -> bool:
        exchange = self._exchanges.current
        is_sounding = exchange is not None and exchange.sounded_ms is not None
        return is_sounding and not self._exchanges.setup.options.interruptible

    def _transcribed(self, heard: events.Transcribed) -> None:
        is_for_us = heard.woke or self._machine.phase is not Phase.ASLEEP
        self.tell(self._interpreter.interpret(heard, self._machine.user_is_quiet) if is_for_us else heard)

    def _prefill(self) -> None:
        self._show_partial_words()
        if self.may_prefill and self._exchanges.setup.options.answers:
            self._brain.prefill(self._ears.parts_so_far())

    def _draft(self, command: commands.Draft) -> None:
        self._show_partial_words()
        if self._exchanges.setup.options.answers:
            decision = self._dialogue.decide(command.words, command.rivals)
            self._exchanges.draft(Origin.SPOKEN, self._ears.parts(command.words), decision)

    def _release(self, command: commands.Release) -> None:
        ears, exchange = self._ears, self._exchanges.current
        utterance = ears.take()
        heard = None if ears.native else command.words
        if not exchange:  # the conversation only listens
            exchange_id = self._exchanges.next_id()
            self._emit(
                EndOfUtterance(command.speech_start_ms, command.speech_end_ms, exchange_id=exchange_id)
            )
            self._emit(Heard(command.words, exchange_id=exchange_id))
            self._untold.append(events.ReplyFinished())
            return
        wall = WallTimes(self._last_speech_at, ears.asked_at, ears.answered_at, time.monotonic())
        turn = ClosedTurn(
            heard,
            in_at_ms=utterance.start // SAMPLES_PER_MS,
            speech_start_ms=command.speech_start_ms,
            speech_end_ms=command.speech_end_ms,
            closed_ms=self._machine.now_ms,
            raw=utterance.raw.audio,
            clean=utterance.clean.audio,
            wall=wall if self._realtime else None,
        )
        self._uncommitted = utterance
        self._exchanges.release(turn)
        self._untold.append(events.ReplyProgressed(exchange.writer.stakes, played=False))

    def _cut(self, keep: Keep) -> None:
        if keep is Keep.QUESTION:
            assert self._uncommitted
            self._ears.continue_from(self._uncommitted)
        self._uncommitted = None
        self._exchanges.cut(keep, self._machine.now_ms)

    def _dismiss(self) -> None:
        self._schedule.dismiss()
        self._dialogue.dismiss()

    def _decide_typed(self, text: str) -> Decision:
        decision = self._dialogue.decide(text)
        if decision.move is Move.DISMISSAL:
            self._schedule.dismiss()
        return decision

    def _decide_unanswered(self, parts: Sequence[Part], has_steps: bool) -> Decision:
        words = " ".join(part for part in parts if isinstance(part, str))
        return self._dialogue.decide(words) if words and not has_steps else Decision()

    def _show_partial_words(self) -> None:
        utterance = self._ears.utterance
        if utterance and not self._ears.native and utterance.text != self._partial_words:
            self._partial_words = utterance.text
            self._emit(PartialTranscript(utterance.text))
