"""What the dialogue remembers of the last few exchanges, and how far back each kind of sentence may reach."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from backchat.dialogue import english
from backchat.dialogue.decision import BRAIN, Consent, Decision, Move
from backchat.dialogue.guard import Scrutiny
from backchat.dialogue.questions import OpenQuestion
from backchat.dialogue.reading import Reading
from backchat.language.punctuation import ends_in_question
from backchat.skills.skill import Refusal, Subject

_CONSENT_S = 20.0  # a later "yes" may be meant for someone else
_FRESH_S = 45.0  # long enough to hear a reply and think; a stray "five" after that is about something else
_RECENT_S = 300.0  # people say "cancel it" or "and eggs" minutes later, and still mean the same thing
_MOST_EXCHANGES = 6  # further back, nobody expects "it" to be understood


@dataclass(frozen=True)
class Past:
    """One exchange."""

    decision: Decision
    at: float
    said: str = ""
    # The likeliest first. Those in one group are as likely as each other.
    subjects: tuple[tuple[Subject, ...], ...] = ()
    question: OpenQuestion | Consent | None = None

    @property
    def readings(self) -> tuple[Reading, ...]:
        return self.decision.readings

    @property
    def refusal(self) -> Reading | None:
        """The refusal of a whole subject, if that is what it was."""
        last = self.readings[-1] if self.readings else None
        return last if last and isinstance(last.plan, Refusal) and last.plan.lasts else None

    @property
    def is_aside(self) -> bool:
        """It has changed no subject. It is a "thanks", or an announcement such as a ring."""
        text = self.decision.text
        if self.readings or self.decision.move is Move.DISMISSAL:
            return False
        return not text or english.is_pleasantry(text)


class Memory:
    def __init__(self, now: Callable[[], float]) -> None:
        self.now = now
        self._pasts: deque[Past] = deque(maxlen=_MOST_EXCHANGES)

    def add(self, past: Past) -> None:
        self._pasts.append(past)

    def take_last(self) -> Past | None:
        return self._pasts.pop() if self._pasts else None

    def clear(self) -> None:
        self._pasts.clear()

    @property
    def last(self) -> Past | None:
        """The exchange just before this one, whatever it was."""
        return self._pasts[-1] if self._pasts and self.is_fresh(self._pasts[-1]) else None

    def is_fresh(self, past: Past) -> bool:
        return self.now() - past.at < _FRESH_S

    def recent(self) -> Iterator[Past]:
        """The latest first, without asides. Nothing before a declined subject is referred to after it."""
        for past in reversed(self._pasts):
            if self.now() - past.at >= _RECENT_S:
                return
            if not past.is_aside:
                yield past
            if past.refusal:
                return

    @property
    def latest(self) -> Past | None:
        return next(self.recent(), None)

    @property
    def refusal(self) -> Reading | None:
        """Of a whole subject, if the talk has not moved on from it since."""
        for past in self.recent():
            if past.decision.move is not Move.TALK or past.decision.scrutiny is not Scrutiny.TASK:
                return past.refusal
        return None

    @property
    def consent(self) -> Consent | None:
        last = self.last
        is_open = last is not None and self.now() - last.at < _CONSENT_S
        return last.question if last and is_open and isinstance(last.question, Consent) else None

    @property
    def open_question(self) -> OpenQuestion | None:
        """One that asks for a detail outlasts one other exchange. After that exchange, "yes" is no answer."""
        last = self.last
        if not last or last.question:
            return last.question if last and isinstance(last.question, OpenQuestion) else None
        earlier = self._pasts[-2] if len(self._pasts) > 1 else None
        question = earlier.question if earlier and self.is_fresh(earlier) else None
        if not isinstance(question, OpenQuestion) or not question.gap or self.has_asked:
            return None
        is_other_answer = last.readings and all(
            each.skill is not question.gap.skill for each in last.readings
        )
        is_elsewhere = last.is_aside or last.decision.move is Move.TALK or is_other_answer
        return replace(question, proposals=()) if is_elsewhere else None

    @property
    def has_asked(self) -> bool:
        """Whether the last reply was a question. Only the brain's own words can show that of the brain."""
        last = self.last
        return last is not None and (last.question is not None or ends_in_question(last.said))

    def answers_the_brain(self, text: str) -> bool:
        """As "Monday" does after "Which day suits you?"."""
        last = self.last
        return last is not None and last.decision.by == BRAIN and self.has_asked and english.is_scrap(text)
