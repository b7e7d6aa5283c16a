"""Threads that run the engines, and the one place where their late results are dropped."""

import itertools
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from queue import Empty, PriorityQueue, SimpleQueue
from typing import TypeVar

from backchat.errors import BackchatError, Cancelled

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Worker:
    """One thread for one engine; urgent tasks go first.

    A conversation cancels its job before it submits another, so the queue holds one live task for each.
    """

    def __init__(self, name: str) -> None:
        self._tasks: PriorityQueue[tuple[int, int, Callable[[], None] | None]] = PriorityQueue()
        self._order = itertools.count()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)
        self._thread.start()

    def submit(self, task: Callable[[], None], urgent: bool = False) -> None:
        self._tasks.put((not urgent, next(self._order), task))

    def call(self, work: Callable[[], T]) -> Future[T]:
        return _call_on(self, work)

    def close(self, timeout_s: float) -> bool:
        """Finish what is queued; False if that took too long."""
        self._tasks.put((2, next(self._order), None))
        self._thread.join(timeout_s)
        return not self._thread.is_alive()

    def _run(self) -> None:
        while task := self._tasks.get()[2]:
            task()
            del task  # otherwise its audio and caches would stay in memory until the next task


class OwnThreads:
    """Stands in for a worker, and gives each task its own thread, so that slow tasks do not wait in line."""

    def __init__(self, name: str) -> None:
        self._name = name

    def submit(self, task: Callable[[], None], urgent: bool = False) -> None:
        threading.Thread(target=task, name=self._name, daemon=True).start()


def in_own_thread(name: str, work: Callable[[], T]) -> Future[T]:
    """Unlike an executor's thread, this one does not keep the process from ending."""
    return _call_on(OwnThreads(name), work)


def _call_on(worker: Worker | OwnThreads, work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def task() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    worker.submit(task)
    return future


class Doorbell:
    """Wakes one waiting thread. Unlike an `Event`, it can be rung from a signal handler on that thread."""

    def __init__(self) -> None:
        self._rings: SimpleQueue[None] = SimpleQueue()

    def ring(self) -> None:
        self._rings.put(None)

    def clear(self) -> None:
        while not self._rings.empty():
            self._rings.get()

    def wait(self, timeout_s: float) -> None:
        with suppress(Empty):
            self._rings.get(timeout=timeout_s)


class Job:
    def __init__(self, jobs: "Jobs") -> None:
        self._jobs = jobs
        self._cancelled = False

    def cancel(self) -> None:
        """Returns at once; none of the job's callbacks runs after this."""
        self._cancelled = True

    def cancelled(self) -> bool:
        return self._cancelled

    def post(self, callback: Callable[[], None]) -> None:
        """From the worker, have `callback` run on the conversation's thread."""
        self._jobs.post(self, callback, last=False)


class Jobs:
    """One conversation's work in flight."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._running: set[Job] = set()
        self._inbox: deque[tuple[Job, Callable[[], None], bool]] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._running)

    def submit(
        self,
        worker: Worker | OwnThreads,
        work: Callable[[Job], T],
        on_done: Callable[[T], None],
        on_failed: Callable[[str], None],
        urgent: bool = False,
        cancellable: bool = True,
    ) -> Job:
        """Work that is not `cancellable` runs even if the conversation ends first."""
        job = Job(self)

        def run() -> None:
            try:
                if cancellable and job.cancelled():
                    raise Cancelled
                outcome = partial(on_done, work(job))
            except Exception as error:
                if not isinstance(error, BackchatError | Cancelled):
                    _log.debug("an engine failed", exc_info=True)
                outcome = partial(on_failed, str(error).partition("\n")[0] or type(error).__name__)
            self.post(job, outcome, last=True)

        self._running.add(job)
        worker.submit(run, urgent)
        return job

    def post(self, job: Job, callback: Callable[[], None], last: bool) -> None:
        self._inbox.append((job, callback, last))
        self._wake()

    def deliver(self) -> None:
        while self._inbox:
            job, callback, last = self._inbox.popleft()
            if last:
                self._running.discard(job)
            if not job.cancelled():
                callback()

    def abandon(self, job: Job) -> None:
        """Cancel a job that may never return, and stop counting it as work in flight."""
        job.cancel()
        self._running.discard(job)

    def cancel_all(self) -> None:
        for job in self._running:
            job.cancel()
