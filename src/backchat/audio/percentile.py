"""A running percentile, for a level that outliers do not move."""

from collections import deque

# This many suspect values mean that the level has really changed. A user who interrupts silences the reply
# within 30 hops, whereas the echo of a speaker that was turned up goes on.
_PATIENCE = 30
_SUSPICION_KEPT = 0.98  # the count of suspect values is multiplied by this at each normal value
_VALUES_PER_SORT = 10


class Percentile:
    """`value` exceeds this `share` of the latest `count` values. Until there are some, it is `first`."""

    def __init__(self, count: int, share: float, first: float) -> None:
        self.value = first
        self._values: deque[float] = deque(maxlen=count)
        self._share = share
        self._added = 0
        self._suspects = 0.0

    def add(self, value: float, suspect: bool = False) -> None:
        """A `suspect` value is left out, unless there have been many lately."""
        if suspect:
            self._suspects = min(2 * _PATIENCE, self._suspects + 1)
            if self._suspects < _PATIENCE:
                return
        else:
            self._suspects *= _SUSPICION_KEPT
        self._values.append(value)
        self._added += 1
        if self._added % _VALUES_PER_SORT == 0:
            self.value = sorted(self._values)[int(self._share * len(self._values))]
