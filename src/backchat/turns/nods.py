"""When to say "mm-hm". Only inside a wait that the machine has already decided on, so it costs no time."""

from backchat.settings.turns import Nod as NodSettings
from backchat.turns.events import Nod, NodWithheld

EARLIEST_MS = 200  # sooner would clip a word that is still ending
LATEST_MS = 450  # later sounds like the start of an answer
_LEAST_HEARD = 0.8  # of a nod; the answer cuts off the rest


class Nods:
    def __init__(self, settings: NodSettings) -> None:
        self._settings = settings
        self._last_ms = -settings.gap_ms
        self._turn_started_ms = -1
        self._in_turn = 0

    def consider(
        self, now_ms: int, turn_started_ms: int, spare_ms: int, mid_thought: bool
    ) -> Nod | NodWithheld:
        """`spare_ms` is how much longer the machine will wait in any case."""
        settings, talked_ms = self._settings, now_ms - turn_started_ms
        if turn_started_ms != self._turn_started_ms:
            self._turn_started_ms, self._in_turn = turn_started_ms, 0
        objections = {
            "too early in the turn": talked_ms < settings.after_ms,
            "too soon after the last": now_ms - self._last_ms < settings.gap_ms,
            "enough for one turn": self._in_turn >= settings.per_turn,
            "no sign that more is coming": not mid_thought and talked_ms < settings.mono_ms,
            "it would delay the answer": spare_ms < settings.len_ms * _LEAST_HEARD,
        }
        if reason := next((reason for reason, holds in objections.items() if holds), None):
            return NodWithheld(reason)
        self._last_ms = now_ms
        self._in_turn += 1
        return Nod("mid-thought" if mid_thought else "monologue")
