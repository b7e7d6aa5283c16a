"""Lets a skill search for an answer before a sentence goes to the brain, or is declined as out of reach."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from backchat.dialogue import english
from backchat.dialogue.decision import Decision, Move
from backchat.dialogue.guard import Scrutiny
from backchat.dialogue.memory import Memory, Past
from backchat.dialogue.reading import Reading, safely
from backchat.dialogue.router import Router
from backchat.skills.parsing.words import MOST_CHARACTERS
from backchat.skills.skill import Lookup, Sentence, Skill, Subject


@dataclass(frozen=True)
class PendingLookup:
    skill: Skill[Any]
    search: Lookup
    text: str  # as the user said it
    subject: Subject | None  # what its pronoun was taken to mean
    otherwise: "PendingLookup | None" = None  # the next skill's

    def run(self) -> Decision | None:
        """It may be slow, and any thread may call it."""
        answer = safely(self.skill, self.search)
        if not answer:
            return self.otherwise.run() if self.otherwise else None
        if self.subject:  # "he" still means the same man, whichever page has answered
            answer = replace(answer, subjects=(self.subject, *answer.subjects))
        reading = Reading(self.skill, None, answer)
        return Decision(Move.ANSWER, self.skill.name, answer.words, text=self.text, readings=(reading,))


def lookup_before(decision: Decision, router: Router, memory: Memory) -> PendingLookup | None:
    """Those of the skills that have one for the sentence, in the skills' order."""
    text = decision.text
    is_declined = Past(decision, at=0).refusal is not None
    if not (decision.move is Move.TALK or is_declined) or len(text) > MOST_CHARACTERS:
        return None
    # The router may take "When was it released?" for the clock's, but the clock could not read it.
    is_task = decision.scrutiny is Scrutiny.TASK and (memory.refusal or not english.is_asking(text))
    is_meant = not (is_declined or is_task or router.topic(text).is_small_talk)
    pending = None
    for skill in reversed(router.skills):
        resolved, subject = _resolved(text, memory.latest, skill)
        if search := safely(skill, partial(skill.lookup, Sentence(resolved, is_meant))):
            pending = PendingLookup(skill, search, text, subject, pending)
    return pending


def _resolved(text: str, latest: Past | None, skill: Skill[Any]) -> tuple[str, Subject | None]:
    """Only the last exchange's subjects are tried, because a search cannot show that one makes no sense."""
    subjects = [each for group in latest.subjects for each in group] if latest else []
    for pronoun in english.pronouns_in(text) if subjects else ():
        for subject in subjects:
            if subject.kind in pronoun.kinds and subject.only_for in ("", skill.name):
                return pronoun.replaced_by(subject), subject
    return text, None
