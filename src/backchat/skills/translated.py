"""Timers and the clock in other languages, through Home Assistant's grammars and response templates."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from hassil import RangeSlotList, RecognizeResult, SlotList, TextSlotList

from backchat.brain.brain import ToolCall
from backchat.skills.grammar import Grammar, load_grammar
from backchat.skills.legacy import Plan, Request
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import Timer, timer_names
from backchat.skills.timer.requests import MOST_LABEL_CHARACTERS
from backchat.skills.timer.tools import LONGEST_TIMER_S, TimerTools, start_refusal

_CHANGES = {
    "HassCancelTimer": "timer.cancel",
    "HassPauseTimer": "timer.pause",
    "HassUnpauseTimer": "timer.resume",
    "HassIncreaseTimer": "timer.add",
    "HassDecreaseTimer": "timer.subtract",
}
_CLOCK_INTENTS = ("HassGetCurrentTime", "HassGetCurrentDate")
_INTENTS = frozenset({*_CHANGES, *_CLOCK_INTENTS, "HassStartTimer", "HassCancelAllTimers", "HassTimerStatus"})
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


def translated_skills(lang: str, schedule: Schedule) -> list["TranslatedSkill"]:
    grammar = load_grammar(lang, _INTENTS)
    return [TranslatedSkill(grammar, schedule, _TIMER_WORDS.get(lang, ""))] if grammar else []


class TranslatedSkill:
    """The tools' own sentences are English, so each plan is checked first and brings its own reply."""

    name = "timer"

    def __init__(self, grammar: Grammar, schedule: Schedule, timer_word: str) -> None:
        self._grammar = grammar
        self._schedule = schedule
        self._words = _prepared_vocabulary(grammar)
        self._timer_word = timer_word
        self.tools = TimerTools(schedule).tools()

    def vocabulary(self) -> Sequence[str]:
        return self._words

    def plan(self, request: Request) -> Plan | None:
        match = next(filter(None, map(self._match, (request.text, *request.rivals))), None)
        if not match:
            # A small brain would claim to have set the timer.
            is_about_timers = self._timer_word and re.search(self._timer_word, request.text, re.IGNORECASE)
            is_short = len(request.text.split()) <= _LONGEST_COMMAND_WORDS
            return self._error("no_intent") if is_about_timers and is_short else None
        intent = match.intent.name
        slots = {name: entity.value for name, entity in match.entities.items()}
        if intent in _CLOCK_INTENTS:
            present = datetime.fromtimestamp(self._schedule.now())
            return Plan("clock", say=self._response(match, time=present.time(), date=present.date()))
        label = str(slots.get("name", "")).strip().lower()[:MOST_LABEL_CHARACTERS]
        if intent == "HassStartTimer":
            return self._start(match, slots, label)
        timers = timer_names(self._schedule.entries.timers)
        if intent == "HassCancelAllTimers":
            calls = (ToolCall("timer.cancel", {"all": True}),) if timers else ()
            return Plan(self.name, calls, self._response(match, canceled=len(timers)))
        known_as_s = _seconds(slots, "start_")
        timers = {
            name: timer
            for name, timer in timers.items()
            if label in ("", timer.label) and known_as_s in (0, timer.seconds)
        }
        if intent == "HassTimerStatus":
            statuses = [_status(timer, self._schedule.now()) for timer in timers.values()]
            return Plan(self.name, say=self._response(match, timers=statuses))
        return self._change(match, slots, timers)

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

    def _start(self, match: RecognizeResult, slots: Slots, label: str) -> Plan:
        seconds = _seconds(slots)
        if start_refusal(seconds, self._schedule.entries) or any(character.isdigit() for character in label):
            return self._error("no_intent")
        call = ToolCall("timer.start", {"seconds": seconds} | ({"name": label} if label else {}))
        return Plan(self.name, (call,), self._response(match))

    def _change(self, match: RecognizeResult, slots: Slots, timers: dict[str, Timer]) -> Plan:
        ringing = {name: timer for name, timer in timers.items() if timer in self._schedule.recent_rings()}
        timers = ringing or timers
        if len(timers) != 1:
            return self._error("multiple_timers_matched" if timers else "timer_not_found")
        [(name, timer)] = timers.items()
        tool = _CHANGES[match.intent.name]
        arguments: dict[str, Any] = {"name": name}
        if tool in ("timer.add", "timer.subtract"):
            seconds = arguments["seconds"] = _seconds(slots)
            left_s = timer.left_s(self._schedule.now()) + (seconds if tool == "timer.add" else -seconds)
            if not seconds or not 0 < left_s <= LONGEST_TIMER_S:
                return self._error("handle_error")
        return Plan(self.name, (ToolCall(tool, arguments),), self._response(match))

    def _response(self, match: RecognizeResult, **results: Any) -> str:
        """The templates expect each slot as it was said."""
        slots = {
            name: entity.text.strip() or str(entity.value) for name, entity in match.entities.items()
        } | results
        return self._grammar.response(match.intent.name, match.response, slots=slots) or "OK."

    def _error(self, key: str) -> Plan:
        return Plan(self.name, say=self._grammar.error(key))


@cache
def _prepared_vocabulary(grammar: Grammar) -> list[str]:
    """The longer words of its sentences. Any that a transcriber gets wrong would spoil the match."""
    # The first match of a number spells out all the numbers, which must not wait for the first request.
    for example in grammar.examples("HassStartTimer", per_template=1)[::4]:
        list(grammar.matches(re.sub(r"{\w+}", "x", example), _SLOT_LISTS))
    examples = (
        example for intent in sorted(_INTENTS) for example in grammar.examples(intent, per_template=6)
    )
    counts = Counter(word for example in examples for word in re.findall(r"(?<![{\w])\w{5,}", example))
    return [word for word, count in counts.items() if count > 1]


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
