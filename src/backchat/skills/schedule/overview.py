"""The schedule as a screen shows it, and as a client needs it to ring by itself."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from backchat.skills.schedule.alarm_words import next_ring_words, repeat_words
from backchat.skills.schedule.entries import Alarm, timer_names
from backchat.skills.schedule.schedule import Schedule

_LATER_RINGS = 7  # a week of a daily alarm, for a client whose server is away


@dataclass(frozen=True)
class Upcoming:
    id: str
    kind: str  # "timer", "alarm", "reminder" or "errand"
    name: str
    due_at: float | None  # in seconds since the epoch; None while it is paused
    in_s: float  # negative once it is due
    is_ringing: bool = False
    when: str = ""  # such as "7:30 AM tomorrow"
    repeats: str = ""  # such as "on weekdays"
    later_at: tuple[float, ...] = ()  # its rings after this one


def overview(schedule: Schedule) -> tuple[Upcoming, ...]:
    """The soonest first."""
    now, entries, ringing = schedule.now(), schedule.entries, schedule.ringing_ids
    items = []
    for name, timer in timer_names(entries.timers).items():
        in_s = timer.paused_left_s if timer.paused else timer.due_at - now
        items.append(Upcoming(timer.id, timer.kind, name, timer.ends_at, in_s, timer.id in ringing))
    for alarm in entries.alarms:
        due_at, is_ringing = alarm.due_at, alarm.id in ringing
        when, repeats = next_ring_words(due_at, now), repeat_words(alarm)
        later_at = tuple(islice(_later_rings(alarm), _LATER_RINGS))
        items.append(
            Upcoming(
                alarm.id, alarm.kind, alarm.label, due_at, due_at - now, is_ringing, when, repeats, later_at
            )
        )
    for errand in entries.waiting_errands:
        due_at = errand.due_at
        when = next_ring_words(due_at, now)
        items.append(Upcoming(errand.id, "errand", errand.summary, due_at, due_at - now, when=when))
    return tuple(sorted(items, key=lambda item: (item.due_at is None, item.in_s)))


def _later_rings(alarm: Alarm) -> Iterator[float]:
    # A moment past the ring, since rounding could otherwise give the same one again.
    while following := alarm.after(alarm.due_at + 0.5):
        alarm = following
        yield alarm.due_at
