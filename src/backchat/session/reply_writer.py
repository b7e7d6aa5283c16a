"""Comes up with one reply's words, from a skill's plan or from the brain, and makes its calls.

    HOLDING_QUESTION --(commit)--> WRITING --(calls)--> HOLDING_CALLS --(release or commit)--> CALLING
                                      ^                                                           |
                                      +----------------(results, for the brain)-------------------+

Any of them may lead to DONE. If a skill has a lookup to try, LOOKING_UP comes before them all.
"""

import time
from collections.abc import Callable, Sequence
from enum import Enum, auto

from backchat.brain.brain import Message, Outcome, Part, Piece, ReplyStats, ToolCall, ToolResult
from backchat.dialogue import forms
from backchat.dialogue.decision import BRAIN, Call, Decision, Move
from backchat.dialogue.dialogue import Dialogue
from backchat.dialogue.evidence import truth_instead
from backchat.dialogue.guard import ClaimGuard, Scrutiny
from backchat.language.language import Phrases
from backchat.session.actions import Actions, with_id
from backchat.session.brain_link import BrainLink
from backchat.session.events import Notice
from backchat.session.reply_text import ReplyText
from backchat.session.setup import Setup
from backchat.session.stage import Stage
from backchat.turns.events import Stakes

_MOST_ROUNDS = 4  # of calls; a model that needs more is going round in circles
_MOST_LOOKUP_S = 3.0  # a disk that has gone to sleep takes about this long
_WORKING_AFTER_S = 1.0  # a longer silence sounds like a failure


class Task(Enum):
    LOOKING_UP = auto()  # nothing is said meanwhile, since a stem could not be followed by what is found
    HOLDING_QUESTION = auto()  # asking this brain may act on the world
    WRITING = auto()
    HOLDING_CALLS = auto()
    CALLING = auto()
    DONE = auto()


class ReplyWriter:
    def __init__(
        self,
        parts: Sequence[Part],
        decision: Decision,
        reply_text: ReplyText,
        brain: BrainLink,
        dialogue: Dialogue,
        actions: Actions,
        setup: Setup,
        on_result: Callable[[ToolResult], None],
        on_request: Callable[[ToolCall], None],
        earlier_steps: Sequence[Message] = (),
    ) -> None:
        """`on_request` gets each call that the client must carry out, because its tool has no `run`."""
        self.decision = decision  # replaced by a new decision if the brain calls tools
        self.task = Task.DONE
        self.stakes = Stakes.TALK
        self.stats = ReplyStats()
        self.failure: Notice | None = None
        self.first_token_at: float | None = None
        self.sign_of_life_at = 0.0  # when the brain last said that it is still getting ready
        self._parts = parts
        self._reply_text = reply_text
        self._brain = brain
        self._dialogue = dialogue
        self._actions = actions
        self._phrases = setup.language.phrases
        self._evidence = dialogue.evidence if setup.is_brain_guarded else None
        self._guard: ClaimGuard | None = None
        self._on_result = on_result
        self._on_request = on_request
        self._earlier_steps = tuple(earlier_steps)
        self._calls: tuple[Call, ...] = ()  # those that are being held or made
        self._rounds: list[Message] = []  # the assistant's message for each round of calls that has started
        self._streamed_calls: list[ToolCall] = []
        self._awaited_results = 0
        self._working_due_at: float | None = None
        self._pieces = 0
        if decision.lookup:
            self.task = Task.LOOKING_UP
            self._lookup_due_at = time.monotonic() + _MOST_LOOKUP_S
            self._abandon_lookup = actions.look_up(
                decision.lookup, lambda found: self._begin(found or decision)
            )
        else:
            self._begin(decision)

    @property
    def by(self) -> str:
        return self.decision.by

    @property
    def reply_tokens(self) -> int:
        return self.stats.reply_tokens or self._pieces

    @property
    def waits_for_client(self) -> bool:
        return any(self._actions.is_the_clients(each.call) for each in self._calls)

    @property
    def results(self) -> tuple[ToolResult, ...]:
        return tuple(result for message in self._rounds for result in self._results_of(message))

    @property
    def _all_results(self) -> list[ToolResult]:
        """Every result in this exchange, including those that the client supplied."""
        return [part for step in self.steps for part in step.parts if isinstance(part, ToolResult)]

    @property
    def steps(self) -> tuple[Message, ...]:
        """This exchange's calls and their results, as messages for the history."""
        steps = list(self._earlier_steps)
        for message in self._rounds:
            steps.append(message)
            steps += [Message("tool", (result,)) for result in self._results_of(message)]
        return tuple(steps)

    def advance(self, stage: Stage) -> None:
        """Do whatever has become due."""
        if self.task is Task.LOOKING_UP and time.monotonic() >= self._lookup_due_at:
            self._abandon_lookup()
            self._begin(self.decision)
        elif self.task is Task.HOLDING_QUESTION and stage is Stage.COMMITTED:
            self._ask_brain()
        elif self.task is Task.HOLDING_CALLS and self._may_call(stage):
            self._call()
        elif self.task is not Task.DONE and self._working_due_at and time.monotonic() >= self._working_due_at:
            self._working_due_at = None
            self._reply_text.say(self._phrases.working or "")

    def cancel(self) -> None:
        """Stop writing. Calls that have started keep running, and their results are still reported."""
        if self.task is Task.WRITING:
            self._brain.cancel()
        elif self.task is Task.LOOKING_UP:
            self._abandon_lookup()
        self.task = Task.DONE

    def give_up(self, reason: str) -> None:
        if self.task is Task.WRITING:
            self._brain.give_up()
        self.fail(reason)

    def fail(self, reason: str, error: Exception | None = None) -> None:
        self.cancel()
        self.failure = Notice(reason, error)
        self._reply_text.apologise(self._phrases.apology)

    def _begin(self, decision: Decision) -> None:
        if decision.move is not Move.TALK:
            self._follow(decision)
        elif self._brain.traits.has_effects:
            self.stakes = Stakes.EFFECTS
            self.task = Task.HOLDING_QUESTION
        elif decision.second_chance and self._brain.traits.calls_tools:
            self._ask_for_form(forms.form_for(decision.second_chance))
        else:
            self._ask_brain()

    def _follow(self, decision: Decision) -> None:
        self.decision = decision
        self._reply_text.say(decision.say)
        if not decision.calls:
            self._finish()
            return
        self._calls = tuple(Call(with_id(each.call), each.is_voiced) for each in decision.calls)
        self.task = Task.HOLDING_CALLS
        if self._has_effects():
            self.stakes = Stakes.CLOSED_EFFECTS if decision.is_closed else Stakes.EFFECTS

    def _has_effects(self) -> bool:
        return any(self._actions.has_effects(each.call) for each in self._calls)

    def _may_call(self, stage: Stage) -> bool:
        return stage is Stage.COMMITTED or (stage is Stage.RELEASED and not self._has_effects())

    def _ask_for_form(self, form: str) -> None:
        """Have the brain fill in a skill's request that the skill could not read. None of it is spoken."""
        written: list[str] = []

        def take(piece: Piece) -> None:
            self.sign_of_life_at = time.monotonic()
            written.append(piece if isinstance(piece, str) else "")
            if forms.is_filled_in("".join(written)):
                self._brain.cancel()
                done(ReplyStats())

        def done(_: ReplyStats | Exception) -> None:
            self._working_due_at = None
            if decision := self._dialogue.decide_form(self.decision, "".join(written)):
                self._follow(decision)
            else:
                self._ask_brain()

        self.task = Task.WRITING
        self.sign_of_life_at = time.monotonic()
        self._working_due_at = time.monotonic() + _WORKING_AFTER_S
        self._brain.reply([*self._parts, form], (), take, done)

    def _ask_brain(self) -> None:
        self._guard = self._evidence.guard_for(self.decision, self._all_results) if self._evidence else None
        if self._has_nothing_to_add():
            self._brain_done(ReplyStats())
            return
        self.task = Task.WRITING
        self.sign_of_life_at = time.monotonic()
        is_task = self.steps or self.decision.scrutiny is Scrutiny.TASK
        stem = "" if is_task else self._brain.history.stem_for(self._parts)
        self._brain.reply(self._parts, self.steps, self._take_piece, self._brain_done, stem)
        if stem:
            # The space says that the stem's last word is whole.
            self._reply_text.write_stem(self._guarded(f"{stem} "))

    def _guarded(self, text: str) -> str:
        return self._guard.feed(text) if self._guard else text

    def _take_piece(self, piece: Piece) -> None:
        if isinstance(piece, ToolCall):
            self._streamed_calls.append(piece)
        elif piece:
            self.first_token_at = self.first_token_at or time.monotonic()
            self._pieces += 1
            self._reply_text.write(self._guarded(piece))
            if self._has_nothing_to_add():
                self._brain.cancel()
                self._brain_done(ReplyStats())
        else:
            self.sign_of_life_at = time.monotonic()

    def _has_nothing_to_add(self) -> bool:
        """Whether the guard has stopped the reply, and the rest of it is of no use."""
        if not (self._evidence and self._guard and self._guard.stopped_at is not None):
            return False
        # "I'll do that" may be followed by the call that does it, and probabilities come only at the end.
        may_be_doubted = self._guard.passed_words > 0 and self._evidence.is_of_fact(self.decision)
        return not (self._brain.history.offers_tools or may_be_doubted)

    def _brain_done(self, ending: ReplyStats | Exception) -> None:
        if isinstance(ending, Exception):
            self.fail(str(ending).partition("\n")[0] or type(ending).__name__, ending)
            return
        self.stats = ending
        calls = tuple(self._streamed_calls)
        self._streamed_calls.clear()
        if self._guard:
            self._reply_text.write(self._guard.finish())
        if not calls:
            self._reply_text.say(self._last_words())
            self._finish()
        elif len(self._rounds) >= _MOST_ROUNDS:
            self.fail(f"the brain was still calling tools after {_MOST_ROUNDS} rounds")
        else:
            self._reply_text.flush()
            self._follow(self._dialogue.decide_calls(self.decision, calls))

    def _last_words(self) -> str:
        """What follows the brain's own words: the truth in place of a claim, or doubt of an answer."""
        if not (self._evidence and self._guard):
            return ""
        if self._guard.stopped_at is not None:
            self._reply_text.break_off()
            if instead := truth_instead(self._guard, self.decision, self._all_results):
                return instead
        return "" if self.steps else self._evidence.doubt_after(self.decision, self.stats.tokens)

    def _call(self) -> None:
        calls = tuple(each.call for each in self._calls)
        self._rounds.append(Message("assistant", calls))
        self.task = Task.CALLING
        own = [call for call in calls if not self._actions.is_the_clients(call)]
        self._awaited_results = len(own)
        if own:
            self._actions.run(own, self._take_result)
        for call in filter(self._actions.is_the_clients, calls):
            self._on_request(call)
        if not own:
            self._finish()
        elif not self.decision.say and len(self._rounds) == 1:
            self._working_due_at = time.monotonic() + _WORKING_AFTER_S

    def _take_result(self, result: ToolResult) -> None:
        self._on_result(result)
        if self.task is not Task.CALLING:  # the reply was cut meanwhile
            return
        self._awaited_results -= 1
        is_voiced = Call(result.call, is_voiced=True) in self._calls
        if self.by != BRAIN and (is_voiced or result.outcome is not Outcome.DONE):
            self._reply_text.say(spoken_result(result, self._phrases))
        if self._awaited_results:
            return
        self._working_due_at = None
        if self.by != BRAIN or self.waits_for_client:
            self._finish()
        elif failed := self._failed_effects():
            # Say the failure directly. If the brain were told of it, it might try again or claim success.
            self._reply_text.say(spoken_failure(failed[0], self._phrases))
            self._finish()
        else:
            self._ask_brain()

    def _failed_effects(self) -> list[ToolResult]:
        results = self._results_of(self._rounds[-1])
        return [
            each
            for each in results
            if each.outcome is not Outcome.DONE and self._actions.has_effects(each.call)
        ]

    def _results_of(self, message: Message) -> list[ToolResult]:
        calls = [part for part in message.parts if isinstance(part, ToolCall)]
        return [self._actions.journal.result_of(call) for call in calls]

    def _finish(self) -> None:
        self.task = Task.DONE
        self._reply_text.end()


def spoken_result(result: ToolResult, phrases: Phrases) -> str:
    """What to say for a skill's tool, whose result is already a sentence to speak."""
    if result.outcome is Outcome.UNKNOWN:
        return phrases.outcome_unknown or result.content
    return result.content


def spoken_failure(result: ToolResult, phrases: Phrases) -> str:
    """What to say when any other tool fails. Its result is not written to be spoken, so use a set phrase."""
    phrase = phrases.outcome_unknown if result.outcome is Outcome.UNKNOWN else phrases.apology
    return phrase or result.content
