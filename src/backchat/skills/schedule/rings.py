"""What people say to a ring: "turn it off", "I'm up", "snooze". It means the same for a timer or an alarm."""

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import Annotated

import msgspec
from msgspec.structs import replace

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.durations import DAY_S, MINUTE_S, find_durations, mended, without_durations
from backchat.skills.parsing.words import has, is_negated, is_question, without
from backchat.skills.schedule.entries import Alarm, Entries, Timer, skill_of
from backchat.skills.schedule.schedule import Schedule
from backchat.skills.skill import Action, Attention, Link, Plan, Question, Refusal, Sentence
from backchat.skills.tooling import NoArguments, typed_tool
from backchat.skills.wording import duration_words
from backchat.tools.tool import Effects, Tool

SNOOZE_S = 9 * MINUTE_S  # as on a bedside clock
_NOTHING_RINGS = "Nothing is ringing."
_RING = r"(?:it|that|this|(?:the |that |this |my )?(?:timer|alarm|reminder|ringing|noise))"
_DISMISSAL = re.compile(
    rf"(?:stop|dismiss|silence|mute|cancel|kill|end|turn off|switch off|shut off) {_RING}(?: now)?|"
    rf"(?:turn |switch |shut )?(?:{_RING} )?off(?: now)?|(?:timer|alarm) stop|dismiss|"
    r"(?:i'm|i am) (?:up|awake|getting up)(?: now| already)?"
)
_ACKNOWLEDGEMENT = re.compile(
    r"ok(?:ay)?|all ?right|thanks?(?: you)?|got it|i know|i heard(?: you)?|done|enough"
)
_SNOOZE = re.compile(r"(?:hit |press )?(?:the )?(?:snooze|snooz|snews|snows|snoose)\b")
_MORE_TIME = r"more|another|again|later|give me"


class RingVerb(Enum):
    DISMISS = auto()
    SNOOZE = auto()


@dataclass(frozen=True)
class RingRequest:
    verb: RingVerb
    seconds: int = 0  # of a snooze; 0 if the length was unclear


class _Snooze(msgspec.Struct, forbid_unknown_fields=True):
    seconds: Annotated[int, msgspec.Meta(ge=1, le=DAY_S)] = SNOOZE_S


class Rings:
    """The part of a skill that answers its own rings."""

    def __init__(self, skill: str, schedule: Schedule) -> None:
        self._skill = skill
        self._schedule = schedule

    def tools(self) -> list[Tool]:
        acts = Effects.ALLOWED
        return [
            typed_tool(f"{self._skill}.snooze", "Snooze what is ringing.", _Snooze, self._snooze, acts),
            typed_tool(f"{self._skill}.dismiss", "Silence what is ringing.", NoArguments, self._end, acts),
        ]

    def attention(self) -> Attention:
        """A ring may have been silenced as this very request began. It is still what the request means."""
        if not self._is_ours():
            return Attention.NONE
        if self._schedule.ringing:
            return Attention.URGENT
        return Attention.BUSY if self._schedule.was_just_dismissed else Attention.NONE

    def read(self, sentence: Sentence) -> RingRequest | None:
        text = sentence.tidy
        if not self._is_ours():
            return None
        if self.attention() and self._dismisses(text):
            return RingRequest(RingVerb.DISMISS)
        if not (_SNOOZE.match(text) or self._wants_more_time(text)) or is_question(text) or is_negated(text):
            return None
        return RingRequest(RingVerb.SNOOZE, _snooze_s(mended(text)))

    def read_fragment(self, fragment: Sentence, earlier: RingRequest) -> RingRequest | None:
        text = mended(fragment.tidy).removeprefix("for ")
        is_a_length = text and re.fullmatch(r"\d*", without_durations(text, find_durations(text)))
        is_about_snooze = earlier.verb is RingVerb.SNOOZE and fragment.link in (Link.ANSWER, Link.CORRECTION)
        seconds = _snooze_s(text) if is_a_length and is_about_snooze else 0
        return RingRequest(RingVerb.SNOOZE, seconds) if seconds else None

    def plan(self, request: RingRequest) -> Plan:
        if request.verb is RingVerb.DISMISS:
            call = ToolCall(f"{self._skill}.dismiss", {})
            return Action("Stop the ringing", [call], "Okay, it's off.", is_closed=True)
        if not self._schedule.recent_rings():
            return Refusal(_NOTHING_RINGS)
        if not request.seconds:
            return Question("Snooze for how long?")
        call = ToolCall(f"{self._skill}.snooze", {"seconds": request.seconds})
        return Action(f"Snooze for {duration_words(request.seconds)}", [call])

    def _is_ours(self) -> bool:
        return skill_of(self._schedule.recent_rings()) == self._skill

    def _dismisses(self, text: str) -> bool:
        """People call any ring an alarm, but "the timer" and "the reminder" may be others that are set."""
        if not _DISMISSAL.fullmatch(text):
            return self._schedule.ringing and bool(_ACKNOWLEDGEMENT.fullmatch(text))
        rung_kinds = {entry.kind for entry in self._schedule.recent_rings()}
        other_kinds = {entry.kind for entry in self._schedule.entries.pending} - rung_kinds - {"alarm"}
        return not any(has(kind, text) for kind in other_kinds)

    def _wants_more_time(self, text: str) -> bool:
        """Said to a timer, the same words add time to it."""
        if self._skill != "alarm" or not self._schedule.recent_rings() or not has(_MORE_TIME, text):
            return False
        rest = without_durations(text, find_durations(text))
        return not without(rf"{_MORE_TIME}|remind me|wake me|ring|in|up|for|just|of|sleep", rest)

    def _snooze(self, snooze: _Snooze) -> str:
        rung = self._schedule.recent_rings()
        if not rung:
            raise BackchatError(_NOTHING_RINGS)
        now = self._schedule.now()
        at = now + snooze.seconds
        # A ring that is snoozed twice keeps one snooze, the later.
        ids = {entry: f"{entry.id.removesuffix('-snoozed')}-snoozed" for entry in rung}
        snoozes = [
            replace(entry, id=ids[entry], ends_at=at)
            if isinstance(entry, Timer)
            else Alarm(id=ids[entry], kind=entry.kind, label=entry.label, at=at)
            for entry in rung
        ]

        def snoozed(entries: Entries) -> Entries:
            return entries.rung(rung, now).putting(snoozes)

        self._schedule.change(snoozed)
        return f"Snoozed for {duration_words(snooze.seconds)}."

    def _end(self, _: NoArguments) -> str:
        self._schedule.dismiss()
        return "It's off."


def _snooze_s(text: str) -> int:
    """0 if the length is unclear. A bare number is minutes."""
    durations = find_durations(text)
    if bare := re.search(r"(?:^|\b(?:for|snooze|another) )(\d\d?)(?: more)?$", text):
        return int(bare[1]) * MINUTE_S
    if len(durations) > 1 or has(r"\d\S*|until|till", without_durations(text, durations)):
        return 0
    seconds = round(durations[0].seconds) if durations else SNOOZE_S
    return seconds if seconds <= DAY_S else 0
