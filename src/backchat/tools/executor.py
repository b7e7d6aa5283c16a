"""Runs tool calls: each once, within a time limit, with a result of bounded size."""

import logging
from collections.abc import Iterable

from backchat.brain.brain import Outcome, ToolCall, ToolResult
from backchat.errors import BackchatError, log_exception
from backchat.system.workers import in_own_thread
from backchat.tools.journal import CallJournal, unanswered
from backchat.tools.tool import OutcomeUnknown, Tool

TIMEOUT_S = 30.0  # nobody waits longer for a spoken answer
_MOST_CHARACTERS = 2000  # about 500 tokens, which a small context can spare and a CPU reads in seconds

_log = logging.getLogger(__name__)


class ToolExecutor:
    def __init__(self, tools: Iterable[Tool], journal: CallJournal) -> None:
        self.tools = {tool.schema.name: tool for tool in tools}
        self._journal = journal

    def run(self, call: ToolCall) -> ToolResult:
        """Blocks until there is a result or the time is up. A call that timed out is not tried again."""
        if not self._journal.begin(call):
            return self._journal.result_of(call)
        running = in_own_thread("tool", lambda: self._attempt(call))
        try:
            result = running.result(TIMEOUT_S)
        except TimeoutError:
            result = unanswered(call)
        self._journal.finish(result)
        return result

    def _attempt(self, call: ToolCall) -> ToolResult:
        tool = self.tools.get(call.name)
        if not (tool and tool.run):
            return ToolResult(call, Outcome.FAILED, f"There is no tool called {call.name}.")
        try:
            return ToolResult(call, Outcome.DONE, _bounded(tool.run(call.arguments)))
        except OutcomeUnknown as error:
            return ToolResult(call, Outcome.UNKNOWN, _bounded(str(error)))
        except BackchatError as error:
            return ToolResult(call, Outcome.FAILED, _bounded(str(error)))
        except TimeoutError:
            return unanswered(call)
        except Exception as error:  # it may have done half of its work
            log_exception(_log, f"the tool {call.name} raised", error)
            return ToolResult(call, Outcome.UNKNOWN, f"The tool broke off with {type(error).__name__}.")


def _bounded(content: str) -> str:
    if len(content) <= _MOST_CHARACTERS:
        return content
    return content[:_MOST_CHARACTERS] + " [The rest was too long.]"
