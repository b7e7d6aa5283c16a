"""Shares the engines' threads, and so the cores, between conversations."""

import threading
from enum import Enum, auto

from backchat.system.heap import return_free_memory
from backchat.system.workers import Worker

# Longer than an engine's step, since a thread that is inside one would abort Python's exit; it does not wait
# out a download.
_CLOSE_S = 3


class Demand(Enum):
    """What a conversation needs just now."""

    NOTHING = auto()
    ENGINES = auto()  # the ears or the voice
    BRAIN = auto()  # a reply waits on the brain


class Scheduler:
    """Any thread may use it."""

    def __init__(self) -> None:
        self.ears = Worker("ears")
        self.voice = Worker("voice")
        self._demands: dict[object, Demand] = {}
        self._awaited: set[object] = set()
        self._lock = threading.Lock()

    def set_demand(self, conversation: object, demand: Demand, is_awaited: bool = False) -> None:
        """A conversation `is_awaited` from its user's last word to its reply's first sound."""
        with self._lock:
            if is_awaited:
                self._awaited.add(conversation)
            else:
                self._awaited.discard(conversation)
            if demand is Demand.NOTHING:
                self._demands.pop(conversation, None)
            else:
                self._demands[conversation] = demand

    def others_need(self, conversation: object) -> set[Demand]:
        with self._lock:
            return {demand for other, demand in self._demands.items() if other is not conversation}

    def is_another_awaited(self, conversation: object) -> bool:
        with self._lock:
            return bool(self._awaited - {conversation})

    def free_memory(self) -> None:
        """Give freed memory back to the system, once the ears have nothing better to do."""
        self.ears.submit(return_free_memory)

    def close(self) -> None:
        self.ears.close(_CLOSE_S)
        self.voice.close(_CLOSE_S)
