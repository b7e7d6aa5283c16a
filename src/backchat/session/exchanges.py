"""A conversation's exchanges, one at a time: begins each, keeps it going, and puts it in the history."""

import itertools
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from backchat.brain.brain import Message, Outcome, Part, ToolResult
from backchat.devices.device import Device
from backchat.dialogue.decision import BRAIN, Decision
from backchat.dialogue.dialogue import Dialogue
from backchat.session.actions import Actions
from backchat.session.brain_link import BrainLink
from backchat.session.events import End, Observer, Origin, ToolRequested, ToolUsed, TurnReport
from backchat.session.exchange import Exchange, Prompting
from backchat.session.reply_text import ReplyText
from backchat.session.reply_writer import ReplyWriter, spoken_failure, spoken_result
from backchat.session.report import ClosedTurn
from backchat.session.setup import Setup
from backchat.session.speech_output import SpeechOutput
from backchat.session.stage import Stage
from backchat.turns.commands import Keep


class Exchanges:
    def __init__(
        self,
        setup: Setup,
        device: Device,
        brain: BrainLink,
        dialogue: Dialogue,
        actions: Actions,
        speech_output: SpeechOutput,
        emit: Observer,
        announce: Callable[[str, str], None],
    ) -> None:
        """`announce(text, by)` queues an announcement, which is spoken once the floor is free."""
        self.setup = setup
        self.current: Exchange | None = None
        self._device = device
        self._brain = brain
        self._dialogue = dialogue
        self._actions = actions
        self._speech_output = speech_output
        self._emit = emit
        self._announce = announce
        self._ids = itertools.count(1)
        self._report: Future[TurnReport] | None = None
        self._dropouts = 0
        self._epoch = time.monotonic()

    def next_id(self) -> int:
        return next(self._ids)

    def draft(
        self, origin: Origin, parts: Sequence[Part], decision: Decision, earlier_steps: Sequence[Message] = ()
    ) -> Exchange:
        settings, playback = self.setup.settings, self._speech_output.playback
        prompting = Prompting(self.next_id(), origin, parts)
        synthesiser = self._speech_output.new_synthesiser()
        reply_text = ReplyText(synthesiser, playback.rate)
        emit, exchange_id = self._emit, prompting.exchange_id
        writer = ReplyWriter(
            parts,
            decision,
            reply_text,
            self._brain,
            self._dialogue,
            self._actions,
            self.setup,
            on_result=partial(self._tool_used, exchange_id),
            on_request=lambda call: emit(ToolRequested(call, exchange_id=exchange_id)),
            earlier_steps=earlier_steps,
        )
        self.current = Exchange(
            prompting,
            writer,
            reply_text,
            synthesiser,
            playback,
            emit,
            prime_ms=settings.tts.prime_ms,
            stall_s=settings.llm.stall_s,
        )
        return self.current

    def drop_draft(self) -> None:
        if self.current:
            self.current.cancel()
            self.current = None

    def release(self, turn: ClosedTurn, report: Future[TurnReport] | None = None) -> None:
        assert self.current
        self._report = report
        self._speech_output.reply_released()
        self.current.release(turn)

    def commit(self) -> None:
        exchange = self.current
        assert exchange
        self._dialogue.commit(exchange.writer.decision)
        exchange.commit()

    def finish(self, now_ms: int) -> None:
        exchange = self.current
        assert exchange
        self._speech_output.keep_voice_of(exchange.synthesiser)
        is_kept = self._record(exchange, exchange.said, truncated=False)
        self._end(exchange, End(cancelled=False, out_tok=0, ms=0, forgotten=not is_kept), now_ms)

    def close(self, now_ms: int) -> None:
        """End the conversation.

        If a skill has already said that it did something, commit so that it is done.
        """
        exchange = self.current
        if not exchange or exchange.stage is Stage.DRAFTED:
            return
        if exchange.stage is Stage.RELEASED and exchange.said and exchange.writer.by != BRAIN:
            self.commit()
        self.cut(Keep.HEARD, now_ms)

    def cut(self, keep: Keep, now_ms: int) -> None:
        exchange = self.current
        assert exchange
        exchange.cancel()
        is_kept = False
        if exchange.stage is Stage.COMMITTED and (keep is Keep.HEARD or exchange.writer.steps):
            is_kept = self._record(exchange, exchange.heard_text, truncated=True)
        withdrawn = keep is Keep.QUESTION
        end = End(cancelled=True, out_tok=0, ms=0, withdrawn=withdrawn, forgotten=not (is_kept or withdrawn))
        self._end(exchange, end, now_ms)

    def _record(self, exchange: Exchange, reply: str, truncated: bool) -> bool:
        """Add the exchange to the history.

        A failed one is left out, giving False, unless it made tool calls.
        """
        steps = exchange.writer.steps
        if exchange.failed and not steps:
            self._speech_output.voice_controls.said_last = ""
            return False
        writer = exchange.writer
        self._brain.history.record(
            exchange.prompting.parts, "" if exchange.failed else reply, truncated, steps
        )
        self._brain.history_changed()
        self._speech_output.voice_controls.note_reply(writer.decision, exchange.said)
        return True

    def _end(self, exchange: Exchange, end: End, now_ms: int) -> None:
        self._speech_output.playback.stop()
        self.current = None
        was_committed = exchange.stage is Stage.COMMITTED
        dropouts = self._device.dropouts()
        end = replace(end, failed=exchange.failed, undone=not was_committed)
        report = exchange.end(end, now_ms, dropouts - self._dropouts, self._epoch)
        self._dropouts = dropouts
        if was_committed:
            self._dialogue.finish(
                exchange.writer.decision, report.said, exchange.has_said_all, report.results
            )
        elif not end.withdrawn:
            # Otherwise the "never mind" that stopped this exchange would also undo the one before.
            self._dialogue.dismiss()
        if self._report:
            self._report.set_result(report)
            self._report = None

    def _tool_used(self, exchange_id: int, result: ToolResult) -> None:
        is_current = self.current is not None and self.current.prompting.exchange_id == exchange_id
        if self.current and is_current:
            self.current.start()
        self._emit(ToolUsed(result, exchange_id=exchange_id))
        if is_current:
            return
        # The reply was cut while the tool ran. The history still needs the result, and the user must hear of
        # a failure.
        self._brain.history.settle(result)
        if result.outcome is not Outcome.DONE and self._actions.has_effects(result.call):
            by = self._dialogue.owner_of(result.call)
            word = spoken_failure if by == BRAIN else spoken_result
            self._announce(word(result, self.setup.language.phrases), by)
