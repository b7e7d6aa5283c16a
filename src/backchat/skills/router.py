"""Sends each request to a skill or to the brain.

A classifier says what the request seems to be about, and the skills' parsers confirm it. So a request can
reach its skill in words that no pattern foresaw, and a plain command does even if the classifier errs.
"""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from backchat.hearing.embedding import Embedder
from backchat.language import language_for
from backchat.language.words import words_of
from backchat.skills.parsing.words import MOST_CHARACTERS, is_aside, tidy
from backchat.skills.rehearsal import Rehearsal
from backchat.skills.skill import FollowUp, Plan, Request, Skill
from backchat.skills.topics import TopicClassifier
from backchat.tools.tool import Tool

_FOLLOW_UP_S = 45.0  # long enough to hear a question and think; a stray "five" later is not its answer
# These answer whatever the classifier gives them, so the parsers that could prove it wrong come first.
_ASKED_LATE = {"home": 1, "decline": 2}
# Where a second request may begin: "set a timer for ten minutes and turn off the lights".
_SECOND_REQUEST = re.compile(
    r"(?:,? (?:and then|and also|and|then)|[.?!]) +(?=(?:please |can you |could you )?"
    r"(?:set|start|cancel|stop|pause|resume|turn|switch|open|close|lock|unlock|dim|play|remind|wake|"
    r"tell(?! me when)|what|how|send|text|order)\b)",
    re.IGNORECASE,
)
# What follows one of these is the reminder's or the message's own words.
_DICTATION = re.compile(r"\b(?:remind\w*|forget|saying|text|message|e-?mail)\b", re.IGNORECASE)
_WARM_UP = (
    "Set a pasta timer for ten minutes and then cancel the timer.",
    "Wake me at seven tomorrow and remind me to call Sam on Friday at five.",
    "What time is it in Tokyo, and what is the date?",
    "How many days until Christmas?",
    "What is two plus two, and how many cups are in a liter?",
    "Who wrote the longest novel?",
)


class Router:
    """One conversation's. The embedder knows only English, so for other languages pass None."""

    _is_warm = False  # the parsers compile their patterns at first use, which takes some milliseconds

    def __init__(
        self,
        embedder: Embedder | None,
        skills: Sequence[Skill],
        now: Callable[[], float] = time.monotonic,
        rehearsal: Rehearsal | None = None,
    ) -> None:
        self._classifier = TopicClassifier(embedder) if embedder else None
        self._skills = sorted(skills, key=lambda skill: _ASKED_LATE.get(skill.name, 0))
        self._now = now
        self._rehearsal = rehearsal
        self._follow_up: FollowUp | None = None
        self._follow_up_until = 0.0
        if embedder and not Router._is_warm:
            Router._is_warm = True
            for text in _WARM_UP:
                self.plan(Request(text))

    @property
    def tools(self) -> list[Tool]:
        return [tool for skill in self._skills for tool in skill.tools]

    def vocabulary(self) -> list[str]:
        return list(dict.fromkeys(word for skill in self._skills for word in skill.vocabulary()))

    def plan(self, request: Request) -> Plan | None:
        """None means the brain. It leaves no trace, so it may be called for every draft."""
        if len(request.text) > MOST_CHARACTERS:
            return None
        plan = self._followed_up(request)
        if not plan and (fresh := self._plan_whole(request)):
            plan = self._checked_against_rivals(fresh, request)
        return self._rehearsal.worded(plan) if plan and self._rehearsal else plan

    def follows_up(self, request: Request) -> bool:
        """Whether it answers or corrects the last plan, as "cancel it" does. A bare "stop" never does."""
        return len(request.text) <= MOST_CHARACTERS and self._followed_up(request) is not None

    def commit(self, plan: Plan | None) -> None:
        """The request is final, and `plan` is what came of it."""
        # "Say that again" repeats a question, which is then still waiting for its answer.
        is_an_aside = plan is not None and plan.by == "control" and not plan.calls and not plan.follow_up
        if not is_an_aside or self._now() >= self._follow_up_until:
            self._follow_up = plan.follow_up if plan else None
        self._follow_up_until = self._now() + _FOLLOW_UP_S

    def _followed_up(self, request: Request) -> Plan | None:
        if not self._follow_up or self._now() >= self._follow_up_until or is_aside(tidy(request.text)):
            return None
        return self._follow_up(request)

    def _checked_against_rivals(self, plan: Plan, request: Request) -> Plan:
        """Asks first if a transcript that fits nearly as well would do otherwise. The home asks itself."""
        if not plan.calls or plan.by not in ("timer", "alarm") or not self._classifier:
            return plan
        for rival in request.rivals:
            other = self._plan_whole(Request(rival))
            if other and other.calls and other.calls != plan.calls:
                return self._ask_if_said(plan.by, [request.text, rival])
        return plan

    def _ask_if_said(self, by: str, candidates: list[str]) -> Plan:
        """Yes and no are hard to mishear, as a second "fifteen or fifty" would not be."""
        if not candidates:
            return Plan(by, say="Then please say it again.")

        def hear(answer: Request) -> Plan | None:
            english, words = language_for("en"), words_of(answer.text)
            if english.is_yes(words):
                return self._plan_whole(Request(candidates[0]))
            is_no = english.is_no(words) or re.fullmatch(r"no \d+(?: \w+)?", tidy(answer.text))
            return self._ask_if_said(by, candidates[1:]) if is_no else None

        return Plan(by, say=f"Did you say: {candidates[0].strip().rstrip('.?!')}?", follow_up=hear)

    def _plan_whole(self, request: Request) -> Plan | None:
        return self._plan_two(request) or self._plan_one(request)

    def _plan_one(self, request: Request) -> Plan | None:
        if not tidy(request.text) or is_aside(tidy(request.text)):
            return None
        if self._classifier:
            topic, probability = self._classifier.topic(request.text)
            request = replace(request, topic=topic, topic_probability=probability)
        for skill in self._skills:
            if plan := skill.plan(request):
                return plan
        return None

    def _plan_two(self, request: Request) -> Plan | None:
        """Two requests in one sentence. One for the home alone is left whole, for the home to divide."""
        joint = _SECOND_REQUEST.search(request.text)
        if not joint or not self._classifier or _DICTATION.search(request.text[: joint.start()]):
            return None
        first = self._plan_one(Request(request.text[: joint.start()]))
        if first and first.say and first.say.endswith("?"):  # the rest may hold what it lacks
            return None
        second = self._plan_whole(Request(request.text[joint.end() :]))
        if first and second and {first.by, second.by} != {"home"}:
            return _joined(first, second)
        if first and first.calls and first.say and not second:
            return replace(first, say=f"{first.say} Ask me the rest on its own.")
        # What came before was only talk: "The pasta is in. Set a timer for ten minutes."
        return second if second and not first and second.calls else None


def _joined(first: Plan, second: Plan) -> Plan:
    """A reply is either said at once or made of the calls' results, so both halves must allow the same."""
    calls = first.calls + second.calls
    if first.say and second.say:
        say = first.say if first.say == second.say and not calls else f"{first.say} {second.say}"
        return Plan(first.by, calls, say, follow_up=second.follow_up or first.follow_up)
    if first.calls and second.calls:
        return Plan(first.by, calls, follow_up=second.follow_up)
    return Plan(first.by, say="That's two things. Please ask me one at a time.")
