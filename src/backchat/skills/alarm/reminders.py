"""A request for a new reminder, whose own words may hold anything: another time, "cancel", a question."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

from backchat.skills.parsing.dates import MONTH, NamedDay
from backchat.skills.parsing.durations import WEEK_S, find_durations
from backchat.skills.parsing.times import SpokenTime
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import CANCEL_VERBS, has, is_negated, is_question, is_report
from backchat.skills.wording import time_words

_OPENING = re.compile(
    r"\b(?:(?:remind(?:ing)?|remember|alert|notify|nudge|ping|tell) (?:me|us)|(?:be|get) reminded|"
    r"(?:an?|new|set|create|add|make) (?:\w+ |[\d:]+ [ap]m )?(?:reminder|remainder|alert|notification)|"
    r"set(?: up)? (?!my |the )(?:\w+ )?reminders|(?:let me|don't(?: want to)?) forget|"
    r"^remind(?:er)?(?! me| us)|^remember(?= to))\b"
)
# Where the reminder's own words begin.
_OF_A_DATE = rf"{MONTH}\b|(?:the|this|next) month|every |each "  # as in "the 12th of March"
_MARKER = re.compile(
    rf"\b(?:to(?! \d)|that|about(?! \d)|of(?! \w+ (?:at|to)\b| an hour| (?:{_OF_A_DATE})))\b"
)
_LEAD_IN = re.compile(r"^(?:(?:for me|for|to|that|about|of|set|up|me|again|so|and|saying|i \w+ to) )+")
_FROM_TO = re.compile(
    r"^(?:(?:for me|for|set|up|me|again) )*to (?!to |the )"
)  # all after it is the user's own
_SAYS_NOTHING = re.compile(
    r"(?:do |get )?(?:something|this|that|it|stuff)?(?: done)?(?: ?(?:later|in a ?while|at a later time))?"
)
_ASKS_A_FACT = re.compile(r"(?:what|who|how|where|why|which|when)\b")
_SOMEONE_ELSE = re.compile(
    r"(?!(?:of|to|that|about|at|in|on) )(?:(?:the|my) )?(?:[a-z]+ ){1,2}?(?:to|about|that) "
)
_OTHER_VERBS = rf"{CANCEL_VERBS}|skip|move|change"


@dataclass(frozen=True)
class NewReminder:
    when: When
    label: str
    is_plain: bool = False  # no classifier is needed to be sure of it
    is_guess: bool = False


def read_new_reminder(text: str, today: date) -> NewReminder | None:
    """Raises `NoSuchDate`."""
    match = _OPENING.search(text)
    if not match or has("reminders? list|my reminders|trying to remember", text):
        return None
    lead, opening, following = text[: match.start()], text[: match.end()], text[match.end() :].strip()
    is_another_request = has(rf"^(?:i )?(?:{_OTHER_VERBS})", lead) and not has("to", lead)
    if (
        is_another_request
        or is_question(opening)
        or is_negated(opening.replace("want to forget", "forget"))
        or is_report(text)
    ):
        return None
    if ahead := _ahead_of_an_event(following, today):
        return ahead
    when, body = _read_parts(opening, following, today)
    if has("wake|get up", body):
        when = when.for_waking()
    # "Tell me at 5 to leave" is a reminder, and "tell me about tomorrow" is not.
    if match[0].startswith("tell") and (when == When() or not has("^(?:at|in) .* (?:to|that)", following)):
        return None
    if when == When() and _ASKS_A_FACT.match(following):  # "remind me who wrote Hamlet"
        return None
    has_substance = when != When() or following.startswith("to ")
    is_plain = has_substance and has("remind me|reminder", opening)
    is_plain = is_plain or (when.has_time and has("^(?:nudge|ping|alert|notify) me", opening))
    label = reminder_label(body)
    if match[0] == "remind" and (other := _SOMEONE_ELSE.match(following)) and label:
        label = f"remind {other[0]}{label}"  # it rings here, so whoever hears it must pass it on
    # "Before 5 pm" is some time before, and a recurring reminder needs its days.
    is_guess = has("before$|after$", label) or (has("recurring|repeating", opening) and not when.repeats)
    return NewReminder(when, re.sub(r" (?:before|after)$", "", label), is_plain, is_guess)


def _ahead_of_an_event(words: str, today: date) -> NewReminder | None:
    """Such as "an hour before the dentist tomorrow at 9:30 am"."""
    lead = next(iter(find_durations(words)), None)
    if not lead or words[: lead.start] not in ("", "for ") or not words[lead.end :].startswith(" before "):
        return None
    event, name = read_when(words[lead.end :].removeprefix(" before "), today, loosely=False)
    if len(event.times) != 1 or event.repeats or event.is_day_unclear or lead.seconds > WEEK_S:
        return None
    spoken = event.times[0].during(event.part)
    if not (spoken.is_certain and event.day):
        return None
    begins = datetime.combine(event.day.day + timedelta(spoken.days_on), spoken.clock)
    due = begins - timedelta(seconds=round(lead.seconds))
    when = When(times=(SpokenTime(due.hour, due.minute, is_certain=True),), day=NamedDay(due.date()))
    label = reminder_label(name)
    return NewReminder(when, label and f"{label} at {time_words(begins)}".lower(), is_plain=True)


def reminder_label(words: str) -> str:
    """Empty if the words say nothing, as in "to do something"."""
    label = (_FROM_TO if _FROM_TO.match(words) else _LEAD_IN).sub("", f"{words} ").strip()
    return "" if _SAYS_NOTHING.fullmatch(label) else label


def _told_first(text: str) -> str:
    """The words before "can you remind me"."""
    return re.sub(r"(?: (?:can|could|will|would) you| so| and)+$", "", text.partition("remind me")[0].strip())


def _read_parts(opening: str, following: str, today: date) -> tuple[When, str]:
    """When it is for, and its own words. A time before those words outranks one among them."""
    told_first = _told_first(opening)
    if opening.endswith("remind me") and len(told_first.split()) >= 3:
        asked_for, rest = read_when(following, today, loosely=False)
        if asked_for.has_time and not rest:  # "the meeting is at 10, remind me at 9"
            return When(day=read_when(told_first, today, loosely=False)[0].day).updated(asked_for), told_first
    marker = _MARKER.search(following)
    split = marker.start() if marker else 0
    when, rest = read_when(f"{opening} {following[:split]}".strip(), today, loosely=False)
    body = following[split:]
    if has(r"\d\S*|before|after", rest):  # "30 minutes before my meeting"
        return When(), body
    if "remind me" in rest and not reminder_label(body) and len(subject := _told_first(rest).split()) >= 2:
        return when, " ".join(subject)  # "the bins go out tonight, remind me"
    lead = "reminder " if opening.endswith("reminder") else ""  # "a reminder for 5" has a time
    later, shorter = read_when(lead + body, today, loosely=False, repeats=when.repeats)
    shorter = shorter.removeprefix(lead.strip()).strip()
    if when.has_time:
        # A day at the very end still says when: "at 3 to call Sam tomorrow".
        adds_a_day = body.startswith("to ") and body.startswith(shorter) and not later.has_time
        return (
            (when.updated(later), shorter)
            if adds_a_day and not when.delay_s and not (when.day and later.day)
            else (when, body)
        )
    if when != When() and body.startswith("that "):  # "tomorrow that the train is at 4"
        return when, body
    is_unclear = len(later.times) > 1 or has(r"(?:minutes?|hours?|days?) (?:before|after)", shorter)
    return when.updated(replace(later, times=()) if is_unclear else later), shorter
