"""One conversation's use of the brain: its history, and one request at a time."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from backchat.assistant import Engines
from backchat.brain.brain import Part, ReplyStats
from backchat.brain.history import History
from backchat.system.workers import Job, Jobs, Worker

_CLOSE_S = 0.5


class Mind:
    def __init__(self, engines: Engines, jobs: Jobs) -> None:
        self.history = History(engines.settings, engines.brain.traits)
        self._brain = engines.brain
        self._jobs = jobs
        self._chat = engines.brain.chat()
        self._worker = Worker("brain")
        self._job: Job | None = None
        self._prefilled: Sequence[Part] | None = None

    def tidy(self) -> None:
        """While nobody talks: do now whatever the next turn would otherwise wait for."""
        if self.history.tidy(datetime.now()) or self._prefilled != []:
            self._prefilled = None
            self.prefill([])

    def prefill(self, parts: list[Part]) -> None:
        if self._brain.traits.prefills and parts != self._prefilled:
            messages = self.history.messages(parts, datetime.now())
            self.cancel()
            self._prefilled = parts
            # A failure here shows again when the reply is asked for, and is reported then.
            self._job = self._jobs.submit(
                self._worker, lambda job: self._chat.prefill(messages, job.cancelled), _ignore, _ignore
            )

    def reply(
        self,
        parts: list[Part],
        on_text: Callable[[str], None],
        on_done: Callable[[ReplyStats], None],
        on_failed: Callable[[str], None],
    ) -> None:
        messages = self.history.messages(parts, datetime.now())

        def work(job: Job) -> ReplyStats:
            return self._chat.reply(messages, lambda text: job.post(partial(on_text, text)), job.cancelled)

        self.cancel()
        self._job = self._jobs.submit(self._worker, work, on_done, on_failed)

    def cancel(self) -> None:
        self._prefilled = None
        if self._job:
            self._job.cancel()

    def close(self) -> None:
        self.cancel()
        self._worker.submit(self._chat.close)
        self._worker.close(_CLOSE_S)


def _ignore(_: object) -> None:
    pass
