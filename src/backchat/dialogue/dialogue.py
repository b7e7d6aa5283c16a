"""The one owner of what a conversation is about. It decides what each sentence means, and knows no skill.

A sentence is tried in this order, and the first way that makes sense of it wins:

1. as the reply to an open question;
2. as "never mind", "stop" or "louder", which are for the last action or whatever has the user's attention;
3. as a whole request, or two;
4. with a recent subject in place of "it", "that" or "there";
5. as a fragment that completes a recent request;
6. in each of these ways again, without the remarks that stand around it;
7. as more of a subject that was just declined.

What is left is the brain's, unless a skill's lookup finds an answer. Deciding leaves no trace, because most
decisions are only drafts. The dialogue changes in `commit`, once the sentence is final, and in `finish`, once
the reply is known.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import IntEnum, auto
from functools import partial
from typing import Any

from backchat.brain.brain import Outcome, ToolCall, ToolResult
from backchat.dialogue import english, forms, lookups, references, remarks
from backchat.dialogue.answers import Answers
from backchat.dialogue.deciding import Decider
from backchat.dialogue.decision import BRAIN, CONTROL, Call, Consent, Decision, Move
from backchat.dialogue.evidence import Evidence
from backchat.dialogue.guard import Scrutiny
from backchat.dialogue.memory import Memory, Past
from backchat.dialogue.reading import planned, safely
from backchat.dialogue.requests import Requests
from backchat.dialogue.router import Router
from backchat.dialogue.steering import SILENCE, Steering
from backchat.dialogue.topics import Topic
from backchat.hearing.embedding import Embedder
from backchat.language import Language
from backchat.language.words import words_of
from backchat.skills.parsing.words import MOST_CHARACTERS
from backchat.skills.skill import Attention, Kind, Link, Skill
from backchat.tools.tool import Tool

_SURE = 0.9  # below this, a sentence that no reader can take is usually talk and not a request


class _Worth(IntEnum):
    """How much sense a decision makes of a sentence. Remarks are left out only if that makes more."""

    NOTHING = auto()
    REFUSAL = auto()
    QUESTION = auto()
    ANSWER = auto()
    EFFECT = auto()


class Dialogue:
    """One conversation's, for use on its thread. The embedder knows only English; otherwise pass None."""

    def __init__(
        self,
        skills: Sequence[Skill[Any]],
        tools: Sequence[Tool],
        language: Language,
        embedder: Embedder | None,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        """`tools` are the program's own, besides the skills'."""
        self.evidence = (
            Evidence(embedder, lambda call: self._decider.is_an_effect(call)) if embedder else None
        )
        self._language = language
        self._embedder = embedder
        self._memory = Memory(now)
        self._is_talking = False
        self.offer(skills, tools)

    def offer(self, skills: Sequence[Skill[Any]], tools: Sequence[Tool]) -> None:
        self.set_talking(False)  # for the old skills
        memory, language = self._memory, self._language
        memory.clear()  # what it holds was read by the old skills
        self.tools = [*(tool for skill in skills for tool in skill.tools), *tools]
        self._router = Router(skills, self._embedder)
        self._decider = Decider(self.tools, language)
        self._answers = Answers(self._decider, memory, language)
        self._requests = Requests(self._router, self._decider, memory)
        self._steering = Steering(self._router, self._requests, self._decider, memory, language)

    def set_talking(self, is_talking: bool) -> None:
        if is_talking != self._is_talking:
            self._is_talking = is_talking
            for skill in self._router.skills:
                safely(skill, partial(skill.set_talking, is_talking))

    def is_busy(self) -> bool:
        """Whether a skill is making a sound of its own, such as music."""
        return self._router.attention() is Attention.BUSY

    def vocabulary(self) -> list[str]:
        known = (safely(skill, skill.vocabulary) or () for skill in self._router.skills)
        return list(dict.fromkeys(word for words in known for word in words))

    @property
    def has_asked(self) -> bool:
        return self._memory.has_asked

    def owner_of(self, call: ToolCall) -> str:
        """The name of the skill whose tool it calls. A program's own tools are the brain's."""
        owners = {tool.schema.name: skill.name for skill in self._router.skills for tool in skill.tools}
        return owners.get(call.name, BRAIN)

    def decide(self, text: str, rivals: Sequence[str] = ()) -> Decision:
        """`rivals` are other transcripts that fit the sound nearly as well."""
        decision = self._decide(text)
        if rivals:
            decision = self._decider.checked_against(decision, [self._decide(rival) for rival in rivals])
        decision = replace(decision, text=text)
        return replace(decision, lookup=lookups.lookup_before(decision, self._router, self._memory))

    def acts_on_stop(self, text: str) -> bool:
        """Whether these words, which ask for silence, also stop or undo something."""
        is_stop = self._language.is_stop(words_of(text))
        return is_stop and self._decide(text).move not in (Move.TALK, Move.DISMISSAL)

    def decide_calls(self, decision: Decision, calls: Sequence[ToolCall]) -> Decision:
        """The brain wants these calls made."""
        asked = self._decider.with_consent(Decision(Move.ACTION, BRAIN, calls=tuple(map(Call, calls))))
        return replace(asked, text=decision.text)

    def decide_form(self, decision: Decision, written: str) -> Decision | None:
        """The brain has filled in the request of the skill that had a second chance. None if it is no use."""
        skill = decision.second_chance
        reading = planned(skill, forms.request_from(written, skill, decision.text)) if skill else None
        parted = remarks.parted(decision.text)
        is_asking = english.is_asking(parted.request if parted else decision.text)
        if not reading or (self._decider.has_effects(reading) and is_asking):
            return None
        return replace(self._decider.decision(reading.as_guess()), text=decision.text)

    def commit(self, decision: Decision) -> None:
        """The sentence is final. The user may speak again before the reply to it has ended."""
        self._remember(decision, decision.say, is_whole=False)

    def finish(
        self, decision: Decision, said: str, is_whole: bool, results: Sequence[ToolResult] = ()
    ) -> None:
        """The committed exchange is over. `said` is what the user heard of its reply."""
        self._memory.take_last()
        earlier = self._memory.last
        if earlier and said == earlier.said and _only_repeats(decision, earlier):
            self._memory.take_last()  # after "say that again", the same question or answer stands
            self._memory.add(replace(earlier, at=self._memory.now()))
            return
        has_failed = any(result.outcome is Outcome.FAILED for result in results)
        self._remember(decision, said, is_whole, has_failed)
        if self.evidence:
            self.evidence.note(decision, said, results)

    def dismiss(self) -> None:
        """The user has asked for silence. No question stays open, and nothing earlier can be undone."""
        self._memory.add(Past(SILENCE, self._memory.now()))

    def forget(self) -> None:
        self._memory.clear()
        if self.evidence:
            self.evidence.clear()

    def _remember(self, decision: Decision, said: str, is_whole: bool, has_failed: bool = False) -> None:
        """Only a question that was heard whole can be consented to."""
        question = None if isinstance(decision.opens, Consent) and not is_whole else decision.opens
        subjects = references.subjects_of(decision.readings, decision.text, said, self._router.skills)
        if decision.lookup and decision.lookup.subject:  # it found nothing, but "he" still means the same man
            subjects = ((decision.lookup.subject,), *subjects)
        if has_failed:  # There is nothing to build on or to undo, but "it" still means what was spoken of.
            decision = replace(decision, readings=())
        self._memory.add(Past(decision, self._memory.now(), said, subjects, question))

    def _decide(self, text: str) -> Decision:
        if len(text) > MOST_CHARACTERS:
            return Decision()
        text = english.in_full(text) if self._router.reads_english else text
        if self._router.reads_english and english.is_for_others(text):
            return Decision()
        decision = self._read(text)
        if self._worth(decision) < _Worth.EFFECT:
            decision = max(decision, self._without_remarks(text), key=self._worth)
        return decision or self._answers.by_its_opening(text) or self._unread(text)

    def _read(self, text: str) -> Decision | None:
        decision = self._answers.decide(text)
        if not decision and self._router.skills:
            decision = self._steering.decide(text) or self._requests.decide(text)
        return decision

    def _without_remarks(self, text: str) -> Decision | None:
        parted = remarks.parted(text) if self._router.reads_english else None
        if not parted or self._answers.is_yes(parted.request):  # "Yes, that's wrong" agrees to nothing
            return None
        subjects = [subject for remark in parted.before for subject in remarks.subjects_in(remark)]
        if decision := self._requests.after_remarks(parted.request, subjects):
            return decision
        # In "the oven is hot, turn it off", nothing earlier is meant.
        has_own_subject = any(subject.kind is Kind.THING for subject in subjects)
        if has_own_subject and english.has_object_pronoun(parted.request):
            return None
        decision = self._read(parted.request)
        is_only_polite = decision and decision.move is Move.DISMISSAL and not _asks_for_silence(text)
        return None if is_only_polite else decision

    def _worth(self, decision: Decision | None) -> "_Worth":
        if not decision or decision.move is Move.TALK:
            return _Worth.NOTHING
        has_effects = any(self._decider.is_an_effect(each.call) for each in decision.calls)
        if has_effects or isinstance(decision.opens, Consent) or decision.by == CONTROL:
            return _Worth.EFFECT
        return {Move.REFUSAL: _Worth.REFUSAL, Move.QUESTION: _Worth.QUESTION}.get(
            decision.move, _Worth.ANSWER
        )

    def _unread(self, text: str) -> Decision:
        topic, refusal = self._router.topic(text), self._memory.refusal
        if refusal and _carries_on(text, topic, refusal.skill):
            return self._decider.decision(refusal)
        skill = self._router.skill_for(topic)
        is_sure = topic.probability >= _SURE and not self._memory.answers_the_brain(text)
        if skill and skill.request_type and is_sure:
            return Decision(second_chance=skill, scrutiny=Scrutiny.TASK)
        if english.asks_for_a_fact(text) and not (topic.skill or refusal):
            return Decision(scrutiny=Scrutiny.FACT)
        is_task = topic.skill or topic.carries_on or (refusal and not english.asks_for_a_fact(text))
        is_task = is_task or self._leans_on_a_skill(text)
        return Decision(scrutiny=Scrutiny.TASK if is_task else Scrutiny.TALK)

    def _leans_on_a_skill(self, text: str) -> bool:
        """The brain would answer an unread follow-up by copying the skill's last report."""
        last = self._memory.last
        is_a_follow_up = english.linked(text).link is not Link.NONE or english.is_scrap(text)
        is_after_an_action = last is not None and last.decision.move is Move.ACTION
        return is_after_an_action and is_a_follow_up and not english.is_pleasantry(text)


def _only_repeats(decision: Decision, earlier: Past) -> bool:
    is_of_an_answer = decision.by == CONTROL and earlier.decision.move is Move.ANSWER
    return decision.move is Move.ANSWER and (earlier.question is not None or is_of_an_answer)


def _asks_for_silence(text: str) -> bool:
    """Unlike "that's all", which may close any remark."""
    return not {"stop", "mind", "nevermind"}.isdisjoint(words_of(text))


def _carries_on(text: str, topic: Topic, refuser: Skill[Any]) -> bool:
    """Whether a sentence that no skill has read is more of the subject that was refused."""
    if topic.is_small_talk or english.is_pleasantry(text):
        return False
    if topic.carries_on or topic.skill == refuser.name or english.is_scrap(text):
        return True
    return bool(topic.skill) and topic.probability < _SURE and not english.asks_for_a_fact(text)
