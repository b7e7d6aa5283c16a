"""Takes a sentence as the reply to the assistant's own question. Only here are yes and no read."""

import re
from dataclasses import replace

from backchat.dialogue import english, fragments
from backchat.dialogue.deciding import Decider
from backchat.dialogue.decision import Consent, Decision
from backchat.dialogue.memory import Memory
from backchat.dialogue.questions import OpenQuestion
from backchat.language import Language
from backchat.language.words import words_of
from backchat.skills.parsing.words import is_aside, tidy
from backchat.skills.skill import Link


class Answers:
    def __init__(self, decider: Decider, memory: Memory, language: Language) -> None:
        self._decider = decider
        self._memory = memory
        self._language = language
        self._not_yet = "I haven't done it yet. " if language.code == "en" else ""

    def decide(self, text: str) -> Decision | None:
        """None if no question is open, or this does not answer it."""
        last, words = self._memory.last, words_of(text)
        if not last:
            return None
        if consent := self._memory.consent:
            if self._agrees(text, last.said):
                # A "yes" may be followed by "but", however closed the request was.
                return replace(consent.decision, is_closed=False)
            return self._decider.not_done(last.decision.by) if self._language.is_no(words) else None
        question = self._memory.open_question
        if not question or self._language.is_stop(words) or english.withdraws_itself(text):
            return None
        is_just_asked = question is last.question
        if is_just_asked and (decision := self._plain_reply(text, question, last.decision)):
            return decision
        return self._details(text, question)

    def by_its_opening(self, text: str) -> Decision | None:
        """For a sentence that nothing could read. "No, hang on, not just yet" still says no.

        The rest of a "yes, …" may limit it, so the question is asked again. A brain would say "Done".
        """
        last, first_word = self._memory.last, words_of(text)[:1]
        if not (last and last.question) or english.is_asking(text):
            return None
        opening = re.split(r"[,.!]", english.linked(text).rest)[0]
        if self._language.is_no(first_word) or self._language.is_no(words_of(opening)):
            return self._decider.not_done(last.decision.by)
        if not self._language.is_yes(first_word):
            return None
        if isinstance(last.question, Consent):
            asking = self._decider.with_consent(last.question.decision)
            return replace(asking, say=self._not_yet + asking.say)
        return replace(last.decision, calls=(), say=self._not_yet + last.question.words)

    def is_yes(self, text: str) -> bool:
        return self._language.is_yes(words_of(text))

    def _agrees(self, text: str, question: str) -> bool:
        """A "yes" may go on in the question's own words, as "Yes, unlock it" does."""
        words, asked = words_of(text), words_of(question)
        echo = {*asked, "it", "them", "that", "please"}
        verb = next((word for word in asked if word not in ("did", "you", "mean")), "")
        for end in range(len(words), 0, -1):
            rest = words[end:]
            is_echo = not rest or (rest[0] == verb and english.has_object_pronoun(text) and set(rest) <= echo)
            if self._language.is_yes(words[:end]) and (is_echo or list(rest) == list(asked)):
                return True
        return False

    def _plain_reply(self, text: str, question: OpenQuestion, asking: Decision) -> Decision | None:
        words = words_of(text)
        # Whatever was done in the same breath as the question is not done again with it.
        asked_again = replace(asking, calls=(), say=question.words)
        if self._language.is_no(words):
            others = question.proposals[1:]
            return self._decider.proposal(others) if others else self._decider.not_done(asking.by)
        if self.is_yes(text) or (question.proposals and self._agrees(text, question.words)):
            reading = question.proposals[0].chosen() if question.proposals else None
            return self._decider.decision(reading.as_agreed()) if reading else asked_again
        if english.asks_about_that(text):  # "Is that in the morning?", of something that does not exist yet
            return replace(asked_again, say=self._not_yet + question.words)
        return None

    def _details(self, text: str, question: OpenQuestion) -> Decision | None:
        answer = english.as_answer(text)
        if (option := question.option_named(answer)) and (reading := option.chosen()):
            is_a_choice = question.proposals or question.is_between_readings
            return self._decider.decision(reading.as_agreed() if is_a_choice else reading)
        is_something_else = english.is_asking(answer) or english.is_pleasantry(text) or is_aside(tidy(text))
        if not question.gap or is_something_else:
            return None
        reading = fragments.completed(question.gap, answer, Link.ANSWER)
        return self._decider.decision(reading) if reading else None
