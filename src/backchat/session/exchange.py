"""One request and its reply, from the draft to the report. It leaves no trace until it is released."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from backchat.brain.brain import Part
from backchat.dialogue.decision import BRAIN
from backchat.session.events import (
    Committed,
    End,
    EndOfUtterance,
    ExchangeEvent,
    Heard,
    Notice,
    Observer,
    Origin,
    Phonemes,
    RawText,
    Start,
    Text,
    TurnReport,
)
from backchat.session.playback import Playback
from backchat.session.reply_text import ReplyText
from backchat.session.reply_writer import ReplyWriter, Task
from backchat.session.report import ClosedTurn
from backchat.session.stage import Stage
from backchat.voice.synthesiser import Synthesiser

_PHONEMES_AHEAD_S = 0.3
_RINGING_S = 1.0  # how long a room and a slow canceller can keep a word alive
# A question may be answered this long before its end, since people can tell how it will finish.
_LAST_WORDS_S = 1.5


@dataclass(frozen=True)
class Prompting:
    """What an exchange answers."""

    exchange_id: int
    origin: Origin
    parts: Sequence[Part]  # as the brain gets them; none for an announcement


class Exchange:
    def __init__(
        self,
        prompting: Prompting,
        writer: ReplyWriter,
        reply_text: ReplyText,
        synthesiser: Synthesiser,
        playback: Playback,
        emit: Observer,
        *,
        prime_ms: int,
        stall_s: float,
    ) -> None:
        self.prompting = prompting
        self.writer = writer
        self.synthesiser = synthesiser
        self.stage = Stage.DRAFTED
        self.sounded_ms: int | None = None
        self._reply_text = reply_text
        self._playback = playback
        self._emit_event = emit
        self._prime_samples = prime_ms * playback.rate // 1000
        self._stall_s = stall_s
        self._turn: ClosedTurn | None = None
        self._started = False  # whether `Start` has been sent; a tool's result can send it before any audio
        self._playing = False
        self._failure_shown = False
        self._shown_spans = 0
        self._sounded_at: float | None = None
        self._progress_at = 0.0

    @property
    def failed(self) -> bool:
        return bool(self.writer.failure or self.synthesiser.failure)

    @property
    def said(self) -> str:
        """The clauses that have begun to sound."""
        return " ".join(span.text for span in self.synthesiser.spans[: self._shown_spans])

    @property
    def heard_text(self) -> str:
        """The clauses that have been played to their end."""
        played = self._playback.played if self.sounded_ms is not None else 0
        return " ".join(
            span.text for span in self.synthesiser.spans if span.end is not None and span.end <= played
        )

    @property
    def just_said(self) -> str:
        """The clauses whose echo may still be heard in the room."""
        cursor = self._playback.cursor if self.sounded_ms is not None else 0
        since = cursor - _RINGING_S * self._playback.rate
        spans = self.synthesiser.spans
        return " ".join(span.text for span in spans if span.start < cursor and (span.end or cursor) > since)

    @property
    def is_ending_a_question(self) -> bool:
        if not (self._reply_text.asks and self.synthesiser.finished and self.sounded_ms is not None):
            return False
        left_s = (len(self.synthesiser.track) - self._playback.cursor) / self._playback.rate
        return left_s < _LAST_WORDS_S and self._playback.cursor * 2 > len(self.synthesiser.track)

    @property
    def has_said_all(self) -> bool:
        """Whether the reply's last clause has at least begun to sound."""
        return self.synthesiser.finished and self._shown_spans == len(self.synthesiser.spans)

    @property
    def is_played(self) -> bool:
        """All that there is to say so far has been heard."""
        playback, synthesiser = self._playback, self.synthesiser
        if not self._playing or self.writer.task is Task.WRITING:
            return False
        return synthesiser.caught_up and playback.cursor >= len(synthesiser.track) and playback.quiet

    @property
    def is_finished(self) -> bool:
        done = self.writer.task is Task.DONE and self.synthesiser.finished
        return self.stage is Stage.COMMITTED and done and self.is_played

    @property
    def is_waiting(self) -> bool:
        """Whether the reply is silent, and waiting for a tool or the brain to give it more to say."""
        unplayed = len(self.synthesiser.track) - (self._playback.cursor if self._playing else 0)
        is_silent = self.synthesiser.caught_up and unplayed <= 0 and self._playback.quiet
        return is_silent and self.writer.task in (Task.CALLING, Task.WRITING)

    def interject(self, sentences: str) -> bool:
        """Say these sentences while a tool runs.

        At other times it returns False, since the brain may be in mid-sentence.
        """
        if self.writer.task is not Task.CALLING:
            return False
        self._reply_text.say(sentences)
        return True

    def release(self, turn: ClosedTurn) -> None:
        self.stage = self.stage.followed_by(Stage.RELEASED)
        self._turn = turn
        self._progress_at = time.monotonic()
        if self.prompting.origin is not Origin.ANNOUNCED:
            self.emit(EndOfUtterance(turn.speech_start_ms, turn.speech_end_ms, self.prompting.origin))
        if turn.heard is not None:
            self.emit(Heard(turn.heard))

    def commit(self) -> None:
        self.stage = self.stage.followed_by(Stage.COMMITTED)
        self.emit(Committed())
        self.writer.advance(self.stage)

    def cancel(self) -> None:
        self.writer.cancel()
        self.synthesiser.cancel()

    def advance(self, now_ms: int) -> None:
        """Keep a released reply going."""
        synthesiser, playback = self.synthesiser, self._playback
        self.writer.advance(self.stage)
        self._notice_failure()
        synthesiser.advance(playback.cursor if self.sounded_ms is not None else 0)
        self._notice_failure()
        if not self._playing and self._is_ready_to_start():
            self.start()
            self._playing = True
            playback.start(synthesiser.track)
        playback.feed(more_coming=self.writer.task is Task.WRITING or not synthesiser.caught_up)
        if not self._playing:
            return
        if playback.cursor and self.sounded_ms is None:
            self.sounded_ms = now_ms
            self._sounded_at = time.monotonic()
        self._show()

    def start(self) -> None:
        """Emit `Start`, unless it has been emitted already."""
        if not self._started:
            self._started = True
            self.emit(Start(self.writer.by))

    def end(self, end: End, now_ms: int, dropouts: int, epoch: float) -> TurnReport:
        """Emit `end`, with its token count and time filled in, and then the report."""
        turn, synthesiser, writer = self._turn, self.synthesiser, self.writer
        assert turn
        self.stage = self.stage.followed_by(Stage.ENDED)
        sounded = self.sounded_ms is not None
        self.start()
        if sounded or (self._playing and not synthesiser.voice):
            self._show()
        self.emit(replace(end, out_tok=writer.reply_tokens, ms=now_ms - turn.closed_ms))
        rate = self._playback.rate
        made_s = len(synthesiser.track) / rate
        wall = turn.wall
        report = TurnReport(
            exchange_id=self.prompting.exchange_id,
            origin=self.prompting.origin,
            by=writer.by,
            heard=turn.heard,
            said=self.said,
            clause_ends_s=self._clause_ends_s(),
            results=writer.results,
            interrupted=end.cancelled,
            failed=self.failed,
            raw=turn.raw,
            clean=turn.clean,
            played=self._playback.sent.audio[: None if sounded else 0],
            played_rate=rate,
            epoch=epoch,
            in_at_s=turn.in_at_ms / 1000,
            speech_start_s=turn.speech_start_ms / 1000,
            speech_end_s=turn.speech_end_ms / 1000,
            closed_s=turn.closed_ms / 1000,
            sounded_s=None if self.sounded_ms is None else self.sounded_ms / 1000,
            ended_s=now_ms / 1000,
            stats=replace(writer.stats, reply_tokens=writer.reply_tokens),
            real_time_factor=synthesiser.working_s / made_s if made_s else None,
            underruns=self._playback.underruns if sounded else 0,
            dropouts=dropouts,
            trace=wall.trace(writer.first_token_at, synthesiser.first_audio_at, self._sounded_at)
            if wall
            else None,
        )
        self._emit_event(report)
        return report

    def emit(self, event: ExchangeEvent) -> None:
        self._emit_event(replace(event, exchange_id=self.prompting.exchange_id))

    def _is_ready_to_start(self) -> bool:
        synthesiser = self.synthesiser
        if synthesiser.finished or (self._reply_text.has_unshown and not synthesiser.voice):
            return True
        if synthesiser.would_run_out:
            return False
        return len(synthesiser.track) > (0 if synthesiser.caught_up else self._prime_samples)

    def _notice_failure(self) -> None:
        writer = self.writer
        if self._failure_shown:
            return
        if not self.failed and (reason := self._silent_failure()):
            writer.give_up(reason)
        if self.failed:
            self._failure_shown = True
            writer.cancel()
            self._emit_event(writer.failure or Notice(self.synthesiser.failure or ""))

    def _silent_failure(self) -> str | None:
        """The reason, if the brain has stalled or given nothing to say without raising an error."""
        writer, now = self.writer, time.monotonic()
        if writer.task is Task.WRITING:
            if not self.synthesiser.caught_up or (
                self._playing and self._playback.cursor < len(self.synthesiser.track)
            ):
                self._progress_at = now
            alive_at = max(self._progress_at, writer.sign_of_life_at, self.synthesiser.last_words_at)
            if now - alive_at > self._stall_s:
                return f"the brain gave nothing to say for {self._stall_s:g} s; --llm-stall allows longer"
        elif writer.by == BRAIN and not writer.waits_for_client and self._reply_text.is_wordless:
            if self._reply_text.is_blank:
                return "the brain's reply was empty"
            return "the brain wrote only thoughts or markup; turn its thinking off, or raise --llm-predict"
        return None

    def _show(self) -> None:
        synthesiser, playback = self.synthesiser, self._playback
        if (raw := self._reply_text.take_unshown()) and not synthesiser.voice:
            self.emit(RawText(raw))
        for span in synthesiser.spans[self._shown_spans :]:
            if span.start >= playback.cursor and span.end != span.start:
                break
            self.emit(Text(f" {span.text}" if self._shown_spans else span.text))
            self._shown_spans += 1
            self._progress_at = time.monotonic()
        due = []
        while (
            synthesiser.phonemes
            and synthesiser.phonemes[0][1] < playback.cursor + _PHONEMES_AHEAD_S * playback.rate
        ):
            symbol, sample = synthesiser.phonemes.popleft()
            due.append((symbol, (sample + playback.replayed) * 1000 // playback.rate))
        if due:
            self.emit(Phonemes(tuple(due)))

    def _clause_ends_s(self) -> tuple[tuple[str, float], ...]:
        playback, shown = self._playback, self.synthesiser.spans[: self._shown_spans]
        return tuple(
            (span.text, (span.end + playback.replayed) / playback.rate)
            for span in shown
            if span.end is not None
        )
