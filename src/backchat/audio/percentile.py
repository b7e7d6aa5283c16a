"""A level that outliers do not move."""

from collections import deque


class Percentile:
    """Of the latest `count` values, brought up to date with every tenth."""

    def __init__(self, count: int, share: float, first: float) -> None:
        self.value = first
        self._values: deque[float] = deque(maxlen=count)
        self._share = share
        self._added = 0

    def add(self, value: float) -> None:
        self._values.append(value)
        self._added += 1
        if self._added % 10 == 0:
            self.value = sorted(self._values)[int(self._share * len(self._values))]
