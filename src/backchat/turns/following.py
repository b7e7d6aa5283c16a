"""Tracks the user's sounds and pauses in the open turn, in any phase, and has them transcribed."""

from backchat.language import Language
from backchat.turns.commands import Listen, Transcribe
from backchat.turns.end_of_turn import EndOfTurn
from backchat.turns.events import HOP_MS, Effort, Hop, Transcribed
from backchat.turns.floor import Floor
from backchat.turns.meaning import Meaning, meaning_of
from backchat.turns.phases import Phase
from backchat.turns.timings import Timings
from backchat.turns.turn import PauseHeard, PauseHinted, Talking, Turn


class Follower:
    def __init__(self, floor: Floor, timings: Timings, end_of_turn: EndOfTurn, language: Language) -> None:
        self._floor = floor
        self._timings = timings
        self._end_of_turn = end_of_turn
        self._language = language
        self._revision = 0

    def open_turn(self, pre_roll_ms: int) -> Turn:
        floor, now_ms = self._floor, self._floor.now_ms
        started_ms = max(0, now_ms - floor.sound_run_ms)
        floor.turn = Turn(started_ms, last_sound_ms=now_ms, last_pass_ms=now_ms, state=Talking(now_ms))
        floor.give(Listen(max(0, now_ms - pre_roll_ms), floor.phase is Phase.ASLEEP, floor.reply is not None))
        return floor.turn

    def hop(self, turn: Turn, hop: Hop) -> None:
        if hop.trailing and not isinstance(turn.state, Talking):
            turn.state.trailed = True
        if self._is_part_of(turn, hop):
            self._go_on(turn, hop)
        elif not turn.paused and self._floor.quiet_ms(turn) >= self._hint_ms(turn):
            turn.state = PauseHinted()
            self._floor.sound_run_ms = 0
            self.transcribe(turn, hurry=True)

    def transcribe(self, turn: Turn, hurry: bool) -> None:
        self._revision += 1
        turn.awaited_revision = self._revision
        self._floor.give(Transcribe(self._revision, self._floor.now_ms, hurry))

    def take(self, turn: Turn, heard: Transcribed) -> bool:
        """Bring the turn up to date with a pass. False if the pass is stale, or adds nothing."""
        if heard.revision != turn.awaited_revision:
            return False
        turn.awaited_revision = None
        meaning, state = meaning_of(heard, self._language), turn.state
        # "cancel that" after setting a timer is a request to a skill.
        if meaning is Meaning.STOP and heard.follows_up:
            meaning = Meaning.WORDS
        # This is the second pass of the same pause, which may correct the words but not erase them.
        if isinstance(state, PauseHeard):
            if meaning.is_empty:
                return False
            state.heard = heard
            state.wait_ms = self._end_of_turn.wait_ms(heard, turn)
        elif isinstance(state, PauseHinted):
            turn.state = PauseHeard(heard, self._end_of_turn.wait_ms(heard, turn), state.trailed)
        turn.meaning = meaning
        return True

    def _is_part_of(self, turn: Turn, hop: Hop) -> bool:
        floor, timings = self._floor, self._timings
        lasted_ms = floor.now_ms - turn.started_ms
        if lasted_ms >= timings.longest_turn_ms:
            return False
        if turn.paused and hop.clatter and floor.sound_run_ms <= timings.blip_ms:
            return False
        if floor.phase is Phase.OVERLAP and lasted_ms < timings.unjudged_ms:
            return hop.sound or hop.speech
        return hop.speech

    def _go_on(self, turn: Turn, hop: Hop) -> None:
        floor = self._floor
        if not isinstance(turn.state, Talking):
            # The quiet after a cough or the wake phrase says nothing of how this speaker pauses.
            if floor.phase is not Phase.ASLEEP and turn.meaning is not Meaning.NOTHING:
                turn.longest_pause_ms = max(turn.longest_pause_ms, floor.quiet_ms(turn))
            turn.state = Talking(floor.now_ms)
        turn.last_sound_ms = floor.now_ms
        if hop.speech:
            turn.voiced_ms += HOP_MS
        if floor.now_ms - turn.state.since_ms >= self._timings.stale_draft_ms:
            floor.drop_draft(turn)
        if turn.awaited_revision is None and floor.now_ms - turn.last_pass_ms >= self._pass_every_ms(turn):
            turn.last_pass_ms = floor.now_ms
            self.transcribe(turn, hurry=False)

    def _pass_every_ms(self, turn: Turn) -> int:
        """How often to transcribe while the user talks.

        Frequent passes leave little audio to transcribe at the pause. A long turn will get a long wait, which
        leaves time to catch up, so it needs fewer passes.
        """
        timings = self._timings
        if self._floor.phase is Phase.OVERLAP:
            return timings.overlap_pass_ms
        if self._is_unhurried():
            return 4 * timings.pass_every_ms
        is_long = self._end_of_turn.least_wait_ms(turn) > timings.reply_ready_ms
        return 2 * timings.pass_every_ms if is_long else timings.pass_every_ms

    def _hint_ms(self, turn: Turn) -> int:
        """How long the user must be quiet before the turn counts as paused and is transcribed.

        If the wait will be long anyway, this can be later at no cost, which avoids a pass at every gap
        between words.
        """
        timings = self._timings
        earliest_ms = timings.unhurried_hint_ms if self._is_unhurried() else timings.hint_ms
        if turn.talked_ms <= timings.short_turn_ms or turn.handed_over:
            return earliest_ms
        spare_ms = self._end_of_turn.least_wait_ms(turn) - timings.reply_ready_ms
        return max(earliest_ms, min(spare_ms, timings.latest_hint_ms))

    def _is_unhurried(self) -> bool:
        return self._floor.effort is Effort.SHARING or self._floor.phase is Phase.ASLEEP
