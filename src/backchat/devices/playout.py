"""Tracks how much audio a speaker in another process has taken and played."""

_LEAD_STEP_S = 0.02
# With more queued, stopping for an interruption would feel slow, which is worse than a gap.
_MAX_EXTRA_LEAD_S = 0.08
_LEAD_DECAY = 0.001  # the extra lead shrinks by this share of the time played, so one step is gone after 20 s


class Playout:
    """Counts one link's playback in samples. After the queue runs empty, it keeps more audio queued."""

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
        """Call before passing on a batch of reports. It notes whether the queue had been left well filled."""
        self._was_supplied = self.queued() >= self._lead_s * self._rate / 2
        self._starved = False

    def report(self, taken: int, sounded: int, dry: bool) -> None:
        """Note how much the speaker has taken and sounded, and whether its queue has just run empty."""
        took = taken > self._taken
        self._starved |= dry and (took or not self._dry) and self._was_supplied
        self._taken, self._sounded, self._dry = taken, sounded, dry

    def give(self, samples: int) -> None:
        # The queue was left well filled, ran empty, and is now being refilled. That is a gap in the sound,
        # not its end.
        if self._starved:
            self._starved = False
            self.dropouts += 1
            self._extra_s = min(self._extra_s + _LEAD_STEP_S, _MAX_EXTRA_LEAD_S)
        self._extra_s = max(0.0, self._extra_s - _LEAD_DECAY * samples / self._rate)
        self._given += samples
