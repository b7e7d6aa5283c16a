"""What a sentence asks of an alarm or a reminder."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum, auto
from typing import Literal

from backchat.skills.alarm.reminders import read_new_reminder
from backchat.skills.parsing.durations import find_durations, without_durations
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import (
    CANCEL_VERBS,
    CORRECTION,
    EXCEPT,
    has,
    is_negated,
    only_enquires,
    without,
)

AlarmKind = Literal["alarm", "reminder"]


class AlarmVerb(Enum):
    SET = auto()
    LIST = auto()
    CANCEL = auto()
    SKIP = auto()
    MOVE = auto()
    LEAVE = auto()  # "don't set an alarm"


_ALARM = r"alarm clock|alarms?|alarm's|wake ?up call"
_WAKE = r"wake|waking|woken?|awake|get (?:me|us) up|get(?:ting)? up|be up"
_REMIND = r"remind(?:ers?|ed|ing)?|remainder|remember|recall|forget|in mind|notif(?:y|ications?)|alerts?"
# A burglar alarm is the home's.
_OTHER_ALARMS = (
    r"(?:dis)?arm(?:ed)?|security|burglar|(?:house|home|smoke|fire|car|false) alarms?|alarm (?:system|panel)"
)
_LIST_VERBS = (
    r"list|show|read|tell|check|report|review|hear|see|know|confirm|any|next|upcoming|go through|repeat my|"
    r"what|rundown"
)
_SET_VERBS = (
    r"set|create|make|add|put|schedule|need|want|like|new|start|turn on|activate|enable|give|get|have"
)
_MOVE_VERBS = (
    r"change|move|reschedule|switch(?! off| on)|push|delay|postpone|adjust|reset|update|edit|shift|earlier|"
    r"later"
)
_FILLING = (
    r"a|an|the|my|our|me|us|i|i'd|i'm|i've|we|you|it|is|are|be|to|for|of|on|at|in|up|and|so|that|this|with|"
    r"go(?:es)? off|ring|sound|play|will|would|should|can|do|does|did|has|there|sure|another|1|one|time|"
    r"clock|sharp|exactly|help|turn|switch|shut|all|every|both|everything|called|named|labell?ed|now|right|"
    r"just|again|too|also|recurring|repeating|repeats?|going|when|which|how|many|much|long|until|till|if|"
    r"whether|about|current(?:ly)?|active|still|got|already|back|forward|from|by|anymore|don't|not|was|were|"
    r"today|other|last|1st|quick|skip|\d(?= alarms)"
)
_EXPLAINED = "|".join(
    [_ALARM, _WAKE, _REMIND, CANCEL_VERBS, _LIST_VERBS, _SET_VERBS, _MOVE_VERBS, CORRECTION, EXCEPT, _FILLING]
)
# If one of these is left over, the time that was read is not the one that was meant.
_CHANGES_THE_TIME = (
    r"\d\S*|half|quarter|before|after|hours?|minutes?|"
    r"[ecmp][sd]t|gmt|utc|bst|cet|eastern|pacific|central|mountain|\w+ time(?! to| for)"
)
_PURPOSE = re.compile(
    r"\b(?:called|named|labell?ed|to(?! (?:go off|be|ring|sound|set|get up|wake|have))) (.+)"
)
# An alarm's name may hold any word: "the alarm to check the oven".
_NAME_TAIL = re.compile(r"(?<=alarm|inder) (?:.* )?(?:called|named|labell?ed|about|to(?! go off| \d)) .*")
_A_NEW_ALARM = re.compile(rf"(?:i )?(?:{_SET_VERBS}) (?:up |me )?(?:an?|alarm|my alarm) (?!list|rundown)")


@dataclass(frozen=True)
class AlarmRequest:
    verb: AlarmVerb
    kind: AlarmKind
    when: When = field(default_factory=When)  # of the new alarm, or of the one that is meant
    label: str = ""
    moved_to: When = field(default_factory=When)
    moved_by_s: int = 0
    means_all: bool = False
    means_next: bool = False
    is_exception: bool = False  # the one that it names is the one to leave out
    is_named: bool = False  # the sentence has a word for an alarm, a reminder or waking in it
    is_plain: bool = False  # it is a command with no stray words


def read_alarm_request(text: str, today: date) -> AlarmRequest | None:
    """None for another kind of alarm. Raises `NoSuchDate`."""
    if reminder := read_new_reminder(text, today):
        asked = AlarmRequest(AlarmVerb.SET, "reminder", reminder.when, reminder.label)
        return replace(asked, is_named=True, is_plain=reminder.is_plain)
    if has(_OTHER_ALARMS, text):
        return None
    verb = _verb(text)
    moved_to, moved_by_s = When(), 0
    if verb is AlarmVerb.MOVE:
        text, moved_to, moved_by_s = _split_move(text, today)
    is_exception = verb is AlarmVerb.CANCEL and has(EXCEPT, text)
    when, rest = read_when(without(EXCEPT, text) if is_exception else text, today)
    label = without(_EXPLAINED, rest)
    is_about_waking = has(_WAKE, text) and (when.has_time or has("i|me|us", text))
    asked = AlarmRequest(
        verb,
        "reminder" if has(_REMIND, text) and not has(f"{_ALARM}|{_WAKE}", text) else "alarm",
        when,
        label,
        moved_to,
        moved_by_s,
        means_all=has("all|both|everything|every (?:alarm|reminder)|alarms|reminders", text),
        means_next=has("next", rest),
        is_exception=is_exception,
        is_named=has(f"{_ALARM}|{_REMIND}", text) or is_about_waking,
        is_plain=_is_plain(verb, text, label),
    )
    return _as_new_alarm(asked, text, rest) if verb is AlarmVerb.SET else asked


def _as_new_alarm(asked: AlarmRequest, text: str, rest: str) -> AlarmRequest:
    when = asked.when.for_waking() if has(_WAKE, text) else asked.when
    if has(_CHANGES_THE_TIME, without(r"1|\d alarms", rest)):
        return replace(asked, when=replace(when, times=(), delay_s=0), label="")
    purpose = _PURPOSE.search(rest)
    return replace(asked, when=when, label=purpose[1] if purpose and asked.label else asked.label)


def _verb(text: str) -> AlarmVerb:
    command = without(r"(?:go(?:es)?|set) off", _NAME_TAIL.sub("", text))
    if only_enquires(text) or has(
        "reminders? list|trying to remember", without(f"(?:{CANCEL_VERBS}) .*", text)
    ):
        return AlarmVerb.LIST
    is_unwanted = has(r"(?:don't|do not) (?:wake|need|want)|no alarm", command)
    if is_unwanted and not has(f"to (?:{CANCEL_VERBS}|be|miss)", text):
        return AlarmVerb.CANCEL
    if is_negated(text):
        return AlarmVerb.LEAVE
    if has("skip", command):
        return AlarmVerb.SKIP
    if has(CANCEL_VERBS, command) and not re.match(r"set|wake", command):
        return AlarmVerb.CANCEL
    if has(_MOVE_VERBS, command) and not re.match(r"set an?\b", command):
        return AlarmVerb.MOVE
    if has(_LIST_VERBS, without(r"next (?!alarm|reminder)\w+", command)) and not _A_NEW_ALARM.match(command):
        return AlarmVerb.LIST
    is_a_heading = has("alarms|reminders", command) and not has(_SET_VERBS, command)
    return AlarmVerb.LIST if is_a_heading else AlarmVerb.SET


def _is_plain(verb: AlarmVerb, text: str, label: str) -> bool:
    if not has(f"{_ALARM}|reminders?|wake (?:me|us)", text) or len(label.split()) > 2:
        return False
    if verb is AlarmVerb.LIST:
        return not label and has("my|i|next|set", text) and not has("how do", text)
    return has(rf"^(?:i )?(?:{_SET_VERBS}|{_MOVE_VERBS}|{CANCEL_VERBS}|turn|skip|wake|alarm)", text)


def _split_move(text: str, today: date) -> tuple[str, When, int]:
    """The words that say which alarm, and where it goes: to a time, or by a length."""
    if match := re.search(r"\b(?:to|until|till) (?!.* to \D)(.+)", text):
        moved_to, rest = read_when(match[1], today)
        is_understood = not has(_CHANGES_THE_TIME, rest) and not has("earlier|later", rest)
        return text[: match.start()], moved_to if is_understood else When(), 0
    durations = find_durations(text)
    if len(durations) != 1:
        return text, When(), 0
    which, seconds = without_durations(text, durations), round(durations[0].seconds)
    if has("later|back|delay|postpone", text):
        return which, When(), seconds
    # "Forward" is earlier to some people and later to others, so it is asked about.
    return which, When(), -seconds if has("earlier|sooner", text) else 0
