"""Runs one conversation's tool calls on other threads, so that the conversation never waits for them."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from backchat.brain.brain import ToolCall, ToolResult
from backchat.dialogue.decision import Decision
from backchat.dialogue.lookups import PendingLookup
from backchat.system.workers import Job, Jobs, OwnThreads
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from backchat.tools.tool import Effects, Tool


class Actions:
    def __init__(self, tools: Sequence[Tool], jobs: Jobs) -> None:
        self.journal = CallJournal()
        self._jobs = jobs
        self.offer(tools)

    def offer(self, tools: Sequence[Tool]) -> None:
        self.executor = ToolExecutor(tools, self.journal)

    def has_effects(self, call: ToolCall) -> bool:
        tool = self.executor.tools.get(call.name)
        return tool is not None and (tool.effects is not Effects.NONE or not tool.run)

    def is_the_clients(self, call: ToolCall) -> bool:
        tool = self.executor.tools.get(call.name)
        return tool is not None and not tool.run

    def run(self, calls: Sequence[ToolCall], on_result: Callable[[ToolResult], None]) -> None:
        """Run the calls in order on a new thread. Cutting the reply does not stop them or `on_result`."""
        executor = self.executor

        def work(job: Job) -> None:
            for call in calls:
                job.post(partial(on_result, executor.run(call)))

        self._jobs.submit(OwnThreads("calls"), work, lambda _: None, lambda _: None, cancellable=False)

    def look_up(
        self, lookup: PendingLookup, on_done: Callable[[Decision | None], None]
    ) -> Callable[[], None]:
        """Gives the function that abandons it."""
        job = self._jobs.submit(OwnThreads("lookup"), lambda _: lookup.run(), on_done, lambda _: None)
        return partial(self._jobs.abandon, job)


def with_id(call: ToolCall) -> ToolCall:
    """The call with a new id, since a model's own ids may repeat.

    Every server accepts nine letters and digits.
    """
    return replace(call, id=secrets.token_hex(5)[:9])
