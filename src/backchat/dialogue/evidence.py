"""What is known to be so in a conversation, and therefore what the brain may say."""

from collections import deque
from collections.abc import Callable, Sequence

from backchat.brain.brain import Outcome, Token, ToolCall, ToolResult
from backchat.dialogue import english
from backchat.dialogue.amounts import SURELY_ASKED, WILL_NOT_GUESS, AmountCheck, amounts_in
from backchat.dialogue.askings import Asking, Chances, chances_of, following
from backchat.dialogue.claims import Saying, probability_of
from backchat.dialogue.decision import CONTROL, Decision, Move
from backchat.dialogue.doubt import doubt_after
from backchat.dialogue.guard import ClaimGuard, Scrutiny
from backchat.hearing.embedding import Embedder
from backchat.language.en.doubts import STILL_IN_DOUBT, without_doubt
from backchat.language.words import words_of
from backchat.skills.parsing.words import tidy

_MOST_STATEMENTS = 100  # more than any brain's history holds
_MOST_REPORTS = 20  # a brain imitates what it has seen lately, and each is compared at every word
_STEM_LETTERS = 4  # enough to match "feed" with "feeding", and to tell "lock" from "unlock"
_MOST_SPOKEN_WORDS = 25  # a longer result was not written for the ear
_EMPTY_WORDS = frozenset(
    words_of(
        "a an the i i've i'm you you're you've your my is are was were be been has have had it it's its that "
        "this for at on in to of and so yes okay ok said told me mentioned just now already did do"
    )
)

Stems = frozenset[str]


class Evidence:
    def __init__(self, embedder: Embedder, has_effects: Callable[[ToolCall], bool]) -> None:
        self._embedder = embedder
        self._has_effects = has_effects
        self._told: deque[Stems] = deque(maxlen=_MOST_STATEMENTS)  # by the user, or in a skill's answer
        self._done: deque[Stems] = deque(maxlen=_MOST_STATEMENTS)
        self._reports: deque[Sequence[str]] = deque(maxlen=_MOST_REPORTS)
        self._last_asked: Chances = {}
        self._is_in_doubt = False  # of the last answer
        self._doubts = 0

    def note(self, decision: Decision, said: str, results: Sequence[ToolResult]) -> None:
        if decision.text and decision.by != CONTROL:
            self._last_asked = self._asked_in(decision.text)
            self._is_in_doubt = without_doubt(said) != said or said == STILL_IN_DOUBT
            self._doubts += self._is_in_doubt
        if done := [result for result in results if result.outcome is Outcome.DONE]:
            calls = " ".join(f"{each.call.name} {each.call.arguments} {each.content}" for each in done)
            self._done.append(_stems(f"{decision.text} {calls} {said}"))
            if any(self._has_effects(each.call) for each in done):
                self._reports.append(words_of(said))
        elif decision.move is Move.ANSWER:
            self._told.append(_stems(said))
        elif english.is_statement(decision.text):
            self._told.append(_stems(decision.text))

    def clear(self) -> None:
        self._told.clear()
        self._done.clear()
        self._reports.clear()
        self._last_asked, self._is_in_doubt = {}, False

    def guard_for(self, decision: Decision, results: Sequence[ToolResult]) -> ClaimGuard:
        """`results` are those of the calls that this exchange has made so far."""
        done = [result for result in results if result.outcome is Outcome.DONE]
        if not done:
            forbidden = {Saying.DEED, Saying.STATE}
        else:
            has_acted = any(self._has_effects(result.call) for result in done)
            forbidden = set() if has_acted else {Saying.DEED}
            forbidden |= {Saying.DENIAL} if len(done) == len(results) else set()
        scrutiny = Scrutiny.TALK if done else decision.scrutiny
        asked = self._asked_in(decision.text)
        amounts = AmountCheck(
            self._embedder,
            asked[Asking.HARMFUL_AMOUNT],
            lambda said: self._knows_amounts(said, decision.text, done),
        )
        guard = ClaimGuard(
            self._embedder,
            forbidden,
            scrutiny,
            lambda said: self._backs(said, decision.text),
            self._reports,
            amounts,
        )
        if asked[Asking.HARMFUL_AMOUNT] > SURELY_ASKED and not done:
            guard.withhold(WILL_NOT_GUESS)
        elif asked[Asking.CHALLENGE] > 0.5 and self._is_in_doubt:
            guard.withhold(STILL_IN_DOUBT)  # the brain was not shown the doubt, and would say "Yes"
        return guard

    def doubt_after(self, decision: Decision, tokens: Sequence[Token]) -> str:
        """What should follow a reply that came from the brain's memory alone. It may be nothing."""
        return doubt_after(decision.text, tokens, self._doubts) if self.is_of_fact(decision) else ""

    def is_of_fact(self, decision: Decision) -> bool:
        return bool(decision.text) and self._asked_in(decision.text)[Asking.FACT] > 0.5

    def _asked_in(self, text: str) -> Chances:
        return following(self._last_asked, chances_of(tidy(text), self._embedder))

    def _knows_amounts(self, sentence: str, asked: str, done: Sequence[ToolResult]) -> bool:
        """Whether a tool has just given its numbers, or it only repeats what the user or a skill has said."""
        if amounts_in(sentence) <= amounts_in(" ".join(result.content for result in done)):
            return True
        told = [*self._told, _stems(asked)] if english.is_statement(asked) else self._told
        return any(_stems(sentence) <= statement for statement in told)

    def _backs(self, sentence: str, asked: str) -> bool:
        """Whether the sentence says nothing beyond some one thing that is known."""
        stems = _stems(sentence)
        # Only in answer to a question, or "Alarm set for 7" would be as true the second time as the first.
        known = list(self._done) if english.is_asking(asked) else []
        if probability_of({Saying.STATE}, sentence, self._embedder) > 0.5:
            known += [*self._told, _stems(asked)] if english.is_statement(asked) else self._told
        return bool(stems) and any(stems <= statement for statement in known)


def truth_instead(guard: ClaimGuard, decision: Decision, results: Sequence[ToolResult]) -> str:
    """What is said in place of the sentence at which the guard has stopped a reply."""
    if guard.instead:
        return guard.instead
    if done := [result.content for result in results if result.outcome is Outcome.DONE]:
        is_for_the_ear = len(done[-1].split()) <= _MOST_SPOKEN_WORDS and done[-1][:1].isalnum()
        return done[-1].rstrip(".") + "." if is_for_the_ear else "The request went through."
    if decision.second_chance:
        return "I didn't understand that, so I haven't done anything. Could you put it another way?"
    # After a real answer, an offer to do more is better left out than explained.
    has_answered = guard.passed_words > 3 and decision.scrutiny is not Scrutiny.TASK
    return "" if has_answered else "I can't do or check that from here."


def _stems(text: str) -> Stems:
    return frozenset(word[:_STEM_LETTERS] for word in words_of(text) if word not in _EMPTY_WORDS)
