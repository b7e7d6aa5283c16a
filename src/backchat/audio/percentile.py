"""A level that outliers do not move."""

from collections import deque

_PATIENCE = 30  # an interruption silences the reply in fewer hops; a speaker that was turned up goes on


class Percentile:
    """Of the latest `count` values, brought up to date with every tenth."""

    def __init__(self, count: int, share: float, first: float) -> None:
        self.value = first
        self._values: deque[float] = deque(maxlen=count)
        self._share = share
        self._added = 0
        self._suspects = 0.0

    def add(self, value: float, suspect: bool = False) -> None:
        """A `suspect` value is left out, unless there have been many lately."""
        self._suspects = min(2 * _PATIENCE, self._suspects + 1) if suspect else self._suspects * 0.98
        if suspect and self._suspects < _PATIENCE:
            return
        self._values.append(value)
        self._added += 1
        if self._added % 10 == 0:
            self.value = sorted(self._values)[int(self._share * len(self._values))]
