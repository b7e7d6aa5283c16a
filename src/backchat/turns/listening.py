"""The user has the floor: draft a reply at each pause, and release it when the pause has lasted."""

from backchat.language.words import words_of
from backchat.turns.commands import Cue, Dismiss, Draft, Prefill, Release
from backchat.turns.end_of_turn import EndOfTurn
from backchat.turns.events import Effort, Transcribed, Understanding
from backchat.turns.floor import Floor, Reply, Uncommitted
from backchat.turns.following import Follower
from backchat.turns.meaning import Meaning
from backchat.turns.nods import Nods
from backchat.turns.phases import Trigger
from backchat.turns.timings import Timings
from backchat.turns.turn import Opening, PauseHeard, Turn
from backchat.turns.wake import Wakefulness


class Listening:
    def __init__(
        self,
        floor: Floor,
        timings: Timings,
        follower: Follower,
        wakefulness: Wakefulness,
        end_of_turn: EndOfTurn,
        nods: Nods | None,
    ) -> None:
        self._floor = floor
        self._timings = timings
        self._follower = follower
        self._wakefulness = wakefulness
        self._end_of_turn = end_of_turn
        self._nods = nods

    def transcribed(self, turn: Turn, heard: Transcribed) -> None:
        if turn.meaning.is_empty:
            return
        pause = turn.state if isinstance(turn.state, PauseHeard) else None
        if pause and not _fits_draft(turn, heard):
            self._floor.drop_draft(turn)
        if turn.drafted is None and not (pause and self._is_time_to_draft(turn, pause)):
            self._floor.give(Prefill())

    def judge(self, turn: Turn) -> None:
        pause = turn.state
        if not isinstance(pause, PauseHeard):
            return
        if turn.meaning.is_empty or turn.meaning.asks_for_silence:
            self._judge_no_request(turn, pause.heard)
            return
        self._look_again(turn, pause)
        is_unsure = self._is_unsure(turn, pause)
        may_draft = self._floor.effort is Effort.EAGER or not is_unsure
        if turn.drafted is None and may_draft and self._is_time_to_draft(turn, pause):
            turn.drafted = pause.heard
            self._floor.give(Draft(pause.heard.text, pause.heard.rivals))
        if turn.drafted is not None and not is_unsure and self._left_ms(turn, pause) <= 0:
            self._release(turn, turn.drafted.text)
        elif not self._is_held(turn):
            self._consider_nod(turn, pause)

    def _left_ms(self, turn: Turn, pause: PauseHeard) -> int:
        """How much longer the pause must last to end the turn."""
        if self._is_held(turn):
            return 1  # never zero while held, but small enough that a draft is ready when the user lets go
        return 0 if turn.handed_over else pause.wait_ms - self._floor.quiet_ms(turn)

    def _is_held(self, turn: Turn) -> bool:
        return self._floor.held and self._floor.now_ms - turn.started_ms < self._timings.longest_turn_ms

    def _is_time_to_draft(self, turn: Turn, pause: PauseHeard) -> bool:
        ahead_ms = self._timings.draft_ahead_ms if self._floor.effort is Effort.EAGER else 0
        return self._left_ms(turn, pause) <= ahead_ms

    def _is_unsure(self, turn: Turn, pause: PauseHeard) -> bool:
        """Whether the words may still change, because a new sound is unjudged or a second pass is due."""
        floor, timings = self._floor, self._timings
        if floor.quiet_ms(turn) >= max(pause.wait_ms, timings.second_look_ms) + timings.voice_lag_ms:
            return False
        is_looking = turn.awaited_revision is not None or self._owes_second_look(turn, pause)
        return is_looking or floor.sound_run_ms >= timings.onset_ms

    def _owes_second_look(self, turn: Turn, pause: PauseHeard) -> bool:
        if pause.looked_again or self._floor.effort is Effort.SHARING:
            return False
        return self._end_of_turn.wants_second_look(pause, turn)

    def _look_again(self, turn: Turn, pause: PauseHeard) -> None:
        """Transcribe once more if needed.

        The first pass starts so early that it can miss a last consonant.
        """
        if not pause.looked_again and self._floor.quiet_ms(turn) >= self._timings.second_look_ms:
            if self._owes_second_look(turn, pause):
                self._follower.transcribe(turn, hurry=False)
            pause.looked_again = True

    def _consider_nod(self, turn: Turn, pause: PauseHeard) -> None:
        floor = self._floor
        if self._nods and not pause.nod_considered and self._nods.is_time(floor.quiet_ms(turn)):
            pause.nod_considered = True
            mid_thought = self._end_of_turn.is_mid_thought(pause.heard)
            floor.give(
                self._nods.consider(floor.now_ms, turn.started_ms, self._left_ms(turn, pause), mid_thought)
            )

    def _release(self, turn: Turn, words: str) -> None:
        floor = self._floor
        floor.give(Release(words, turn.started_ms, turn.last_sound_ms))
        if not turn.handed_over:
            self._end_of_turn.learn(turn)
        floor.reply = Reply(Uncommitted(turn, floor.now_ms))
        floor.turn = None
        floor.sound_run_ms = 0
        floor.go(Trigger.END_OF_TURN)

    def _judge_no_request(self, turn: Turn, heard: Transcribed) -> None:
        floor, timings = self._floor, self._timings
        if self._is_held(turn) or floor.quiet_ms(turn) < self._no_request_wait_ms(turn):
            return
        if heard.failed:
            floor.give(Cue.FAILURE)
        elif turn.meaning is Meaning.STOP:
            floor.give(Dismiss(heard.text))
            self._wakefulness.sleep_after(0)
        elif turn.meaning is Meaning.WAIT:
            self._wakefulness.sleep_after(timings.follow_up_ms + timings.after_bare_wake_ms)
        elif turn.opening is Opening.WAKE_PHRASE:
            floor.give(Cue.WAKE)
            self._wakefulness.sleep_after(timings.after_bare_wake_ms)
        floor.discard(turn)
        floor.go(Trigger.NO_REQUEST)

    def _no_request_wait_ms(self, turn: Turn) -> int:
        if turn.handed_over:
            return 0
        if turn.meaning is Meaning.STOP:
            return self._timings.after_stop_ms
        if turn.opening is Opening.PLAIN:
            return self._timings.wordless_ms
        return self._timings.after_opening_ms


def _fits_draft(turn: Turn, heard: Transcribed) -> bool:
    """Whether the draft still answers these words.

    For the brain, a changed comma or capital is not worth a new draft. For a skill or a number the text must
    match exactly, since one mark can turn a command into a question.
    """
    drafted = turn.drafted
    if drafted is None or drafted.rivals != heard.rivals or drafted.understanding is not heard.understanding:
        return False
    if heard.understanding is not Understanding.NONE or any(map(str.isdigit, heard.text)):
        return drafted.text == heard.text
    return words_of(drafted.text) == words_of(heard.text)
