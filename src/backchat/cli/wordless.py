"""Takes people's words out of whatever is bound for a log."""

import logging
import traceback
from dataclasses import replace
from types import TracebackType

from backchat.brain.brain import ToolCall, ToolResult
from backchat.errors import BackchatError
from backchat.session import events
from backchat.session.events import Event

_ExcInfo = tuple[type[BaseException], BaseException, TracebackType | None] | tuple[None, None, None]


def without_words(event: Event) -> Event | None:
    """What a log may show of an event. A kind that is not listed here is not shown at all."""
    match event:
        case events.PhaseChanged() | events.Wake() | events.Debug(quotes_user=False):
            return event
        case events.Debug(group):
            return events.Debug(group, "words were heard; --cap-log shows them")
        case events.Notice(_, error) if error and not isinstance(error, BackchatError):
            return events.Notice(
                f"something failed with {type(error).__name__}; --cap-log shows its message", error
            )
        case events.Notice():
            return event
        case events.ToolUsed(result):
            return events.ToolUsed(ToolResult(ToolCall(result.call.name, {}), result.outcome, ""))
        case events.TimersChanged(timers):
            return events.TimersChanged(tuple(replace(timer, name="") for timer in timers))
        case events.TurnReport():
            return replace(event, heard=None, said="", clause_ends_s=(), results=())
    return None


class WordlessFormatter(logging.Formatter):
    """Logs an exception's kind and place, and not its message, which may quote anyone."""

    def formatException(self, ei: _ExcInfo) -> str:
        _, error, trace = ei
        return "".join(traceback.format_tb(trace)) + type(error).__name__
