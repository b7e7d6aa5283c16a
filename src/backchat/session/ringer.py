"""Decides when a conversation speaks for its schedule: rings that are due, and those that were missed."""

from collections.abc import Callable
from dataclasses import dataclass

from backchat.audio.cues import ring_cue
from backchat.brain.brain import Outcome, ToolResult
from backchat.dialogue.decision import BRAIN
from backchat.language import Language
from backchat.language.punctuation import ends_in_question
from backchat.session.events import Dismissed, EndOfUtterance, Event, Origin, ToolUsed, TurnReport
from backchat.session.exchange import Exchange
from backchat.session.inputs import Say
from backchat.session.playback import Playback
from backchat.skills.schedule import Ring, Schedule
from backchat.skills.schedule.entries import Entry

# The least gap after a ring, so that other speech gets a turn however long the ring was.
_BETWEEN_RINGS_MS = 3000
_AFTER_RING_MS = 15_000  # longer than the gap between two rings, so that "stop" needs no wake phrase
_STUCK_MS = 1000  # a reply that has been silent for less is probably about to go on
_ANSWER_MS = 8000  # after the assistant asks a question, news of a missed ring waits this long for the answer


@dataclass(frozen=True)
class _Telling:
    entry: Entry  # the timer, alarm or errand that was missed
    say: Say

    @property
    def was_said_whole(self) -> bool:
        report = self.say.report
        return report.done() and not (report.result().interrupted or report.result().failed)


class Ringer:
    """Each conversation has its own, which watches its events to know when someone is listening."""

    def __init__(self, schedule: Schedule, announce: Callable[[Say], None]) -> None:
        """`announce` queues an announcement, which is spoken once the floor is free."""
        self._schedule = schedule
        self._announce = announce
        self._now_ms = 0
        self._done_phrase: str | None = None
        self._ring: Say | None = None
        self._next_ring_ms = 0
        self._owes_words = False  # a ring has chimed, and its words have yet to be spoken
        self._last_sound_ms = 0  # when the current reply last made a sound
        self._rung_over_id: int | None = None  # the last exchange that a ring broke into
        self._cut_report: TurnReport | None = None  # that exchange's report, if it was then cut
        # When to mention missed rings; None until someone is known to be listening.
        self._tell_missed_ms: int | None = None
        self._telling: _Telling | None = None

    @property
    def is_ringing_for_nothing(self) -> bool:
        """Whether the ring that is being spoken has already been ended, from a screen or another room."""
        ring = self._ring
        return ring is not None and ring.report.running() and not self._schedule.ringing

    def someone_has_come(self) -> None:
        """Someone is now listening, so tell them at once of any ring that was missed."""
        self._schedule.miss_overdue()
        self._tell_missed_ms = self._now_ms

    def observe(self, event: Event) -> None:
        match event:
            case EndOfUtterance():
                self._telling = None  # news of a missed ring that was talked over will be told again
                self._last_sound_ms = self._now_ms
            # "stop" shows that the user heard this one; any others can wait.
            case Dismissed() if self._telling:
                self._schedule.mark_told(self._telling.entry)
                self._telling = None
            case Dismissed():
                self._tell_missed_ms = self._now_ms
            case TurnReport():
                self._exchange_ended(event)
            case ToolUsed(result) if self._cut_report and self._cut_report.exchange_id == event.exchange_id:
                self._tell_outcome(result, self._cut_report)

    def advance(self, now_ms: int, language: Language) -> None:
        self._now_ms = now_ms
        self._done_phrase = language.phrases.done
        self._schedule.keep_up()
        if self._ring and self._ring.report.done():
            self._ring = None
            self._next_ring_ms = now_ms + _BETWEEN_RINGS_MS
        if self._telling and self._telling.was_said_whole:
            self._schedule.mark_told(self._telling.entry)
            self._telling = None
            self._tell_missed_ms = now_ms

    def announcement(self, lang: str) -> Say | None:
        """What to say now that the floor is free."""
        if self._now_ms < self._next_ring_ms:
            return None
        if ring := self._schedule.ring_due(lang, at_once=self._owes_words):
            self._owes_words = False
            self._ring = _say(ring)
            return self._ring
        if self._tell_missed_ms is None or self._now_ms < self._tell_missed_ms:
            return None
        self._tell_missed_ms = None
        if not (missed := self._schedule.entries.missed):
            return None
        self._telling = _Telling(missed[0], _say(self._schedule.missed_ring(missed[0], lang)))
        return self._telling.say

    def ring_over(self, exchange: Exchange, playback: Playback, lang: str) -> None:
        """Ring during a reply that is silently waiting for a tool or the brain, without cutting it."""
        if not exchange.is_waiting:
            self._last_sound_ms = self._now_ms
        elif self._now_ms - self._last_sound_ms >= _STUCK_MS and (ring := self._schedule.ring_due(lang)):
            self._rung_over_id = exchange.prompting.exchange_id
            self._owes_words = not exchange.interject(ring.text)
            if self._owes_words:
                playback.clip(ring_cue(playback.rate))

    def _exchange_ended(self, report: TurnReport) -> None:
        if report.interrupted and report.exchange_id == self._rung_over_id:
            self._cut_report = report
            for result in report.results:
                self._tell_outcome(result, report)
        if report.origin is not Origin.ANNOUNCED and not report.interrupted:
            self._tell_missed_ms = self._now_ms + (_ANSWER_MS if ends_in_question(report.said) else 0)

    def _tell_outcome(self, result: ToolResult, cut: TurnReport) -> None:
        """Announce a call's success, after a "stop" that was meant for a ring also cut the reply.

        Failures are not handled here, because `Exchanges` announces them after any cut.
        """
        text = self._done_phrase if cut.by == BRAIN else result.content
        if result.outcome is Outcome.DONE and text and text not in cut.said:
            self._announce(Say(text, cut.by))


def _say(ring: Ring) -> Say:
    return Say(ring.text, by=ring.by, listen_ms=_AFTER_RING_MS, ring_ids=ring.ids)
