"""What a sentence wants done to a timer."""

import re
from enum import Enum

from backchat.skills.parsing.words import CANCEL_VERBS, has, is_negated, only_enquires, without


class TimerVerb(Enum):
    START = "start"
    STATUS = "status"
    ADD = "add"
    SUBTRACT = "subtract"
    PAUSE = "pause"
    RESUME = "resume"
    CANCEL = "cancel"
    CHANGE = "change"
    RESTART = "restart"
    LEAVE = "leave"  # "don't cancel it"

    @property
    def takes_a_length(self) -> bool:
        return self.value in ("start", "add", "subtract", "change", "restart")


TIMER = r"timers?|timer's|count ?downs?|counting down"
START_VERBS = (
    r"sets?|setting|start|starting|create|make|begin|put|keep(?= an? )|run|give|get|need|want|have|new|"
    r"another"
)
# The first that matches is the verb, so "take 2 minutes off" comes before the "off" that cancels.
VERBS = {
    TimerVerb.RESTART: r"restart|reset|start (?:\w+ ){0,3}over|redo|set (?:it|the|my) (?:\w+ ){0,3}again",
    TimerVerb.RESUME: r"resume|un ?pause|continue|carry on|keep going|start (?:\w+ ){1,4}(?:again|back up)|"
    r"back on",
    TimerVerb.PAUSE: r"pause|paws|hold|freeze|suspend",
    TimerVerb.SUBTRACT: r"subtract|deduct|reduce|decrease|shorte[nr]|less|fewer|minus|shave|knock|cut|take",
    TimerVerb.ADD: r"add|plus|delay|extend|increase|lengthen|prolong|longer|more|extra|additional|snooze",
    TimerVerb.CHANGE: r"^(?:double|triple|halve)(?= the| it| that)|"
    r"change|adjust|update|switch (?!off|on)|make (?:it|that|the|my)|instead",
    TimerVerb.CANCEL: CANCEL_VERBS,
    TimerVerb.STATUS: r"left|remain(?:s|ing)?|status|check|list|show|read|tell|how (?:long|much)|to go|any",
}
_A_NEW_TIMER = re.compile(
    rf"(?:i )?(?:{START_VERBS}|add)(?: up| me| us| on)? (?:an?|another|new|second)\b.*(?:{TIMER})"
)
_AN_OLD_TIMER = r"(?:(?:to|on|from|off) (?:the|my)|(?:additional|extra|more) to) (?:\S+ ){0,3}timer"
_MORE_TIME = re.compile(
    r"\b(?:more|extra|additional)\b|"
    r"\banother (?!for |one )(?:\S+ ){1,3}(?:on|to)\b|\banother (?!for |one |.*timer)"
)
_TO_A_LENGTH = re.compile(r"timer (?:down |up )?to (?:\d|an? |half)")


def timer_verb(text: str, rest: str, has_length: bool) -> TimerVerb | None:
    """`rest` is the text without its lengths of time."""
    if only_enquires(text):
        return TimerVerb.STATUS
    if is_negated(text) and not has("(?:don't|do not) (?:need|want) (?:the|my|that|this|it|any)", text):
        return TimerVerb.LEAVE
    if _A_NEW_TIMER.match(rest) and not has(_AN_OLD_TIMER, rest):
        return TimerVerb.START
    # A name may hold any word: "timer to check the oven", "timer called cut the grass".
    command = re.sub(r"(?<=timer) (?:for )?(?:to|called|named|so|and) .*", "", rest)
    command = without(r"(?:to )?go(?:es)? off", command)
    verb = next((verb for verb, pattern in VERBS.items() if has(pattern, command)), None)
    return _verb_with_length(verb, text, command) if has_length else _verb_without_length(verb, command)


def _verb_with_length(verb: TimerVerb | None, text: str, command: str) -> TimerVerb:
    if verb in (TimerVerb.ADD, TimerVerb.SUBTRACT) and _TO_A_LENGTH.search(text):
        return TimerVerb.CHANGE  # "reduce the timer to 3 minutes"
    if verb is not TimerVerb.SUBTRACT and _MORE_TIME.search(text):
        return TimerVerb.ADD
    if verb is TimerVerb.CANCEL and re.search(r"(?:^|remove )(?:from|off)\b", command):
        return TimerVerb.SUBTRACT  # "remove a minute from the timer"
    if verb is None and re.match("set (?:the|my) ", command) and _TO_A_LENGTH.search(text):
        return TimerVerb.CHANGE
    if verb in (TimerVerb.CANCEL, TimerVerb.STATUS) and re.match("set|start", command):
        return TimerVerb.START  # "start the timer and stop at 30 minutes"
    return verb or TimerVerb.START


def _verb_without_length(verb: TimerVerb | None, command: str) -> TimerVerb | None:
    if verb is TimerVerb.SUBTRACT and has("(?:take|cut) .*off", command):
        return TimerVerb.CANCEL
    if verb is TimerVerb.ADD and has("how|much", command):
        return TimerVerb.STATUS  # "much longer on the timer?"
    if verb or not has(TIMER, command):
        return verb
    is_a_heading = has("timers", command) and not has(START_VERBS, command)
    return TimerVerb.STATUS if is_a_heading else TimerVerb.START
