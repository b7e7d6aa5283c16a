"""Carries out what was put off in a room that nothing is connected to, such as a closed page."""

import logging
import threading
from collections.abc import Callable, Sequence

from backchat.errors import log_exception
from backchat.session.errands import run_errand
from backchat.skills.rooms.directory import Rooms
from backchat.skills.rooms.room import Room
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from backchat.tools.tool import Tool

_LOOK_EVERY_S = 1.0

_log = logging.getLogger(__name__)


class Caretaker:
    """It works on a thread of its own until it is closed. A room that is connected runs its own errands."""

    def __init__(self, rooms: Rooms, tools_in: Callable[[Room], Sequence[Tool]]) -> None:
        self._rooms = rooms
        self._tools_in = tools_in
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._work, name="caretaker", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._thread.join(_LOOK_EVERY_S)

    def _work(self) -> None:
        while not self._closed.wait(_LOOK_EVERY_S):
            for room in self._rooms.of_household:
                try:
                    # Another process may have the sound card, and can then say if something goes wrong.
                    if not room.announce and room is not self._rooms.own:
                        self._look_after(room)
                except Exception as error:
                    log_exception(_log, "an empty room's errand raised", error)

    def _look_after(self, room: Room) -> None:
        room.schedule.keep_up()
        if not (due := room.schedule.errands_due()):
            return
        executor = ToolExecutor(self._tools_in(room), CallJournal())
        for errand in due:
            can_run = all(call.name in executor.tools for call in errand.calls)
            if can_run and run_errand(errand, room.schedule, executor):
                room.schedule.keep_as_doubtful(errand)
