"""Runs scheduled tool calls (errands) when they are due. Nothing is said unless one fails."""

from collections.abc import Callable
from functools import partial

from backchat.brain.brain import Outcome
from backchat.errors import BackchatError
from backchat.session.actions import Actions, with_id
from backchat.session.inputs import Say
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Errand, skill_of
from backchat.skills.schedule.later import NEEDS_CONSENT, may_run_later
from backchat.system.workers import Job, Jobs, OwnThreads
from backchat.tools.executor import ToolExecutor


class Errands:
    """Each conversation has its own. If several share a schedule, only one of them runs each errand."""

    def __init__(
        self, schedule: Schedule, actions: Actions, jobs: Jobs, announce: Callable[[Say], None]
    ) -> None:
        self._schedule = schedule
        self._actions = actions
        self._jobs = jobs
        self._announce = announce
        self._is_running = False

    def advance(self) -> None:
        """Start the next errand that is due.

        They run one at a time, so that "on" and "off" keep their order.
        """
        if self._is_running:
            return
        executor = self._actions.executor
        for errand in self._schedule.errands_due():
            # If this conversation lacks the tools, another may have them. If none does, the errand is
            # reported as missed.
            if all(call.name in executor.tools for call in errand.calls):
                self._is_running = True
                work = partial(self._work, errand, executor)
                self._jobs.submit(OwnThreads("errand"), work, self._ended, self._ended, cancellable=False)
                return

    def _work(self, errand: Errand, executor: ToolExecutor, job: Job) -> None:
        if failure := run_errand(errand, self._schedule, executor):
            job.post(partial(self._announce, Say(failure, skill_of([errand]))))

    def _ended(self, _: object) -> None:
        self._is_running = False


def run_errand(errand: Errand, schedule: Schedule, executor: ToolExecutor) -> str | None:
    """Run the errand, and return what to say if it failed. This blocks on the disk and on the calls."""
    lead = f"I was going to {errand.deed}."
    try:
        if not schedule.claim(errand):
            return None
    except BackchatError:
        schedule.finish(errand)
        return f"{lead} I couldn't save my schedule, so I haven't."
    try:
        calls = [each.as_call() for each in errand.calls]
        if not all(may_run_later(call, executor.tools) for call in calls):
            return f"{lead} {NEEDS_CONSENT}"
        results = [executor.run(with_id(call)) for call in calls]
    finally:
        schedule.finish(errand)
    failures = [result.content for result in results if result.outcome is not Outcome.DONE]
    return " ".join([lead, *failures]) if failures else None
