"""What a conversation can do: which plan a request gets, which calls need a yes, and running them."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from backchat.brain.brain import ToolCall, ToolResult
from backchat.language import Language
from backchat.language.words import words_of
from backchat.skills.router import Router
from backchat.skills.skill import Plan, Request
from backchat.system.workers import Job, Jobs, OwnThreads
from backchat.tools.executor import ToolExecutor
from backchat.tools.journal import CallJournal
from backchat.tools.tool import Effects, Tool

_CONFIRM_WITHIN_S = 20  # a later "yes" may be meant for someone else

_ANSWER_WORDS = 3
_ONLY_INFORM = ("clock", "maths", "convert")


@dataclass(frozen=True)
class Decision:
    """What to do about a request. With no plan, the brain answers it."""

    plan: Plan | None = None
    confirmed: bool = False  # the request was the yes that this plan waited for


class Actions:
    def __init__(self, router: Router, tools: Sequence[Tool], language: Language, jobs: Jobs) -> None:
        """`tools` are the user's own, besides the skills'."""
        self.journal = CallJournal()
        self.brain_asked = False  # the last reply was the brain's, and ended in a question
        self._language = language
        self._jobs = jobs
        self._unconfirmed: Plan | None = None
        self._asked_at = 0.0
        self.offer(router, tools)

    def offer(self, router: Router, tools: Sequence[Tool]) -> None:
        self._router = router
        self._executor = ToolExecutor([*router.tools, *tools], self.journal)

    def vocabulary(self) -> Sequence[str]:
        return self._router.vocabulary()

    def follows_up(self, request: Request) -> bool:
        return self._router.follows_up(request)

    def decide(self, request: Request) -> Decision:
        """This leaves no trace."""
        waiting, words = self._unconfirmed, words_of(request.text)
        if waiting and time.monotonic() - self._asked_at < _CONFIRM_WITHIN_S:
            if self._language.is_yes(words):
                return Decision(waiting, confirmed=True)
            if self._language.is_no(words):
                return Decision(Plan(waiting.by, say=self._language.phrases.not_done or ""))
        plan = self._router.plan(request)
        if self.brain_asked and len(words) <= _ANSWER_WORDS and plan and plan.by in _ONLY_INFORM:
            return Decision()  # "Monday" answers the brain's question, and asks for no date
        return Decision(plan)

    def commit(self, decision: Decision) -> None:
        self._unconfirmed = None
        self._router.commit(decision.plan)

    def question_about(self, calls: Sequence[ToolCall]) -> str | None:
        """What must be asked aloud before these calls, if anything."""
        questions = []
        for call in calls:
            tool = self._executor.tools.get(call.name)
            if tool and tool.run and tool.needs_consent(call.arguments):
                questions.append(self._question(tool, call))
        return " ".join(questions) or None

    def await_yes(self, plan: Plan) -> None:
        """The user has heard the question about this plan."""
        self._unconfirmed = plan
        self._asked_at = time.monotonic()

    def withdraw_question(self) -> None:
        """Something else has been said since, to which a "yes" might be the answer."""
        self._unconfirmed = None

    def has_effects(self, call: ToolCall) -> bool:
        tool = self._executor.tools.get(call.name)
        return tool is not None and (tool.effects is not Effects.NONE or not tool.run)

    def is_the_clients(self, call: ToolCall) -> bool:
        tool = self._executor.tools.get(call.name)
        return tool is not None and not tool.run

    def run(self, calls: Sequence[ToolCall], on_result: Callable[[ToolResult], None]) -> None:
        """In order, on a thread of their own. No cut cancels them, so `on_result` hears of each."""
        executor = self._executor

        def work(job: Job) -> None:
            for call in calls:
                job.post(partial(on_result, executor.run(call)))

        self._jobs.submit(OwnThreads("calls"), work, lambda _: None, lambda _: None, cancellable=False)

    def _question(self, tool: Tool, call: ToolCall) -> str:
        if tool.question:
            with suppress(Exception):  # a model's arguments may not be what the tool's author expects
                return tool.question(call.arguments)
        name = " ".join(words_of(call.name)).capitalize()
        action = ", ".join([name, *(f"{key} {value}" for key, value in call.arguments.items())])
        return (self._language.phrases.confirm or "{action}?").format(action=action)


def with_ids(calls: Sequence[ToolCall]) -> tuple[ToolCall, ...]:
    """A model's own ids may repeat. Nine letters and digits is the one form that every server takes."""
    return tuple(replace(call, id=secrets.token_hex(5)[:9]) for call in calls)
