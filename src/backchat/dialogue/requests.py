"""Reads a sentence as a request: by itself, with a subject in place of a pronoun, or as a fragment."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from backchat.dialogue import english, fragments, references
from backchat.dialogue.deciding import Decider
from backchat.dialogue.decision import Decision, Move
from backchat.dialogue.memory import Memory, Past
from backchat.dialogue.reading import Reading
from backchat.dialogue.router import Router
from backchat.dialogue.topics import Topic
from backchat.skills.parsing.words import has, is_resuming, tidy
from backchat.skills.skill import Kind, Link, Refusal, Subject


class Requests:
    def __init__(self, router: Router, decider: Decider, memory: Memory) -> None:
        self._router = router
        self._decider = decider
        self._memory = memory

    def decide(self, text: str) -> Decision | None:
        """None if no skill can make anything of it."""
        if decision := self._decide_several(text):
            return decision
        topic, linked = self._router.topic(text), english.linked(text)
        whole = self._whole(text, topic, linked)
        fragment = self._fragment(text, linked)
        named = self._with_noun(text)
        if named and not any(
            each and each.is_complete and each.skill is named.skill for each in (whole, fragment)
        ):
            return self._decider.decision(named)
        if fragment and _outranks(fragment, whole, linked):
            return self._decider.decision(fragment)
        if fragment and whole and whole.skill is not fragment.skill and not self._read(text, Topic()):
            whole = None  # it rests on the router's opinion, whereas the fragment explains every word
        if whole and whole.is_complete and not whole.is_guess:
            return self._decider.decision(whole)
        referring = self.referring(text, list(self._memory.recent()), topic)
        if whole and whole.is_complete:  # its guess may be only that it could not explain "her" or "there"
            is_explained = referring and referring.move is Move.ACTION and referring.by == whole.skill.name
            return referring if is_explained else self._decider.decision(whole)
        if referring:
            return referring
        reading = fragment or whole
        return self._decider.decision(reading) if reading else None

    def referring(self, text: str, recent: Sequence[Past], topic: Topic) -> Decision | None:
        candidates = references.resolved(text, recent, lambda rewritten: self._read(rewritten, topic))
        if len(candidates) > 1:
            return self._decider.choice(candidates)
        return self._decider.decision(candidates[0].reading) if candidates else None

    def after_remarks(self, text: str, subjects: Sequence[Subject]) -> Decision | None:
        """With one of the subjects that the user has just named in place of its pronoun."""
        remarks = Past(
            Decision(Move.ANSWER), self._memory.now(), subjects=tuple((each,) for each in subjects)
        )

        def read(rewritten: str) -> Reading | None:
            reading = self._read(rewritten, self._router.topic(rewritten))
            return None if reading and isinstance(reading.plan, Refusal) else reading

        candidates = references.resolved(text, [remarks], read)
        return self._decider.decision(candidates[0].reading) if candidates else None

    def _read(self, text: str, topic: Topic) -> Reading | None:
        """A question changes nothing, so an action that a skill reads in one is only offered."""
        reading = self._router.read(text, topic)
        return reading.as_guess() if reading and reading.action and english.is_asking(text) else reading

    def _whole(self, text: str, topic: Topic, linked: english.Linked) -> Reading | None:
        reading = self._read(text, topic)
        # The "no" of "No, pause the music" is not a part of the request, unlike that of "No more music".
        is_set_apart = text[: text.find(linked.rest)].rstrip().endswith((",", ".", "!"))
        if english.contradicts(text) and (is_set_apart or not reading):
            reading = self._read(linked.rest, self._router.topic(linked.rest)) or reading
        if not reading or (self._memory.answers_the_brain(text) and not self._decider.has_effects(reading)):
            return None
        reading, latest = self._in_context(reading), self._memory.latest
        if english.contradicts(text) and latest and latest.readings and self._memory.is_fresh(latest):
            return replace(reading, corrects=latest.readings[-1].action)
        return reading

    def _in_context(self, whole: Reading) -> Reading:
        """That of the same skill's last request, even if "what time is it?" has come between."""
        for past in takewhile(self._memory.is_fresh, self._memory.recent()):
            if past.readings and past.readings[-1].skill is whole.skill:
                return fragments.in_context(whole, past.readings[-1])
            # After "what time is it in Rome?", "there" is no longer the town of the last forecast.
            names_a_place = any(each.kind is Kind.PLACE for group in past.subjects for each in group)
            if past.decision.move is not Move.ANSWER or names_a_place:
                break
        return whole

    def _with_noun(self, text: str) -> Reading | None:
        """With "the pasta one" taken as another thing of the kind that a skill has just dealt with."""
        for past in takewhile(lambda past: past.decision.move is not Move.TALK, self._memory.recent()):
            things = [(each.skill, thing) for each in past.readings for thing in each.plan.subjects[:1]]
            for skill, thing in things:
                rewritten = english.with_noun(text, thing) if thing.kind is Kind.THING else None
                reading = self._read(rewritten, self._router.topic(rewritten)) if rewritten else None
                if (
                    reading
                    and reading.skill is skill
                    and (reading.is_complete or not english.is_asking(text))
                ):
                    return reading
        return None

    def _fragment(self, text: str, linked: english.Linked) -> Reading | None:
        if self._memory.answers_the_brain(text) or english.is_pleasantry(linked.rest):
            return None
        reading = fragments.continuing(linked, self._memory)
        is_only_asked_about = (
            reading and self._decider.has_effects(reading) and english.is_asking(linked.rest)
        )
        return None if is_only_asked_about else reading

    def _decide_several(self, text: str) -> Decision | None:
        readings = self._several(text, ())
        understood = [reading for reading in readings if reading]
        if not understood:
            return None
        decision = self._decider.decision(*understood)
        if len(understood) == len(readings):
            return decision
        # The rest is not dropped in silence, and the call's own words come after this if it has none yet.
        note = "Ask me the rest on its own." if decision.say else "I'll do only the first part."
        return replace(decision, say=f"{decision.say} {note}".strip())

    def _several(self, text: str, earlier: Sequence[Past]) -> list[Reading | None]:
        """Empty unless the sentence holds several requests. The last is None if no skill could read it."""
        halves = english.halves_of(text) if self._router.reads_english else None
        if not halves:
            return self._for_two_skills(text)
        first = self._half(halves[0], earlier)
        if first and (not first.is_complete or first.is_guess):
            return []  # the rest may hold what it lacks
        if first:
            subjects = references.subjects_of([first], halves[0], "", self._router.skills)
            earlier = [Past(Decision(Move.ACTION), self._memory.now(), subjects=subjects)]
        rest = self._several(halves[1], earlier) or [self._half(halves[1], earlier)]
        if first:
            return [first, *rest] if rest[0] or self._decider.has_effects(first) else []
        # What came first may be only talk: "The pasta is in. Set a timer for ten minutes."
        is_an_action = rest[0] is not None and self._decider.has_effects(rest[0])
        return rest if is_an_action and not english.is_order(halves[0]) else []

    def _for_two_skills(self, text: str) -> list[Reading | None]:
        """Two things for one skill are left to its own reader, since they may share their details."""
        halves = english.objects_of(text) if self._router.reads_english else None
        readings = [self._read(half, self._router.topic(half)) for half in halves or ()]
        skills = {each.skill.name for each in readings if each and each.action and not each.is_guess}
        return readings if len(skills) == 2 else []

    def _half(self, text: str, earlier: Sequence[Past]) -> Reading | None:
        topic = self._router.topic(text)
        whole = self._read(text, topic)
        if whole and whole.is_complete and not whole.is_guess:
            return self._in_context(whole)
        recent = [*earlier, *self._memory.recent()]
        candidates = references.resolved(text, recent, lambda rewritten: self._read(rewritten, topic))
        return candidates[0].reading if len(candidates) == 1 else whole


def _outranks(fragment: Reading, whole: Reading | None, linked: english.Linked) -> bool:
    """Whether the words lean on the request before, though they might also be read by themselves."""
    if fragment.plan.may_repeat and english.without_again(linked) is not None:
        return True  # "one more time" is another toss, and not the same result said again
    if linked.link is Link.NONE:  # "faster" is for the fan that was just switched on, and not for the voice
        is_adjustment = english.is_comparative(linked.rest) or has("volume", tidy(linked.rest))
        # "Resume" is for what was just paused.
        names_nothing = " " not in tidy(linked.rest) or is_resuming(tidy(linked.rest))
        return fragment.action is not None and (is_adjustment or names_nothing)
    if whole and whole.action:  # "and turn off the lights" is no item for a list
        return linked.link is not Link.ADDITION and whole.skill is fragment.skill
    return whole is None or not english.is_asking(linked.rest)
