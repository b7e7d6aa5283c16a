"""Timers in other languages: Home Assistant's grammars read the request, and its templates word the reply."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from hassil import RangeSlotList, RecognizeResult, SlotList, TextSlotList

from backchat.skills.grammar import Grammar, load_grammar
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Timer
from backchat.skills.schedule.rings import RingRequest
from backchat.skills.skill import Action, Answer, Plan, Refusal, Sentence, Subject
from backchat.skills.timer.requests import TimerRequest, Which
from backchat.skills.timer.skill import TimerSkill
from backchat.skills.timer.tools import clean_label
from backchat.skills.timer.verbs import TimerVerb

_VERBS = {
    "HassStartTimer": TimerVerb.START,
    "HassTimerStatus": TimerVerb.STATUS,
    "HassCancelTimer": TimerVerb.CANCEL,
    "HassCancelAllTimers": TimerVerb.CANCEL,
    "HassPauseTimer": TimerVerb.PAUSE,
    "HassUnpauseTimer": TimerVerb.RESUME,
    "HassIncreaseTimer": TimerVerb.ADD,
    "HassDecreaseTimer": TimerVerb.SUBTRACT,
}
_LONGEST_COMMAND_WORDS = 12
_TIMER_WORDS = {
    "ca": "temporitzador", "cs": "časovač", "de": "timer", "es": "temporizador", "fi": "ajasti",
    "fr": "minuteur|minuterie", "hu": "időzít", "it": "timer", "nl": "timer|kookwekker",
    "pl": "minutnik|timer", "pt": "temporizador|timer", "ro": "temporizator", "ru": "таймер",
    "sk": "časovač", "sv": "timer", "tr": "zamanlay", "uk": "таймер", "zh": "[计定]时器",
}  # fmt: skip
_UNITS_S = {"hours": HOUR_S, "minutes": MINUTE_S, "seconds": 1}
# The grammars stop at 100, which leaves out "120 minutes". A timer here belongs to no area.
_LONGER = {name: RangeSlotList(name, 1, 240) for name in ("timer_minutes", "timer_seconds")}
_NO_PLACES = {name: TextSlotList(name, []) for name in ("area", "floor", "name")}
_SLOT_LISTS: dict[str, SlotList] = {**_LONGER, **_NO_PLACES}

Slots = Mapping[str, Any]


@dataclass(frozen=True)
class TranslatedRequest(TimerRequest):
    text: str = ""
    match: RecognizeResult | None = None  # None if it is about timers, and was not understood


def translated_timers(lang: str, schedule: Schedule) -> "TranslatedTimers | None":
    grammar = load_grammar(lang, frozenset(_VERBS))
    return TranslatedTimers(grammar, schedule, _TIMER_WORDS.get(lang, "")) if grammar else None


class TranslatedTimers(TimerSkill):
    """The plans are those of `TimerSkill`, with its English words replaced."""

    request_type = None

    def __init__(self, grammar: Grammar, schedule: Schedule, timer_word: str) -> None:
        super().__init__(schedule)
        self._grammar = grammar
        self._timer_word = timer_word
        _warm_up(grammar)

    def vocabulary(self) -> Sequence[str]:
        return self._grammar.long_words

    def subjects_in(self, text: str) -> Sequence[Subject]:
        return ()

    def read(self, sentence: Sentence) -> TranslatedRequest | None:
        text = sentence.text
        match = self._match(text)
        if not match:
            # A small brain would claim to have set the timer.
            is_about_timers = self._timer_word and re.search(self._timer_word, text, re.IGNORECASE)
            return (
                TranslatedRequest()
                if is_about_timers and len(text.split()) <= _LONGEST_COMMAND_WORDS
                else None
            )
        slots = {name: entity.value for name, entity in match.entities.items()}
        verb, label = _VERBS[match.intent.name], clean_label(str(slots.get("name", "")))
        if verb is TimerVerb.START and any(character.isdigit() for character in label):
            return TranslatedRequest()
        which = Which(label, _seconds(slots, "start_"), means_all=match.intent.name == "HassCancelAllTimers")
        length = f"{_seconds(slots)} seconds" if verb.takes_a_length else ""
        return TranslatedRequest(verb, length, label, which=which, text=text.rstrip(" .?!"), match=match)

    def read_fragment(self, fragment: Sentence, earlier: TimerRequest | RingRequest) -> None:
        return None

    def plan(self, request: TimerRequest | RingRequest) -> Plan:
        if not isinstance(request, TranslatedRequest) or not request.match:
            return self._error("no_intent")
        plan, timers, match = super().plan(request), self.matching(request), request.match
        if request.verb is TimerVerb.STATUS:
            statuses = [_status(timer, self.schedule.now()) for timer in timers.values()]
            return Answer(self._response(match, timers=statuses))
        words = self._response(match, canceled=len(timers))
        if isinstance(plan, Action):
            if not self.schedule.may_not_save and not self.rehearse(plan.calls):
                return self._error("handle_error")
            say = None if self.schedule.may_not_save else words
            return replace(plan, summary=request.text, say=say, subjects=(), settled=None)
        if request.which.means_all:  # there were none
            return Answer(words)
        if request.verb is TimerVerb.START:
            return self._error("no_intent")
        return self._error("multiple_timers_matched" if timers else "timer_not_found")

    def _match(self, text: str) -> RecognizeResult | None:
        """A timer that runs a command, or belongs to an area, is Home Assistant's own."""
        matches = [
            match
            for match in self._grammar.matches(text, _SLOT_LISTS)
            if "conversation_command" not in match.entities
        ]
        # A name is a wildcard, which would swallow words that the grammar could have explained.
        return min(
            matches, key=lambda match: ("name" in match.entities, -match.text_chunks_matched), default=None
        )

    def _response(self, match: RecognizeResult, **results: Any) -> str:
        """The templates expect each slot as it was said."""
        slots = {
            name: entity.text.strip() or str(entity.value) for name, entity in match.entities.items()
        } | results
        return self._grammar.response(match.intent.name, match.response, slots=slots) or "OK."

    def _error(self, key: str) -> Refusal:
        return Refusal(self._grammar.error(key))


@cache
def _warm_up(grammar: Grammar) -> None:
    """The first match of a number spells out all the numbers, which must not wait for the first request."""
    for example in grammar.examples("HassStartTimer", per_template=1)[::4]:
        list(grammar.matches(re.sub(r"{\w+}", "x", example), _SLOT_LISTS))
    _ = grammar.long_words


def _seconds(slots: Slots, prefix: str = "") -> int:
    return round(sum(float(slots.get(prefix + unit, 0)) * unit_s for unit, unit_s in _UNITS_S.items()))


def _status(timer: Timer, now: float) -> dict[str, Any]:
    """A timer as the templates expect it."""
    left_s = math.ceil(timer.left_s(now))
    status = {"name": timer.label, "area": "", "is_active": not timer.paused, "total_seconds_left": left_s}
    for (unit, left), started in zip(
        zip(_UNITS_S, _split(left_s), strict=True), _split(round(timer.seconds)), strict=True
    ):
        status |= {f"start_{unit}": started, f"{unit}_left": left, f"rounded_{unit}_left": left}
    return status


def _split(seconds: int) -> tuple[int, int, int]:
    return seconds // HOUR_S, seconds % HOUR_S // MINUTE_S, seconds % MINUTE_S
