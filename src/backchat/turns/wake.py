"""Sleeping, and waking at the wake phrase."""

from backchat.turns.commands import Awaken, Cue
from backchat.turns.floor import Floor
from backchat.turns.following import Follower
from backchat.turns.phases import Phase, Trigger
from backchat.turns.timings import Timings
from backchat.turns.turn import Opening, PauseHeard, Turn


class Wakefulness:
    def __init__(self, floor: Floor, timings: Timings, follower: Follower, wakeable: bool) -> None:
        self._floor = floor
        self._timings = timings
        self._follower = follower
        self._wakeable = wakeable
        self._awake_until_ms = 0
        self._next_window_ms = timings.follow_up_ms

    def phrase_heard(self, turn: Turn) -> None:
        floor = self._floor
        turn.opening = Opening.WAKE_PHRASE
        if floor.phase is Phase.ASLEEP:
            turn.started_ms = max(turn.started_ms, floor.now_ms - self._timings.wake_phrase_ms)
            floor.give(Awaken())
            floor.go(Trigger.WAKE_PHRASE)

    def judge_asleep(self, turn: Turn) -> None:
        """Discard talk that has no wake phrase at its first pause, or at intervals if it never pauses."""
        floor, timings = self._floor, self._timings
        if isinstance(turn.state, PauseHeard) and floor.quiet_ms(turn) >= timings.asleep_pause_ms:
            floor.discard(turn)
        elif floor.now_ms - turn.started_ms >= timings.longest_asleep_ms and turn.awaited_revision is None:
            self._follower.open_turn(timings.restart_roll_ms)

    def judge_waiting(self) -> None:
        floor = self._floor
        if self._wakeable and not floor.held and floor.now_ms >= self._awake_until_ms:
            floor.give(Cue.SLEEP)
            floor.go(Trigger.SLEEP)

    def set_next_window(self, least_ms: int | None) -> None:
        """Set how long to stay awake after this reply. With None, a room that is asleep stays asleep."""
        stays_asleep = least_ms is None and self._floor.phase is Phase.ASLEEP
        self._next_window_ms = 0 if stays_asleep else max(self._timings.follow_up_ms, least_ms or 0)

    def open_follow_up_window(self) -> None:
        self.sleep_after(self._next_window_ms)
        self._next_window_ms = self._timings.follow_up_ms

    def sleep_after(self, quiet_ms: int) -> None:
        self._awake_until_ms = self._floor.now_ms + quiet_ms
