"""How far a speaker in another process has got."""

_LEAD_STEP_S = 0.02
_MAX_EXTRA_LEAD_S = 0.08  # beyond this an interruption would feel ignored, which is worse than a gap
_LEAD_DECAY = 0.001  # of what is played: one step wears off in 20 s of sound


class Playout:
    """The account of one link's playback, in samples. It queues further ahead after running dry."""

    def __init__(self, rate: int, lead_s: float) -> None:
        self.dropouts = 0
        self._rate, self._lead_s, self._extra_s = rate, lead_s, 0.0
        self._given = self._taken = self._sounded = 0
        self._dry = True
        self._was_supplied = self._starved = False

    def queued(self) -> int:
        return self._given - self._taken

    def room(self) -> int:
        return max(0, round((self._lead_s + self._extra_s) * self._rate) - self.queued())

    def unplayed(self) -> int:
        return self._given - self._sounded

    def looking(self) -> None:
        """The caller is about to see the reports that came while it was away."""
        self._was_supplied = self.queued() >= self._lead_s * self._rate / 2
        self._starved = False

    def report(self, taken: int, sounded: int, dry: bool) -> None:
        """How much the speaker has taken and sounded so far, and whether it has just gone short."""
        took = taken > self._taken
        self._starved |= dry and (took or not self._dry) and self._was_supplied
        self._taken, self._sounded, self._dry = taken, sounded, dry

    def give(self, samples: int) -> None:
        # A queue that was left full, emptied unseen and is now refilled was a gap, not a sound's end.
        if self._starved:
            self._starved = False
            self.dropouts += 1
            self._extra_s = min(self._extra_s + _LEAD_STEP_S, _MAX_EXTRA_LEAD_S)
        self._extra_s = max(0.0, self._extra_s - _LEAD_DECAY * samples / self._rate)
        self._given += samples
