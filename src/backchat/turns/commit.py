"""Decides when a released reply is committed, after which it can no longer be taken back.

A reply that only talks can be committed late, since nothing depends on it. A reply with effects should act
soon, so it waits only long enough for the user to add an afterthought. The machine does not call this while
it is judging a sound over the reply.
"""

from backchat.language.punctuation import ends_in_question
from backchat.turns.commands import Commit
from backchat.turns.events import Stakes
from backchat.turns.floor import Floor, Reply, Uncommitted
from backchat.turns.timings import Timings


class Committer:
    def __init__(self, floor: Floor, timings: Timings) -> None:
        self._floor = floor
        self._timings = timings

    def judge(self, reply: Reply) -> None:
        if reply.uncommitted and self._is_due(reply, reply.uncommitted):
            self.commit(reply)

    def commit(self, reply: Reply) -> None:
        """Nothing happens if it is committed already."""
        if reply.uncommitted:
            reply.uncommitted = None
            self._floor.give(Commit())

    def _is_due(self, reply: Reply, pending: Uncommitted) -> bool:
        floor, timings, turn = self._floor, self._timings, pending.turn
        if turn.handed_over or floor.now_ms - turn.started_ms >= timings.longest_turn_ms:
            return True
        if reply.stakes is Stakes.CLOSED_EFFECTS:
            return floor.quiet_ms(turn) >= timings.closed_commit_ms
        # A user who has paused once in this turn may pause again for as long.
        paused_ms = turn.longest_pause_ms if turn.longest_pause_ms > timings.silence_ms else 0
        if reply.stakes is Stakes.EFFECTS or reply.played:
            return floor.quiet_ms(turn) >= max(timings.effects_commit_ms, paused_ms + timings.silence_ms)
        if reply.into_ms(floor.now_ms) < timings.just_begun_ms or floor.now_ms < pending.postponed_until_ms:
            return False
        asked = turn.drafted is not None and ends_in_question(turn.drafted.text)
        window_ms = timings.carry_on_after_question_ms if asked else timings.carry_on_ms
        waited_ms = max(timings.silence_ms, pending.released_ms - turn.last_sound_ms)
        return floor.quiet_ms(turn) >= waited_ms + window_ms + paused_ms
