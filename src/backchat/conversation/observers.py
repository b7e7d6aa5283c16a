"""Hands events to observers in such a way that none can hold up or end a call."""

import logging
import threading
from collections.abc import Iterable
from queue import SimpleQueue

from backchat.errors import log_exception
from backchat.session.events import Event, Observer

_MOST_WAITING = 500  # events, which is about fifty turns with their audio
_PATIENCE_S = 2  # at the end, an observer that handles no event for this long is given up on

_log = logging.getLogger(__name__)


class GuardedObserver:
    """Logs what an observer raises. Each kind of exception is logged only once, not at every event."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._logged: set[type] = set()

    def __call__(self, event: Event) -> None:
        try:
            self._observer(event)
        except Exception as error:
            if type(error) not in self._logged:
                self._logged.add(type(error))
                log_exception(_log, "the conversation goes on, though an observer raised", error)


class Broadcast:
    """An observer that returns at once. Each of `observers` gets the events in order, on its own thread."""

    def __init__(self, observers: Iterable[Observer]) -> None:
        self._feeds = [_Feed(observer) for observer in observers]

    def __call__(self, event: Event) -> None:
        for feed in self._feeds:
            feed.put(event)

    def close(self) -> None:
        """Wait until they have had every event, or are stuck."""
        for feed in self._feeds:
            feed.close()


class _Feed:
    def __init__(self, observer: Observer) -> None:
        self._observer = GuardedObserver(observer)
        self._events: SimpleQueue[Event | None] = SimpleQueue()
        self._missed = 0
        self._thread = threading.Thread(target=self._run, name="observer", daemon=True)
        self._thread.start()

    def put(self, event: Event) -> None:
        if self._events.qsize() < _MOST_WAITING:
            self._events.put(event)
        else:
            self._missed += 1

    def close(self) -> None:
        self._events.put(None)
        waiting = None
        while self._thread.is_alive() and waiting != self._events.qsize():
            waiting = self._events.qsize()
            self._thread.join(_PATIENCE_S)

    def _run(self) -> None:
        while (event := self._events.get()) is not None:
            self._observer(event)
            del event  # otherwise a report's audio would stay in memory until the next event
            if self._missed and self._events.empty():
                _log.warning("an observer fell behind, and missed %d events", self._missed)
                self._missed = 0
