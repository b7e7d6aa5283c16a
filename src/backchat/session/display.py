"""Tells a client that has a screen, or rings by itself, of each change in what it shows."""

from backchat.brain.history import History
from backchat.household.records import Records
from backchat.session.events import Forgot, ListsChanged, Observer, ScheduleChanged
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.overview import overview


class Display:
    """Each conversation has its own, and uses it only on its own thread."""

    def __init__(self, schedule: Schedule, records: Records, emit: Observer) -> None:
        self._schedule = schedule
        self._lists = records.lists
        self._emit = emit
        self._shown_schedule: object = None
        self._lists_revision: int | None = None
        self._remembered = 0

    def update(self, history: History) -> None:
        schedule = self._schedule
        # "Tomorrow" becomes "today" at midnight.
        state = (schedule.revision, schedule.ringing_ids, schedule.today)
        if state != self._shown_schedule:
            self._shown_schedule = state
            self._emit(ScheduleChanged(overview(schedule)))
        if self._lists.revision != self._lists_revision:
            self._lists_revision = self._lists.revision
            lists = self._lists.contents
            self._emit(ListsChanged({name: [item.text for item in lists.on(name)] for name in lists.names}))
        if history.exchange_count < self._remembered:
            self._emit(Forgot(history.exchange_count))
        self._remembered = history.exchange_count
