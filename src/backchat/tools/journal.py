"""What a conversation has set out to do. A call is written here before it runs, so it can run only once."""

import threading

from backchat.brain.brain import Outcome, ToolCall, ToolResult

_MOST_ENTRIES = 1000  # far more than any history holds


class CallJournal:
    """Any thread may use it."""

    def __init__(self) -> None:
        self._results: dict[str, ToolResult] = {}
        self._lock = threading.Lock()

    def begin(self, call: ToolCall) -> bool:
        """False if the call has been begun before."""
        with self._lock:
            if call.id in self._results:
                return False
            self._results[call.id] = unanswered(call)
            if len(self._results) > _MOST_ENTRIES:
                del self._results[next(iter(self._results))]
            return True

    def finish(self, result: ToolResult) -> None:
        with self._lock:
            self._results[result.call.id] = result

    def result_of(self, call: ToolCall) -> ToolResult:
        with self._lock:
            return self._results.get(call.id) or unanswered(call)


def unanswered(call: ToolCall) -> ToolResult:
    return ToolResult(call, Outcome.UNKNOWN, "No result has come, so it may or may not have been done.")
