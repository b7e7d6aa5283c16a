"""When to say "mm-hm". A nod fits inside a wait that is already decided, so it never delays an answer."""

from backchat.settings.turns import Nod
from backchat.turns.commands import Backchannel, BackchannelWithheld

_EARLIEST_MS = 200  # sooner would clip a word that is still ending
_LATEST_MS = 450  # later sounds like the start of an answer
_LEAST_HEARD = 0.8  # this share of a nod must fit in the wait; the answer cuts off the rest


class Nods:
    def __init__(self, settings: Nod) -> None:
        self._settings = settings
        self._last_ms = -settings.gap_ms
        self._turn_started_ms = -1
        self._in_turn = 0

    def is_time(self, quiet_ms: int) -> bool:
        return _EARLIEST_MS <= quiet_ms <= _LATEST_MS

    def consider(
        self, now_ms: int, turn_started_ms: int, spare_ms: int, mid_thought: bool
    ) -> Backchannel | BackchannelWithheld:
        """`spare_ms` is how much longer the machine will wait in any case."""
        settings, talked_ms = self._settings, now_ms - turn_started_ms
        if turn_started_ms != self._turn_started_ms:
            self._turn_started_ms = turn_started_ms
            self._in_turn = 0
        objections = {
            "too early in the turn": talked_ms < settings.after_ms,
            "too soon after the last": now_ms - self._last_ms < settings.gap_ms,
            "enough for one turn": self._in_turn >= settings.per_turn,
            "no sign that more is coming": not mid_thought and talked_ms < settings.mono_ms,
            "it would delay the answer": spare_ms < settings.len_ms * _LEAST_HEARD,
        }
        for reason, holds in objections.items():
            if holds:
                return BackchannelWithheld(reason)
        self._last_ms = now_ms
        self._in_turn += 1
        return Backchannel("mid-thought" if mid_thought else "monologue")
