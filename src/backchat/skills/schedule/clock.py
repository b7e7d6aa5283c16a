"""Keeps the schedule right when the wall clock is set back.

A step forward is believed, since it may be a virtual machine waking, or a board with no clock of its own
learning the time. If it is then taken back, what it did to the entries is undone.
"""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial

from msgspec.structs import replace

from backchat.skills.schedule.entries import Alarm, Entries, Entry, Errand, Timer

Clock = Callable[[], float]

_LEAST_STEP_S = 1.0  # a smaller one is not worth a write
_PLANNED_AHEAD_S = 60.0  # a smaller step back must not ring the same alarm again
_UNSET_BEFORE = 1e9  # a clock that shows a year before 2001 has lost its battery, and will be set soon


class ClockWatch:
    """One thread at a time. It remembers how the wall clock stood when it first saw each entry."""

    def __init__(self, wall: Clock, uptime: Clock) -> None:
        self._wall = wall
        self._uptime = uptime
        self._offsets_s: dict[Entry, float] = {}

    def correction(self, entries: Entries) -> Callable[[Entries], Entries] | None:
        """The edit that is needed, if any. It changes nothing that another process has corrected."""
        # The thread may stall between readings, so the offset is known only between two bounds.
        before, now, after = self._uptime(), self._wall(), self._uptime()
        if now < _UNSET_BEFORE:
            return None
        self._offsets_s = {
            entry: self._offsets_s.get(entry, now - after)
            for entry in (*entries.pending, *entries.errands, *entries.missed)
        }
        steps_s = {entry: now - before - offset_s for entry, offset_s in self._offsets_s.items()}
        steps_back_s = {entry: step_s for entry, step_s in steps_s.items() if step_s < -_LEAST_STEP_S}
        edit = partial(_corrected, steps_back_s, now)
        return edit if edit(entries) != entries else None


def _corrected(steps_s: Mapping[Entry, float], now: float, entries: Entries) -> Entries:
    def timer(old: Timer) -> Timer:
        if old.ends_at is None or old not in steps_s:
            return old
        return replace(old, ends_at=old.ends_at + steps_s[old])

    def alarm(old: Alarm) -> Alarm:
        if old.repeats and (old.planned_at or 0) > now + _PLANNED_AHEAD_S:
            return replace(old.after(now) or old, planned_at=now)  # its next ring came from a wrong clock
        if isinstance(old.at, datetime) or old not in steps_s:
            return old
        return replace(old, at=old.at + steps_s[old])

    def errand(old: Errand) -> Errand:
        if isinstance(old.at, datetime) or old not in steps_s:
            return old
        return replace(old, at=old.at + steps_s[old])

    missed_errands = [errand(old) for old in entries.missed_errands]
    errands_ahead = [each for each in missed_errands if each.due_at > now and each.started_at is None]
    missed_timers = [timer(old) for old in entries.missed_timers]
    missed_alarms = [alarm(old) for old in entries.missed_alarms]
    # What was missed and now lies ahead has yet to ring. A repeating alarm is still among the others.
    timers_ahead = [each for each in missed_timers if each.due_at > now]
    alarms_ahead = [each for each in missed_alarms if each.due_at > now and not each.repeats]
    return Entries(
        (*map(timer, entries.timers), *timers_ahead),
        (*map(alarm, entries.alarms), *alarms_ahead),
        tuple(each for each in missed_timers if each.due_at <= now),
        tuple(each for each in missed_alarms if each.due_at <= now),
        (*map(errand, entries.errands), *errands_ahead),
        tuple(each for each in missed_errands if each not in errands_ahead),
    )
