"""What a sentence asks of an alarm or a reminder."""

import re
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum, auto
from typing import Literal

from backchat.skills.parsing.durations import find_durations, without_durations
from backchat.skills.parsing.timer_requests import CANCEL_VERBS
from backchat.skills.parsing.times import DayPart
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import CORRECTION, has, is_negated, is_question, is_report, without

AlarmKind = Literal["alarm", "reminder"]


class AlarmVerb(Enum):
    SET = auto()
    LIST = auto()
    CANCEL = auto()
    SKIP = auto()
    MOVE = auto()
    LEAVE = auto()  # "don't set an alarm"


_ALARM = r"alarms?|alarm's|alarm clock|wake ?up call"
_WAKE = r"wake|waking|woken?|awake|get (?:me|us) up|get(?:ting)? up|be up"
_REMIND = r"remind(?:ers?|ed|ing)?|remainder|remember|recall|(?:let me|to|n't) forget|notify|notification|alert|nudge|ping"
# A burglar alarm is the home's.
_OTHER_ALARMS = (
    r"(?:dis)?arm(?:ed)?|security|burglar|(?:house|home|smoke|fire|car|false) alarms?|alarm (?:system|panel)"
)
_REMINDER_OPENING = re.compile(
    rf"^(?:(?!\b(?:{CANCEL_VERBS}|skip|move|change)\b).)*?\b(?:(?:remind|remember|alert|notify|nudge|ping|tell) (?:me|us)|"
    r"(?:an?|new|set|create|add|make) (?:\w+ )?(?:reminder|remainder|alert|notification)|be reminded|"
    r"(?:let me|n't) forget|get reminded|^remind(?:er)?(?! me| us)|^remember(?= to))\b"
)
_LIST_VERBS = r"list|show|read|tell|check|report|review|hear|see|know|confirm|any|next|upcoming|go through|repeat my|what"
_SET_VERBS = (
    r"set|create|make|add|put|schedule|need|want|like|new|start|turn on|activate|enable|give|get|have"
)
_MOVE_VERBS = r"change|move|reschedule|switch(?! off| on)|push|delay|postpone|adjust|reset|update|edit|shift|earlier|later"
_FILLING = (
    r"a|an|the|my|our|me|us|i|i'd|i'm|i've|we|you|it|is|are|be|to|for|of|on|at|in|up|and|so|that|this|with|go(?:es)? off|"
    r"off|ring|sound|play|will|would|should|can|do|does|did|has|there|sure|another|1|one|time|clock|sharp|exactly|"
    r"help|turn|switch|shut|all|every|both|everything|called|named|labell?ed|now|right|just|again|too|also|"
    r"recurring|repeating|repeats?|going|when|which|how|many|much|long|until|till|if|whether|about|current(?:ly)?|"
    r"active|still|got|already|back|forward|from|by|anymore|don't|not|was|were|today|other|last|1st|quick"
)
_LABEL_FILLING = (
    r"^(?:(?:for me|for|to|that|about|of|set|up|me|again|so|and|saying|i (?:need|have|want) to) )+"
)
_NO_LABEL = r"(?:to |of |about )?(?:do |get )?(?:something|this|that|it|stuff|set|later|again|me)?(?: done)?(?: ?(?:later|in a ?while|at a later time))?"
_ZONES = r"[ecmp][sd]t|gmt|utc|bst|cet|eastern|pacific|central|mountain|(?<!\bthat )\w+ time(?! (?:to|for))"
# If one of these is left over, the time that was read is not the one that was meant.
_CHANGES_THE_TIME = rf"\d\S*|half|quarter|before|after|hours?|minutes?|{_ZONES}"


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
    is_named: bool = False  # the sentence has a word for an alarm or a reminder in it
    is_plain: bool = False  # and it is a command with no stray words


def read_alarm_request(text: str, today: date) -> AlarmRequest | None:
    """None for another kind of alarm. Raises `NoSuchDate`."""
    opening = _REMINDER_OPENING.match(text)
    is_about_the_list = has(r"reminders? list|my reminders|trying to remember", text)
    if opening and not (
        is_question(opening[0]) or is_report(text) or is_negated(opening[0]) or is_about_the_list
    ):
        reminder = _new_reminder(text[: opening.end()], text[opening.end() :].strip(), today)
        is_enquiry = re.match(
            r"(?:what|who|how|where|why|which|my|all|the|about)\b", text[opening.end() :].strip()
        )
        if not opening[0].endswith(("tell me", "tell us")) or (reminder.when != When() and not is_enquiry):
            return reminder
    if has(_OTHER_ALARMS, text):
        return None
    verb = AlarmVerb.LIST if opening and is_about_the_list else _verb(text)
    kind: AlarmKind = "alarm" if has(f"{_ALARM}|{_WAKE}", text) else "reminder"
    if kind == "reminder" and verb is AlarmVerb.SET and not has(_REMIND, text):
        kind = "alarm"
    moved_to, moved_by_s = When(), 0
    if verb is AlarmVerb.MOVE:
        text, moved_to, moved_by_s = _split_move(text, today)
    when, rest = read_when(text, today)
    vocabulary = [_ALARM, _WAKE, _REMIND, CANCEL_VERBS, _LIST_VERBS, _SET_VERBS, _MOVE_VERBS, CORRECTION]
    label = without("|".join([*vocabulary, "skip", r"\d(?= alarms)", _FILLING]), rest)
    is_named = has(f"{_ALARM}|reminders?|wake (?:me|us)", text)
    is_plain = is_named and len(label.split()) <= 2 and _has_shape_of_command(verb, text, label)
    if verb is AlarmVerb.SET:
        if has(_CHANGES_THE_TIME, without(r"1|\d alarms", rest)):
            when, label = replace(when, times=(), delay_s=0), ""
        elif purpose := re.search(
            r"\b(?:called|named|labell?ed|to(?! (?:go off|be|ring|sound|set|get up|wake|have)))\b (.+)", rest
        ):
            label = purpose[1] if label else ""
        if has(_WAKE, text) and not when.part and all(3 <= spoken.hour <= 11 for spoken in when.times):
            when = replace(when, part=DayPart.MORNING)
    means_all = has("all|both|everything|every (?:alarm|reminder)|alarms|reminders", text)
    return AlarmRequest(
        verb, kind, when, label, moved_to, moved_by_s, means_all, has("next", rest), is_named, is_plain
    )


def _verb(text: str) -> AlarmVerb:
    command = re.sub(
        r"(?<=alarm|inder) (?:.* )?(?:called|named|labell?ed|about|to(?! go off| \d)) .*", "", text
    )
    command = without(r"(?:go(?:es)?|set) off", command)
    if is_report(text) or (is_question(text) and not text.startswith("how do i set")):
        return AlarmVerb.LIST
    if has(r"(?:don't|do not) (?:wake|need|want)|no alarm", command) and not has(
        f"to (?:{CANCEL_VERBS}|be|miss)", text
    ):
        return AlarmVerb.CANCEL
    if is_negated(text):
        return AlarmVerb.LEAVE
    if has("skip", command):
        return AlarmVerb.SKIP
    if has(CANCEL_VERBS, command) and not re.match(r"set|wake", command):
        return AlarmVerb.CANCEL
    if has(_MOVE_VERBS, command) and not re.match(r"set an?\b", command):
        return AlarmVerb.MOVE
    is_listing = has(_LIST_VERBS, without(r"next (?!alarm|reminder)\w+", command))
    if is_listing and not re.match(
        rf"(?:i )?(?:{_SET_VERBS}) (?:up |me )?(?:an?|alarm|my alarm) (?!list)", command
    ):
        return AlarmVerb.LIST
    if has("alarms|reminders", command) and not has(_SET_VERBS, command):
        return AlarmVerb.LIST
    return AlarmVerb.SET


def _has_shape_of_command(verb: AlarmVerb, text: str, label: str) -> bool:
    if verb is AlarmVerb.LIST:
        return not label and has("my|i|next|set", text) and not has("how do", text)
    return bool(
        re.match(rf"(?:i )?(?:{_SET_VERBS}|{_MOVE_VERBS}|{CANCEL_VERBS}|turn|skip|wake|alarm)\b", text)
    )


def _split_move(text: str, today: date) -> tuple[str, When, int]:
    """The words that say which alarm, and where it goes: to a time, or by a length."""
    if match := re.search(r"\b(?:to|until|till) (?!.* to \D)(.+)", text):
        moved_to, rest = read_when(match[1], today)
        return text[: match.start()], When() if has(r"\d\S*", rest) else moved_to, 0
    durations = find_durations(text)
    if len(durations) != 1:
        return text, When(), 0
    seconds = round(durations[0].seconds)
    # "Forward" is earlier to some people and later to others, so it is asked about.
    sign = 1 if has("later|back|delay|postpone", text) else -1 if has("earlier|sooner", text) else 0
    return without_durations(text, durations), When(), sign * seconds


def _new_reminder(opening: str, following: str, today: date) -> AlarmRequest:
    """The reminder's own words may hold a time too: "remind me at 3 that the train is at 4"."""
    marker = re.search(r"\b(?:to(?! \d)|that|about(?! \d)|of(?! \w+ (?:at|to)\b| an hour))\b", following)
    head, body = (following[: marker.start()], following[marker.start() :]) if marker else ("", following)
    when, rest = read_when(f"{opening} {head}".strip(), today, loosely=False)
    if has(r"\d\S*|before|after", rest):
        return AlarmRequest(AlarmVerb.SET, "reminder", label=reminder_label(body), is_named=True)
    has_time = when.times or when.delay_s or when.every_s
    if has_time:
        # A day at the very end still says when: "remind me at 3 to call Sam tomorrow".
        later, shorter = read_when(body, today, loosely=False)
        is_at_end = body.startswith(shorter) and not later.times and not later.delay_s
        if is_at_end and body.startswith("to ") and not when.day and not when.delay_s:
            when, body = when.updated(later), shorter
    elif when == When() or not body.startswith("that "):
        lead = "reminder " if opening.endswith("reminder") else ""
        later, body = read_when(lead + body, today, loosely=False)
        body = body.removeprefix(lead.strip()).strip()
        is_unclear = len(later.times) > 1 or has(
            r"(?:minutes?|hours?|days?) (?:before|after)|half|quarter", body
        )
        when = when.updated(replace(later, times=()) if is_unclear else later)
    if not reminder_label(body) and opening.endswith("remind me"):  # "the bins go out tonight, remind me"
        body = rest[: max(0, rest.find("remind me"))]
        body = body if len(body.split()) >= 3 else ""
    is_question_of_fact = re.match(r"(?:what|who|how|where|why|which|when)\b", following)
    is_plain = has("remind me|reminder", opening) and (when != When() or following.startswith("to "))
    is_plain = is_plain and not is_question_of_fact
    if has("wake|get up", body) and not when.part and all(3 <= spoken.hour <= 11 for spoken in when.times):
        when = replace(when, part=DayPart.MORNING)
    return AlarmRequest(
        AlarmVerb.SET, "reminder", when, reminder_label(body), is_named=True, is_plain=is_plain
    )


def reminder_label(words: str) -> str:
    """Empty if the words say nothing, as in "to do something"."""
    label = re.sub(_LABEL_FILLING, "", f"{words} ").strip()
    return "" if re.fullmatch(_NO_LABEL, label) else label
