"""One conversation's use of the brain: its history, and one request at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from datetime import datetime
from functools import partial

from backchat.brain.brain import Brain, BrainTraits, Message, Part, Piece, ReplyStats
from backchat.brain.history import History
from backchat.brain.places import BorrowedChat, Places
from backchat.system.workers import Job, Jobs, Worker

_CLOSE_S = 0.5


class BrainLink:
    def __init__(self, brain: Brain, places: Places, history: History, jobs: Jobs) -> None:
        self.history = history
        self._brain = brain
        self._jobs = jobs
        self._places = places
        self._chat = BorrowedChat(brain, places)
        self._worker = Worker("brain")
        self._job: Job | None = None
        self._stalled: Future[None] | None = None  # completes when the worker returns from an abandoned reply
        self._prefilled: Sequence[Part] | None = None

    @property
    def traits(self) -> BrainTraits:
        return self._brain.traits

    def tidy(self) -> None:
        """Called while nobody talks: trim the history and prefill it, so that the next turn need not."""
        if self.history.tidy(datetime.now()):
            self.history_changed()
        self._prefill([], self._chat.get_ready)

    def history_changed(self) -> None:
        self._prefilled = None

    def prefill(self, parts: list[Part]) -> None:
        self._prefill(parts, self._chat.prefill)

    def _prefill(self, parts: list[Part], read: Callable[[list[Message], Callable[[], bool]], None]) -> None:
        is_stalled = self._stalled is not None and not self._stalled.done()
        if is_stalled or not self.traits.prefills or parts == self._prefilled:
            return
        messages = self.history.messages(parts, datetime.now())
        self.cancel()
        self._prefilled = parts
        # A failure here shows again when the reply is asked for, and is reported then.
        self._job = self._jobs.submit(
            self._worker, lambda job: read(messages, job.cancelled), _ignore, _ignore
        )

    def reply(
        self,
        parts: Sequence[Part],
        steps: Sequence[Message],
        on_piece: Callable[[Piece], None],
        on_done: Callable[[ReplyStats | Exception], None],
        stem: str = "",
    ) -> None:
        """Ask for a reply. `steps` are the calls that this exchange has made so far, and their results.

        If a `stem` is given, the brain continues from it, and the pieces begin after the stem and its space.
        """
        messages = self.history.messages(parts, datetime.now(), steps)
        if stem:
            messages.append(Message("assistant", (stem,)))
        if self._stalled and not self._stalled.done():
            self._leave_worker()
        chat = self._chat

        def work(job: Job) -> ReplyStats | Exception:
            is_space_due = bool(stem)

            def post(piece: Piece) -> None:
                nonlocal is_space_due
                if is_space_due and piece and isinstance(piece, str):
                    piece, is_space_due = piece.removeprefix(" "), False
                job.post(partial(on_piece, piece))

            try:
                return chat.reply(messages, post, job.cancelled)
            except Exception as error:
                return error

        self.cancel()
        self._job = self._jobs.submit(self._worker, work, on_done, _ignore)

    def cancel(self) -> None:
        self._prefilled = None
        if self._job:
            self._job.cancel()

    def give_up(self) -> None:
        """The reply has stalled, and may never return."""
        if self._job:
            self._jobs.abandon(self._job)
        self._stalled = self._worker.call(lambda: None)

    def _leave_worker(self) -> None:
        """Replace a stuck worker and its chat. The old thread closes the old chat if it ever returns."""
        self._worker.submit(self._chat.close)
        self._worker.close(0)
        self._worker = Worker("brain")
        self._chat = BorrowedChat(self._brain, self._places)
        self._stalled = None

    def close(self) -> None:
        self.cancel()
        self._worker.submit(self._chat.close)
        self._worker.close(_CLOSE_S)


def _ignore(_: object) -> None:
    pass
