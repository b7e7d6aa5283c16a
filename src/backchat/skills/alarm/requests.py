"""What a sentence asks of an alarm or a reminder."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from datetime import date
from enum import Enum
from typing import Annotated, Literal

from backchat.skills.alarm.labels import Labelled, is_all_explained, labelled, named
from backchat.skills.alarm.reminders import read_new_reminder
from backchat.skills.parsing.dates import NoSuchDate
from backchat.skills.parsing.durations import WEEK_S, find_durations, without_durations
from backchat.skills.parsing.times import TIMER_FOR_A_TIME, minutes_past
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import (
    CANCEL_VERBS,
    CORRECTION,
    EXCEPT,
    MOST_CHARACTERS,
    has,
    is_negated,
    only_enquires,
    tidy,
    without,
)

AlarmKind = Literal["alarm", "reminder"]


class AlarmVerb(Enum):
    SET = "set"
    LIST = "list"
    CANCEL = "cancel"
    SKIP = "skip"
    MOVE = "move"
    LEAVE = "leave"  # "don't set an alarm"


_ALARM = r"alarm clock|alarms?|alarm's|wake ?up call"
_WAKE = r"wake(?:up)?|waking|woken?|awake|get (?:me|us) up|get(?:ting)? up|be up"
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
    r"set|setup|create|make|add|put|schedule|need|want|like|new|start|turn on|activate|enable|give|get|have"
)
_MOVE_VERBS = (
    r"change|modify|rename|move|reschedule|switch(?! off| on)|push|delay|postpone|adjust|reset|"
    r"update|edit|shift|earlier|later"
)
_FILLING = (
    r"a|an|the|my|our|me|us|i|i'd|i'm|i've|we|you|it|is|are|be|to|for|of|on|at|in|up|and|so|that|this|with|"
    r"go(?:es)? off|rings?|sounds?|only|play|"
    r"will|would|should|can|do|does|did|has|there|sure|another|1|one|time|"
    r"clock|sharp|exactly|help|turn|switch|shut|all|every|both|everything|called|named|labell?ed|now|right|"
    r"just|again|too|also|recurring|repeating|repeats?|going|when|which|how|many|much|long|until|till|if|"
    r"whether|about|current(?:ly)?|active|still|got|already|back|forward|from|by|anymore|don't|not|was|were|"
    r"after all|today|other|last|1st|quick|skip|\d(?= alarms)"
)
_EXPLAINED = "|".join(
    [_ALARM, _WAKE, _REMIND, CANCEL_VERBS, _LIST_VERBS, _SET_VERBS, _MOVE_VERBS, CORRECTION, EXCEPT, _FILLING]
)
# If one of these is left over, the time that was read is not the one that was meant.
_CHANGES_THE_TIME = (
    r"\d\S*|half|quarter|before|after|hours?|minutes?|next day|"
    r"[ecmp][sd]t|gmt|utc|bst|cet|eastern|pacific|central|mountain|\w+ time(?! to| for)"
)
# What people say about the last reply before they go on: "Good, that's fine. Add another alarm."
_PREAMBLE = re.compile(
    r"^(?:(?:good|great|nice|fine|perfect|cool|thanks|thank you|i see|that is|sure|yep|yup|no(?! alarm)|nope|"
    r"instead) )+(?!morning|night)"
)
# An alarm's name may hold any word: "the alarm to check the oven".
_NAME_TAIL = re.compile(
    r"(?<=alarm|inder) (?:.* )?(?:called|named|titled|labell?ed|(?:call|name) it|about|to(?! go off| \d)) .*"
)
_POSITIONS = {"1st": 0, "earliest": 0, "second": 1, "2nd": 1, "3rd": 2, "4th": 3}
_POSITION = re.compile(rf"(?:(?<=the)|(?<=my)) ({'|'.join(_POSITIONS)})(?= alarm| reminder)")
_ASKS_ABOUT_ONE = r"when|time|day|set|on|for|morning|evening|am|pm|off|ring|repeat|until|active|check"
_A_NEW_ALARM = re.compile(
    rf"(?:i )?(?:{_SET_VERBS}) (?:up |me )?(?:an?|another|alarm|my alarm) (?!list|rundown)"
)


@dataclass(frozen=True)
class Which:
    """The alarms that a request is about."""

    when: When = field(default_factory=When)
    label: str = ""
    name: str = ""  # as `alarm_name` gives it
    id: str = ""
    means_all: bool = False
    means_next: bool = False
    position: int | None = None  # in the order in which they will ring
    is_exception: bool = False  # the one that it names is the one to leave out
    may_be_no_name: bool = False  # its label may be only stray words

    @property
    def is_one(self) -> bool:
        return bool(self.name or self.id)


@dataclass(frozen=True)
class AlarmRequest:
    verb: Annotated[AlarmVerb, "what to do"] = AlarmVerb.SET
    kind: Annotated[AlarmKind, "which kind"] = "alarm"
    time: Annotated[str, "when, in the user's words"] = ""  # only a brain gives it, in place of `when`
    label: Annotated[str, "what it is for"] = ""
    when: When = field(default_factory=When)  # of a new alarm, or what one is moved to
    which: Which = field(default_factory=Which)
    moved_by_s: int = 0
    minutes_past: int = 0  # of "make it half past", which keeps the hour; "quarter to" is -15
    is_whole_time: bool = False  # nothing is kept of the time that it is moved from
    is_another: bool = False  # it is a new one, whatever was done to the one before
    is_guess: bool = False
    has_no_such_date: bool = False


@dataclass(frozen=True)
class Heard:
    request: AlarmRequest
    is_plain: bool  # it is a command with no stray words, so no classifier is needed to be sure of it


def read_alarm_request(text: str, today: date, names: Collection[str]) -> Heard | None:
    """`names` are those of the alarms that are set. Raises `NoSuchDate`."""
    text = tidy(_PREAMBLE.sub("", text)) if _PREAMBLE.match(text) else text
    name = max((name for name in names if name in text), key=len, default="")
    if not name:
        return _read(text, today)
    if heard := _about_named(text, name, today):
        return heard
    # The name may stand for the "it" of a sentence about something else: "take a coin and flip it".
    heard = _read(text, today)
    if not heard or heard.request.verb is AlarmVerb.SET:
        return heard if has("^remind me", text) else None
    is_an_order = heard.is_plain and heard.request.verb is not AlarmVerb.LIST
    return heard if is_an_order and set(heard.request.which.label.split()) <= set(name.split()) else None


def _read(text: str, today: date) -> Heard | None:
    if reminder := read_new_reminder(text, today):
        return Heard(
            AlarmRequest(
                kind="reminder", label=reminder.label, when=reminder.when, is_guess=reminder.is_guess
            ),
            reminder.is_plain,
        )
    text = TIMER_FOR_A_TIME.sub("alarm", text)
    if has(_OTHER_ALARMS, text) or not has(f"{_ALARM}|{_REMIND}|{_WAKE}", text):
        return None
    verb = _verb(text)
    moved_to, moved_by_s = When(), 0
    renamed = named(text) if verb is AlarmVerb.MOVE and has("name|rename", text) else Labelled("", text)
    if renamed.label:  # the word for its kind may have gone with the name: "rename the alarm to gym"
        text = f"{renamed.rest} {'alarm' if has(_ALARM, text) else 'reminder'}"
    past = 0
    if verb is AlarmVerb.MOVE and (past := minutes_past(text.rpartition(" to ")[2])):
        text = text.rpartition(" to ")[0]
    elif verb is AlarmVerb.MOVE:
        text, moved_to, moved_by_s = _split_move(text, today)
    position = _POSITION.search(text) if verb is not AlarmVerb.SET else None
    text = _POSITION.sub("", text) if position else text
    is_exception = verb is AlarmVerb.CANCEL and has(EXCEPT, text)
    when, rest = read_when(without(EXCEPT, text) if is_exception else text, today)
    if not has(f"{_ALARM}|{_REMIND}", text) and not (when.has_time or has("i|me|us", text)):
        return None
    if re.match("(?:get|wake) up it is", text):  # it tells someone the time
        return None
    label = without(_EXPLAINED, rest)
    is_plain = _is_plain(verb, text, without(_EXPLAINED, named(rest).rest))
    kind: AlarmKind = "reminder" if has(_REMIND, text) and not has(f"{_ALARM}|{_WAKE}", text) else "alarm"
    if verb is AlarmVerb.SET:
        return Heard(_as_new_alarm(AlarmRequest(kind=kind, label=label, when=when), text, rest), is_plain)
    which = Which(
        when,
        label,
        means_all=has("(?<!after )all|both|everything|every (?:alarm|reminder)|alarms|reminders", text),
        means_next=has("next", rest),
        position=_POSITIONS[position[1]] if position else None,
        is_exception=is_exception,
        may_be_no_name=verb is AlarmVerb.LIST and not is_plain,
    )
    return Heard(
        AlarmRequest(
            verb,
            kind,
            label=renamed.label,
            when=moved_to,
            which=which,
            moved_by_s=moved_by_s,
            minutes_past=past,
            is_guess=text.startswith("forget "),
        ),
        is_plain,
    )


def with_its_phrase_read(request: AlarmRequest, today: date) -> AlarmRequest:
    """A brain gives only a time in words and a label. What they are for depends on the verb."""
    is_for_a_new_one = request.verb is AlarmVerb.SET
    is_label_new = is_for_a_new_one or request.verb is AlarmVerb.MOVE
    if not request.time and (is_label_new or not request.label or request.which != Which()):
        return request
    try:
        when, rest = read_when(tidy(request.time[:MOST_CHARACTERS]), today)
    except NoSuchDate:
        return replace(request, time="", has_no_such_date=True)
    if has(_CHANGES_THE_TIME, rest):
        when = replace(when, times=(), delay_s=0)
    label = tidy(request.label[:MOST_CHARACTERS])
    if is_for_a_new_one:
        return replace(request, time="", label=label, when=when)
    if request.verb is AlarmVerb.MOVE:
        return replace(request, time="", label="", when=when, which=Which(label=label))
    return replace(request, time="", label="", which=Which(when, label))


def _about_named(text: str, name: str, today: date) -> Heard | None:
    """A name may hold any words, so the sentence is read without it."""
    kind: AlarmKind = "reminder" if name.endswith("reminder") else "alarm"
    text = text.replace(name, "the alarm")
    heard = _read(text, today)
    if not heard or heard.request.which.is_exception or heard.request.which.when.day:
        return None
    request = replace(heard.request, kind=kind, which=Which(name=name))
    if request.verb is AlarmVerb.SET:  # "set it for 8"
        is_moved = request.when != When() and not request.label and re.match("(?:set|make|put) the ", text)
        return Heard(replace(request, verb=AlarmVerb.MOVE), is_plain=True) if is_moved else None
    if request.verb is AlarmVerb.LIST and not has(_ASKS_ABOUT_ONE, text):
        return None
    has_stray_words = bool(heard.request.which.label)
    return None if has_stray_words or heard.request.which.when.times else Heard(request, is_plain=True)


def _as_new_alarm(asked: AlarmRequest, text: str, rest: str) -> AlarmRequest:
    when = asked.when.for_waking() if has(_WAKE, text) else asked.when
    if has(
        _CHANGES_THE_TIME, without(r"1|\d alarms|(?:for )?the time|what time|wake ?up time", named(rest).rest)
    ):
        return replace(asked, when=replace(when, times=(), delay_s=0), label="")
    found = labelled(rest, _EXPLAINED)
    lacks_its_repeats = has("recurring|repeating|repeats?", found.rest) and not when.repeats
    is_guess = lacks_its_repeats or not is_all_explained(found.rest, _EXPLAINED)
    return replace(
        asked,
        when=when,
        label=found.label,
        is_guess=is_guess or (asked.kind == "reminder" and bool(found.label)),
    )


def _verb(text: str) -> AlarmVerb:
    command = without(r"(?:go(?:es)?|set) off", _NAME_TAIL.sub("", text))
    if re.match("(?:do|have) an? (?:new )?alarm", text):
        return AlarmVerb.SET
    if re.match(r"add \S+ (?:more )?(?:minute|hour)s? to", text):
        return AlarmVerb.MOVE
    if only_enquires(text) or has(
        "reminders? list|trying to remember", without(f"(?:{CANCEL_VERBS}) .*", text)
    ):
        return AlarmVerb.LIST
    is_unwanted = has(r"(?:don't|do not) (?:wake|need|want|bother with)|won't need|no alarm", command)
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
    if match := re.search(
        r"\b(?:to|until|till) (?!.* to \D|(?:the|my|that) (?:.* )?(?:alarm|reminder))(.+)", text
    ):
        moved_to, rest = read_when(match[1], today)
        if moved_to == When() and not has(r"\d\S*", rest):  # "the reminder to call Sam"
            return text, When(), shift_s(text)
        is_understood = not has(_CHANGES_THE_TIME, rest) and not has("earlier|later", rest)
        return text[: match.start()], moved_to if is_understood else When(), 0
    durations = find_durations(text)
    return without_durations(text, durations) if len(durations) == 1 else text, When(), shift_s(text)


def shift_s(text: str) -> int:
    """How much later. "Forward" is earlier to some people and later to others, so it gives 0."""
    durations = find_durations(text)
    seconds = round(durations[0].seconds) if len(durations) == 1 and durations[0].seconds <= WEEK_S else 0
    if has("later|back|delay|postpone|^add", text):
        return seconds
    return -seconds if has("earlier|sooner", text) else 0
