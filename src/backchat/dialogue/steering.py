"""Takes "stop", "louder" and "never mind", which name no object. They are for whatever is going on."""

from backchat.dialogue import english
from backchat.dialogue.deciding import Decider
from backchat.dialogue.decision import CONTROL, Decision, Move
from backchat.dialogue.memory import Memory
from backchat.dialogue.requests import Requests
from backchat.dialogue.router import Router
from backchat.dialogue.topics import Topic
from backchat.language import Language
from backchat.language.words import words_of
from backchat.skills.parsing.words import is_aside, tidy
from backchat.skills.skill import Attention

SILENCE = Decision(Move.DISMISSAL, CONTROL)  # which also ends a ring, with no reply to wait for


class Steering:
    def __init__(
        self, router: Router, requests: Requests, decider: Decider, memory: Memory, language: Language
    ) -> None:
        self._router = router
        self._requests = requests
        self._decider = decider
        self._memory = memory
        self._language = language

    def decide(self, text: str) -> Decision | None:
        is_stop = self._language.is_stop(words_of(text))
        is_ringing = self._router.attention() is Attention.URGENT
        if is_stop and is_ringing:
            return SILENCE
        has_just_acted = (last := self._memory.last) and any(map(self._decider.has_effects, last.readings))
        if english.is_withdrawal(text) or (has_just_acted and english.is_second_thought(text)):
            return self._withdrawn(text)
        if english.withdraws_itself(text) and not is_stop:
            return self._decider.not_done(CONTROL)
        if is_stop:
            reading = self._router.read_for_attention(text) or self._router.read_as_example(text)
            return self._decider.decision(reading) if reading else SILENCE
        if is_ringing or english.is_steering(text):
            # The lamp that was just switched on is a nearer "it" than music that has played for an hour.
            just_now = [last] if last and not is_ringing else []
            if decision := self._requests.referring(text, just_now, Topic()):
                return decision
            if reading := self._router.read_for_attention(text):
                return self._decider.decision(reading)
        return Decision() if is_aside(tidy(text)) else None

    def _withdrawn(self, text: str) -> Decision:
        """Takes back the last action. With none to take back, "cancel that" may name an earlier thing."""
        latest = self._memory.latest
        if latest and latest.question:
            return SILENCE
        just_read = latest.readings if latest and self._memory.is_fresh(latest) else ()
        done = [reading for reading in just_read if self._decider.has_effects(reading)]
        if done and all(reading.action and reading.action.undo for reading in done):
            return self._decider.undoing(done)
        if decision := self._requests.referring(text, list(self._memory.recent()), Topic()):
            return decision
        if done:
            return Decision(Move.REFUSAL, CONTROL, "That's already done, and I can't undo it.")
        return (
            Decision(Move.ANSWER, CONTROL, "There's nothing to undo.")
            if "undo" in words_of(text)
            else SILENCE
        )
