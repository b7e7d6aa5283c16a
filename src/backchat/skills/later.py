"""Lists and cancels what other skills have put off, such as "turn off the lights in an hour"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.words import has, is_question, tidy, without
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.announcements import moment_words
from backchat.skills.schedule.entries import Entries, Errand
from backchat.skills.schedule.later import errand_name
from backchat.skills.schedule.skill import Ids, ScheduleSkill
from backchat.skills.skill import Action, Answer, Plan, Question, Sentence, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import counted, listed
from backchat.tools.tool import Effects, Tool

_NOTHING = "I have nothing scheduled to do."
_MOST_READ_OUT = 6
_CANCEL = re.compile(
    r"(?:cancel|delete|remove|clear|scrap|unschedule|call off|forget(?: about)?|don't|do not) "
)
_ASKS = re.compile(r"(?:what|when|which|is|are|do|have|list|show|read|tell|check|any|anything)\b")
_SCHEDULED = r"schedul(?:ed?|es)|planned|plans?|later|(?:going|due) to"
_FILLING = (
    r"the|my|your|a|an|to|for|of|all|everything|anything|any|things?|actions?|tasks?|timers?|that|is|are|be|"
    r"have|has|got|you|i|me|do|doing|there|what|when|which|time|list|show|read|tell|check|go|come|after|anymore"
)


@dataclass(frozen=True)
class LaterRequest:
    is_cancellation: bool
    ids: tuple[str, ...]
    means_all: bool = False


def make(surroundings: Surroundings) -> "LaterSkill | None":
    return LaterSkill(surroundings.schedule) if surroundings.settings.lang == "en" else None


class LaterSkill(ScheduleSkill[LaterRequest]):
    name = "later"

    def __init__(self, schedule: Schedule) -> None:
        super().__init__(schedule, lambda each: _LaterTools(each).tools())

    def read(self, sentence: Sentence) -> LaterRequest | None:
        text, errands = sentence.tidy, self._errands()
        if not errands and "scheduled" not in text:
            return None
        cancelling = _CANCEL.match(text)
        if not (cancelling or _ASKS.match(text)) or (cancelling and is_question(text)):
            return None
        rest = text[cancelling.end() :] if cancelling else text
        words = set(_stems(without(f"{_SCHEDULED}|{_FILLING}", rest)))
        fitting = [each for each in errands if words <= set(_stems(tidy(each.summary)))]
        if words:  # "cancel the Christmas tree" needs no more, but "is the tree on?" asks about now
            is_ours = bool(fitting) and (bool(cancelling) or has(_SCHEDULED, text))
            is_ours = is_ours and not any(
                set(_stems(each.label)) & words for each in self.schedule.entries.timers
            )
        else:  # "my schedule" is a calendar
            is_ours = has(r"scheduled|you .*(?:planned|later)", text) and not has("timers?", text)
        if not is_ours:
            return None
        means_all = has("all|everything", text)
        return LaterRequest(bool(cancelling), tuple(each.id for each in fitting), means_all)

    def plan(self, request: LaterRequest) -> Plan:
        errands = [each for each in self._errands() if each.id in request.ids]
        if not errands:
            return Answer(_NOTHING)
        now = self.schedule.now()
        subjects = [Subject(errand_name(each)) for each in errands]
        deeds = {f"{each.deed} {moment_words(each.at, now)}": each for each in errands[:_MOST_READ_OUT]}
        more = f" And {len(errands) - _MOST_READ_OUT} more." if len(errands) > _MOST_READ_OUT else ""
        listing = f"I'll {listed(list(deeds))}.{more}"
        if not request.is_cancellation:
            return Answer(listing, subjects=subjects)
        if len(errands) > 1 and not request.means_all:
            choices = {words: replace(request, ids=(each.id,)) for words, each in deeds.items()}
            return Question(f"{listing} Which one?", choices, replace(request, means_all=True))
        ids = {"ids": [each.id for each in errands]}
        return Action(
            f"Cancel {_named(errands)}",
            [ToolCall("later.cancel", ids)],
            undo=[ToolCall("later.restore", ids)],
        )

    def _errands(self) -> list[Errand]:
        return sorted(self.schedule.entries.waiting_errands, key=lambda errand: errand.due_at)


class _LaterTools:
    def __init__(self, schedule: Schedule) -> None:
        self._schedule = schedule

    def tools(self) -> list[Tool]:
        return [
            typed_tool("later.cancel", "Cancel scheduled actions.", Ids, self._cancel, Effects.ALLOWED),
            typed_tool("later.restore", "Undo that cancellation.", Ids, self._restore, Effects.ALLOWED),
        ]

    def _cancel(self, chosen: Ids) -> str:
        cancelled: list[Errand] = []

        def cancel(entries: Entries) -> Entries:
            cancelled.extend(each for each in entries.waiting_errands if each.id in chosen.ids)
            if not cancelled:
                raise BackchatError("That is no longer scheduled.")
            return reduce(Entries.without_errand, cancelled, entries)

        self._schedule.change(cancel)
        return f"Cancelled {_named(cancelled)}."

    def _restore(self, chosen: Ids) -> str:
        self._schedule.restore(chosen.ids)
        return "Okay, that is scheduled again."


def _named(errands: Sequence[Errand]) -> str:
    return errand_name(errands[0]) if len(errands) == 1 else counted(len(errands), "scheduled action")


def _stems(text: str) -> list[str]:
    """So that "turning off the light" finds "turn off the lights"."""
    return [re.sub(r"(?<=...)(?:ing|e?s|e)$", "", word) for word in text.split()]
