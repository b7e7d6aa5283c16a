"""The one owner of what a conversation is about. It decides what each sentence means, and knows no skill.

A sentence is tried in this order, and the first way that makes sense of it wins:

1. as the reply to an open question;
2. as "never mind", "stop" or "louder", which are for the last action or whatever has the user's attention;
3. as a whole request, or two;
4. with a recent subject in place of "it", "that" or "there";
5. as a fragment that completes a recent request;
6. as more of a subject that was just declined.

What is left is the brain's. Deciding leaves no trace, because most decisions are only drafts. The dialogue
changes in `commit`, once the sentence is final, and in `finish`, once the reply is known.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from backchat.brain.brain import Outcome, ToolCall, ToolResult
from backchat.dialogue import english, fragments, references
from backchat.dialogue.deciding import Decider
from backchat.dialogue.decision import BRAIN, CONTROL, Call, Consent, Decision, Move
from backchat.dialogue.memory import Memory, Past
from backchat.dialogue.questions import OpenQuestion, option_for
from backchat.dialogue.reading import Reading, safely
from backchat.dialogue.router import Router
from backchat.dialogue.topics import Topic
from backchat.hearing.embedding import Embedder
from backchat.language import Language
from backchat.language.punctuation import ends_in_question
from backchat.language.words import words_of
from backchat.skills.parsing.words import MOST_CHARACTERS, is_aside, tidy
from backchat.skills.skill import Answer, Attention, Link, Skill
from backchat.tools.tool import Tool

_SHORT_WORDS = 3  # so few words, with no question among them, say nothing by themselves
_SURE = 0.9  # below this, a sentence that no reader can take is usually talk and not a request


class Dialogue:
    """One conversation's, for use on its thread."""

    def __init__(
        self,
        skills: Sequence[Skill[Any]],
        tools: Sequence[Tool],
        language: Language,
        embedder: Embedder | None,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        """`tools` are the program's own, besides the skills'."""
        self._language = language
        self._embedder = embedder
        self._memory = Memory(now)
        self.offer(skills, tools)

    def offer(self, skills: Sequence[Skill[Any]], tools: Sequence[Tool]) -> None:
        self.tools = [*(tool for skill in skills for tool in skill.tools), *tools]
        self._router = Router(skills, self._embedder)
        self._decider = Decider(self.tools, self._language)
        self._memory.clear()  # what it remembers was read by the old skills

    def vocabulary(self) -> list[str]:
        known = (safely(skill, skill.vocabulary) or () for skill in self._router.skills)
        return list(dict.fromkeys(word for words in known for word in words))

    @property
    def has_asked(self) -> bool:
        """Whether the last reply was a question, the brain's included."""
        last = self._memory.last
        return last is not None and (last.question is not None or ends_in_question(last.said))

    def decide(self, text: str, rivals: Sequence[str] = ()) -> Decision:
        """`rivals` are other transcripts that fit the sound nearly as well."""
        decision = self._decide(text)
        if rivals and decision.move is not Move.DISMISSAL:
            decision = self._checked_against(decision, [self._decide(rival) for rival in rivals])
        return replace(decision, text=text)

    def decide_calls(self, decision: Decision, calls: Sequence[ToolCall]) -> Decision:
        """The brain wants these calls made."""
        asked = self._decider.with_consent(Decision(Move.ACTION, BRAIN, calls=tuple(map(Call, calls))))
        return replace(asked, text=decision.text)

    def acts_on_stop(self, text: str) -> bool:
        """Whether these words, which ask for silence, also stop or undo something."""
        return self._language.is_stop(words_of(text)) and self._decide(text).move not in (
            Move.TALK,
            Move.DISMISSAL,
        )

    def owner_of(self, call: ToolCall) -> str:
        """The name of the skill whose tool it calls. A program's own tools are the brain's."""
        owners = (skill for skill in self._router.skills if call.name in [t.schema.name for t in skill.tools])
        return next((skill.name for skill in owners), BRAIN)

    def commit(self, decision: Decision) -> None:
        """The sentence is final. The user may speak again before the reply to it has ended."""
        question = None if isinstance(decision.opens, Consent) else decision.opens
        self._memory.add(self._past(decision, decision.say, decision.readings, question))

    def finish(
        self, decision: Decision, said: str, is_whole: bool, results: Sequence[ToolResult] = ()
    ) -> None:
        """The committed exchange is over. Only a question that was heard whole can be consented to."""
        self._memory.take_last()
        earlier = self._memory.last
        if earlier and decision.move is Move.ANSWER and said and said == earlier.said and earlier.question:
            self._memory.take_last()  # "say that again" has asked the same question again
            self._memory.add(replace(earlier, at=self._memory.now()))
            return
        has_failed = any(result.outcome is Outcome.FAILED for result in results)
        question = None if isinstance(decision.opens, Consent) and not is_whole else decision.opens
        self._memory.add(self._past(decision, said, () if has_failed else decision.readings, question))

    def dismiss(self) -> None:
        """The user has asked for silence. No question stays open, and nothing earlier can be undone."""
        self._memory.add(Past(Decision(Move.DISMISSAL, CONTROL, text="stop"), self._memory.now()))

    def forget(self) -> None:
        self._memory.clear()

    def _past(
        self,
        decision: Decision,
        said: str,
        readings: tuple[Reading, ...],
        question: OpenQuestion | Consent | None,
    ) -> Past:
        subjects = references.subjects_of(readings, decision.text, said, self._router.skills)
        return Past(decision, self._memory.now(), said, readings, subjects, question)

    def _decide(self, text: str) -> Decision:
        if len(text) > MOST_CHARACTERS:
            return Decision()
        if decision := self._consented(text):
            return decision
        if not self._router.skills:
            return Decision()
        return self._answered(text) or self._steered(text) or self._requested(text) or self._unread(text)

    def _consented(self, text: str) -> Decision | None:
        consent, words = self._memory.consent, words_of(text)
        if consent and self._language.is_yes(words):
            # A "yes" may be followed by "but", however closed the request was.
            return replace(consent.decision, is_closed=False)
        return self._not_done(consent.decision.by) if consent and self._language.is_no(words) else None

    def _answered(self, text: str) -> Decision | None:
        question, last, words = self._memory.open_question, self._memory.last, words_of(text)
        if not question or not last or self._language.is_stop(words) or english.withdraws_itself(text):
            return None
        is_just_asked = question is last.question
        if is_just_asked and self._language.is_no(words):
            others = question.proposals[1:]
            return self._decider.proposal(others) if others else self._not_done(last.decision.by)
        if is_just_asked and self._language.is_yes(words):
            reading = question.proposals[0].chosen() if question.proposals else None
            return self._decider.decision(reading.as_agreed()) if reading else last.decision
        answer = english.linked(text).rest
        if (option := question.option_named(answer)) and (reading := option.chosen()):
            return self._decider.decision(reading.as_agreed() if len(question.options) > 1 else reading)
        if english.is_asking(text):
            # "Is that in the morning?" asks about something that does not exist yet.
            is_about_it = is_just_asked and english.asks_about_that(text) and self._language.code == "en"
            return replace(last.decision, say=_not_yet(last.decision.say), calls=()) if is_about_it else None
        if not question.gap or is_aside(tidy(text)) or english.is_pleasantry(text):
            return None
        reading = fragments.completed(question.gap, answer, Link.ANSWER)
        return self._decider.decision(reading) if reading else None

    def _steered(self, text: str) -> Decision | None:
        is_stop = self._language.is_stop(words_of(text))
        is_ringing = self._router.attention() is Attention.URGENT
        if english.withdraws_itself(text):
            return self._not_done(CONTROL)
        if english.is_withdrawal(text) and not is_ringing:
            return self._withdrawn(text)
        if is_stop and is_ringing:
            return Decision(Move.DISMISSAL, CONTROL)  # which ends the ring, with no reply to wait for
        if is_stop:
            reading = self._router.read_for_attention(text) or self._router.read_as_example(text)
            return self._decider.decision(reading) if reading else Decision(Move.DISMISSAL, CONTROL)
        if is_ringing or english.is_steering(text):
            # The lamp that was just switched on is a nearer "it" than music that has played for an hour.
            just_now = [last] if (last := self._memory.last) and not is_ringing else []
            if decision := self._referring(text, just_now, Topic()):
                return decision
            if reading := self._router.read_for_attention(text):
                return self._decider.decision(reading)
        return Decision() if is_aside(tidy(text)) else None

    def _withdrawn(self, text: str) -> Decision:
        """Takes back the last action. With nothing to take back, "cancel that" may name an earlier thing."""
        latest = self._memory.latest
        if latest and latest.question:
            return Decision(Move.DISMISSAL, CONTROL)
        is_fresh = latest is not None and self._memory.is_fresh(latest)
        done = [each for each in latest.readings if self._decider.has_effects(each)] if latest else []
        if is_fresh and done and all(each.action and each.action.undo for each in done):
            return self._decider.undoing(done)
        if decision := self._referring(text, list(self._memory.recent()), Topic()):
            return decision
        if is_fresh and done:
            return Decision(Move.REFUSAL, CONTROL, "That's already done, and I can't undo it.")
        if self._language.is_stop(words_of(text)):
            return Decision(Move.DISMISSAL, CONTROL)
        return Decision(Move.ANSWER, CONTROL, "There's nothing to undo.")

    def _requested(self, text: str) -> Decision | None:
        if readings := self._two_requests(text):
            decision = self._decider.decision(*filter(None, readings))
            is_partial = None in readings
            return (
                replace(decision, say=f"{decision.say} Ask me the rest on its own.")
                if is_partial
                else decision
            )
        topic, linked = self._router.topic(text), english.linked(text)
        whole = self._whole(text, topic, linked)
        is_asking = english.is_asking(linked.rest)
        fragment = None if self._answers_the_brain(text) else fragments.continuing(linked, self._memory)
        if fragment and self._decider.has_effects(fragment) and is_asking:
            fragment = None
        # After "no" or "another", and in "and tomorrow?", the words lean on what came before.
        leans_back = linked.link in (Link.CORRECTION, Link.ANOTHER) or (
            linked.link is Link.ADDITION and not is_asking and not (whole and whole.action)
        )
        if fragment and leans_back and not (whole and whole.action and whole.skill is not fragment.skill):
            return self._decider.decision(fragment)
        if fragment and whole and whole.skill is not fragment.skill and not self._read(text, Topic()):
            whole = None  # it rests on the router's opinion, whereas the fragment explains every word
        if whole and (whole.action or isinstance(whole.plan, Answer)):
            return self._decider.decision(whole)
        if referring := self._referring(text, list(self._memory.recent()), topic):
            return referring
        reading = fragment or whole
        return self._decider.decision(reading) if reading else None

    def _whole(self, text: str, topic: Topic, linked: english.Linked) -> Reading | None:
        reading = self._read(text, topic)
        if not reading and linked.link is Link.CORRECTION:
            reading = self._read(linked.rest, self._router.topic(linked.rest))
        if not reading or (self._answers_the_brain(text) and not self._decider.has_effects(reading)):
            return None
        latest = self._memory.latest
        if english.contradicts(text) and latest and latest.readings and self._memory.is_fresh(latest):
            return replace(reading, corrects=latest.readings[-1].action)
        return reading

    def _read(self, text: str, topic: Topic) -> Reading | None:
        """A question changes nothing, so an action that a skill reads in one is only offered."""
        reading = self._router.read(text, topic)
        return reading.as_guess() if reading and english.is_asking(text) else reading

    def _referring(self, text: str, recent: Sequence[Past], topic: Topic) -> Decision | None:
        candidates = references.resolved(text, recent, lambda rewritten: self._read(rewritten, topic))
        if len(candidates) > 1:
            return self._decider.choice(candidates)
        return self._decider.decision(candidates[0].reading) if candidates else None

    def _two_requests(self, text: str, earlier: Sequence[Past] = ()) -> list[Reading | None]:
        """Empty unless the sentence holds several. The last is None if no skill could read it."""
        halves = english.halves_of(text) if self._embedder else None
        if not halves:
            return []
        first = self._half(halves[0], earlier)
        if first and not (first.action or isinstance(first.plan, Answer)):
            return []  # the rest may hold what it lacks
        if first:
            earlier = [self._past(Decision(Move.ACTION, text=halves[0]), "", (first,), None)]
        rest = self._two_requests(halves[1], earlier) or [self._half(halves[1], earlier)]
        if not first:  # it was only talk: "The pasta is in. Set a timer for ten minutes."
            return (
                rest
                if rest[0] and self._decider.has_effects(rest[0]) and not english.is_order(halves[0])
                else []
            )
        is_unsure = first.action is not None and first.action.is_guess
        return (
            [] if is_unsure or (rest == [None] and not self._decider.has_effects(first)) else [first, *rest]
        )

    def _half(self, text: str, earlier: Sequence[Past]) -> Reading | None:
        topic = self._router.topic(text)
        candidates = references.resolved(text, earlier, lambda rewritten: self._read(rewritten, topic))
        whole = self._read(text, topic)
        is_complete = whole is not None and (whole.action is not None or isinstance(whole.plan, Answer))
        return candidates[0].reading if len(candidates) == 1 and not is_complete else whole

    def _unread(self, text: str) -> Decision:
        topic, latest = self._router.topic(text), self._memory.latest
        refusal = latest.refusal if latest else None
        if (
            refusal
            and not english.is_pleasantry(text)
            and (topic.carries_on or topic.skill or _is_short(text))
        ):
            return self._decider.decision(refusal)
        skill = self._router.skill_for(topic)
        is_sure = skill is not None and skill.request_type is not None and topic.probability >= _SURE
        return Decision(second_chance=skill if is_sure and not self._answers_the_brain(text) else None)

    def _answers_the_brain(self, text: str) -> bool:
        """ "Monday" answers the brain's question, and asks for no date."""
        last = self._memory.last
        return last is not None and last.decision.by == BRAIN and self.has_asked and _is_short(text)

    def _checked_against(self, decision: Decision, rivals: Sequence[Decision]) -> Decision:
        """Asks first if a transcript that fits nearly as well would do something else."""
        options = []
        for each in (decision, *rivals):
            reading = each.readings[0] if len(each.readings) == 1 else None
            if reading and reading.action and self._decider.has_effects(reading):
                options.append((reading.outcome, option_for(reading.action.summary, reading)))
        distinct = [
            option
            for at, (outcome, option) in enumerate(options)
            if outcome not in [o for o, _ in options[:at]]
        ]
        if decision.move is Move.ACTION:
            is_contested = len(distinct) > 1 and len(decision.readings) == 1
            return self._decider.proposal(distinct) if is_contested else decision
        # What was written makes no sense, but something that sounds the same does.
        is_unread = decision.move in (Move.TALK, Move.REFUSAL)
        return self._decider.proposal(distinct) if is_unread and distinct else decision

    def _not_done(self, by: str) -> Decision:
        return Decision(Move.ANSWER, by, self._language.phrases.not_done or "OK.")


def _is_short(text: str) -> bool:
    return len(words_of(text)) <= _SHORT_WORDS and not english.is_asking(text)


def _not_yet(question: str) -> str:
    lead = "I haven't done it yet. "
    return lead + question.removeprefix(lead)
