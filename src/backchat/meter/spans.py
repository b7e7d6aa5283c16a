"""Stretches of time: joining them, and finding one."""

from bisect import bisect_left
from collections.abc import Sequence

from backchat.meter.timeline import Span


def join(spans: Sequence[Span], gap_s: float) -> list[Span]:
    joined: list[Span] = []
    for span in spans:
        if joined and span.start_s - joined[-1].end_s < gap_s:
            joined[-1] = Span(joined[-1].start_s, max(span.end_s, joined[-1].end_s))
        else:
            joined.append(span)
    return joined


class Spans:
    """Spans in order, searchable by time."""

    def __init__(self, spans: Sequence[Span]) -> None:
        self.all = spans
        self._starts = [span.start_s for span in spans]

    def last_begun(self, moment_s: float) -> Span | None:
        index = bisect_left(self._starts, moment_s)
        return self.all[index - 1] if index else None

    def starting(self, start_s: float, end_s: float) -> Sequence[Span]:
        return self.all[bisect_left(self._starts, start_s) : bisect_left(self._starts, end_s)]
