"""What people say to a ring: "turn it off", "I'm up", "snooze". It means the same for a timer or an alarm."""

import re

from backchat.brain.brain import ToolCall
from backchat.skills.legacy import Plan, Request
from backchat.skills.parsing.durations import DAY_S, MINUTE_S, find_durations, mended, without_durations
from backchat.skills.parsing.words import as_answer, has, is_negated, is_question, tidy, without
from backchat.skills.schedule import Schedule
from backchat.skills.schedule.entries import skill_of

# The conversation may have silenced the ring as this very request began. It is still what the request
# means, and another timer or tomorrow's alarm must not be cancelled in its place.
_JUST_SILENCED_S = 10.0
_RING = r"(?:it|that|this|(?:the |that |this |my )?(?:timer|alarm|reminder|ringing|noise))"
_DISMISSAL = re.compile(
    rf"(?:stop|dismiss|silence|cancel|kill|end|turn off|switch off|shut off) {_RING}(?: now)?|"
    rf"(?:turn |switch |shut )?(?:{_RING} )?off|(?:timer|alarm) stop|dismiss|(?:i'm|i am) (?:up|awake)"
)
_ACKNOWLEDGEMENT = re.compile(
    r"ok(?:ay)?|all ?right|thanks?(?: you)?|got it|i know|i heard(?: you)?|done|enough"
)
_MORE_TIME = r"more|another|again|later|give me|remind me|wake me|ring"


def plan_for_ring(schedule: Schedule, request: Request) -> Plan | None:
    text = mended(tidy(request.text))
    rung = schedule.recent_rings()
    by = skill_of(rung)
    is_dismissal = _DISMISSAL.fullmatch(text) and schedule.recent_rings(_JUST_SILENCED_S)
    if is_dismissal or (schedule.ringing and _ACKNOWLEDGEMENT.fullmatch(text)):
        return Plan(by, (ToolCall("alarm.dismiss", {}),), "Okay, it's off.", closed=True)
    durations = find_durations(text)
    rest = without_durations(text, durations)
    says_snooze = re.match(r"(?:hit |press )?(?:the )?(?:snooze|snooz|snews|snows|snoose)\b", text)
    wants_more_time = (
        rung
        and by == "alarm"
        and has(_MORE_TIME, text)
        and not without(rf"{_MORE_TIME}|in|up|for|just|of|sleep", rest)
        and has("more|another|again|later|give me", text)
    )
    if not (says_snooze or wants_more_time) or is_question(text) or is_negated(text):
        return None
    if not rung:
        return Plan(by, say="Nothing is ringing.")
    return _snooze(by, text) or Plan(
        by, say="Snooze for how long?", follow_up=lambda answer: _hear(by, answer)
    )


def _snooze(by: str, text: str) -> Plan | None:
    """None if the length is unclear. A bare number is minutes."""
    durations = find_durations(text)
    rest = without_durations(text, durations)
    arguments = {}
    if bare := re.search(r"(?:^|\b(?:for|snooze|another) )(\d\d?)(?: more)?$", text):
        arguments["seconds"] = int(bare[1]) * MINUTE_S
    elif len(durations) > 1 or has(r"\d\S*|until|till", rest):
        return None
    elif durations:
        arguments["seconds"] = round(durations[0].seconds)
    if not 1 <= arguments.get("seconds", 1) <= DAY_S:
        return None
    return Plan(by, (ToolCall("alarm.snooze", arguments),), follow_up=lambda answer: _hear(by, answer))


def _hear(by: str, request: Request) -> Plan | None:
    answer = as_answer(tidy(request.text)).removeprefix("for ")
    is_a_length = re.fullmatch(r"\d*", without_durations(answer, find_durations(answer)))
    return _snooze(by, answer) if answer and is_a_length else None
