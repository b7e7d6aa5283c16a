"""Home Assistant's calendars: reading a question about them in English, and answering it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from typing import Any

from backchat.skills.home.house import Entity, plain_words, singulars, word_set
from backchat.skills.home.request import Agenda, HomeRequest, Objection, Target
from backchat.skills.parsing.dates import NoSuchDate, find_day
from backchat.skills.parsing.words import has, is_question, without
from backchat.skills.skill import Kind, Subject
from backchat.skills.wording import day_words, listed, sentence, time_words

HORIZON_DAYS = 90  # how far ahead the next event is looked for
_LONGEST_NAME = 4  # words
_MOST_EVENTS = 6  # more are tiring to hear
_CALENDAR = r"calend[ae]rs?|agenda|diary|schedule"
_EVENTS = r"appointments?|meetings?|events?|plans|planned|scheduled|booked"
_OWN = r"my|our|(?:do|have|am|are) (?:i|we)|(?:i|we) have|the (?:\w+ )?(?:calend[ae]r|agenda|diary)"
# These ask about the calendar only together with a day.
_BEING_BUSY = r"(?:am i|are we) (?:free|busy|doing)|(?:do|have) (?:i|we) (?:have|got)|my (?:day|week)"
_BEING_BUSY += r"|does \w+ have anything"
_BEING_BUSY += r"|^(?:what is|(?:is )?(?:there )?anything) (?:on|happening|going on|planned|coming up)"
_BEING_BUSY += r"|^what is the (?:1st|last) thing"
_ENDING = r"(?:finish(?:ed)?|end|over|done|last|(?:go )?(?:on )?(?:until|till))"
_CHANGING = (
    r"add|put|create|^schedule|book|make|^set|move|cancel|delete|remove|erase|clear|reschedule|change|mark"
)
_TELLING = r"tell|read|show|check|give|list|know|what|any|anything|^my"
_PARTS = {
    "morning": (0, 12),
    "afternoon": (12, 18),
    "evening": (17, 24),
    "tonight": (17, 24),
    "night": (17, 24),
}
_FILLING = word_set(
    "what when which is are am do does have has got i we my our me us the a an any anything something "
    "on in for at of to this there tell read show check give list out look looks looking like up coming "
    "upcoming next happening going free busy doing time all else thing things day rest and see know planned "
    "1st last"
)


def read_agenda(tidied: str, calendars: Sequence[Entity], today: date) -> HomeRequest | None:
    names_it = has(f"{_CALENDAR}|{_EVENTS}", tidied) and has(_OWN, tidied)
    if not (names_it or has(_BEING_BUSY, tidied)) or has(r"alarms?|timers?|remind\w*|lists?", tidied):
        return None
    if has(_CHANGING, tidied) and not is_question(tidied):
        reason = "I can read your calendar but not change it. I can set a reminder."
        return HomeRequest(Objection(reason, lasts=True), is_plain=True) if names_it else None
    if not (is_question(tidied) or has(_TELLING, tidied)):
        return None
    agenda, rest = read_days(tidied, today)
    words = set(singulars(plain_words(without(f"{_CALENDAR}|{_EVENTS}|{'|'.join(_FILLING)}", rest))))
    chosen = [calendar for calendar in calendars if words & calendar.words]
    words -= set(singulars(re.findall(r"does (\w+) have", tidied)))  # events are not kept by person
    words -= {word for calendar in chosen for word in calendar.words}
    # "When is my dentist appointment?" looks for an event by its name.
    is_search = names_it and has("^when|^what (?:time|day)", tidied)
    if words and not is_search:
        if not (names_it and has(_CALENDAR if agenda else "calend[ae]rs?", tidied)):
            return None
        if agenda is None:
            reason = "I can tell you what's on your calendar for a day or a week, or what comes next."
            return HomeRequest(Objection(reason), is_plain=True)
        words = set()  # Whatever else was asked, all of that day's events are a true answer.
    if agenda is None:
        if not names_it:
            return None
        is_next = is_search or has("next|coming up|upcoming", rest)
        agenda = Agenda(today, HORIZON_DAYS, is_next=True) if is_next else Agenda(today)
    agenda = replace(agenda, is_next=agenda.is_next or has("1st", rest))
    agenda = replace(
        agenda, named=" ".join(word for word in plain_words(rest) if singulars([word])[0] in words)
    )
    return HomeRequest(agenda, Target(ids=tuple(calendar.id for calendar in chosen or calendars)))


def read_event_name(tidied: str, today: date) -> Agenda | None:
    """ "When's bin day?" is about the calendar only if it turns out to have such an event."""
    match = re.fullmatch(
        rf"(?:when|what (?:time|day)|(?P<length>how long)) (?:is|are|does|do) (?P<event>.+?)"
        rf"(?: start| begin| again| (?P<end>{_ENDING}))?",
        tidied,
    )
    if not match:  # "Is it bin day tomorrow?" is answered by saying when it is.
        asked = re.fullmatch(r"is it (\w+ day) (?:today|tomorrow)", tidied)
        return Agenda(today, HORIZON_DAYS, is_next=True, named=asked[1]) if asked else None
    agenda, rest = read_days(match["event"], today)
    words = [word for word in plain_words(rest) if word not in _FILLING or word == "day"]
    if not 1 <= len(words) <= _LONGEST_NAME or has("it|that|this|there|he|she|they", rest):
        return None
    agenda = agenda or Agenda(today, HORIZON_DAYS, is_next=True)
    return replace(agenda, named=" ".join(words), tells_ends=bool(match["length"] or match["end"]))


def read_days(tidied: str, today: date) -> tuple[Agenda | None, str]:
    """The days that the words name, and the words that are left."""
    monday = today - timedelta(today.weekday())
    if match := re.search(r"\b(?:(this|next|the|my) )?(weekend|week)\b(?! from| on| today)", tidied):
        first = monday + timedelta(7 * (match[1] == "next") + 5 * (match[2] == "weekend"))
        first = max(first, today)
        return Agenda(first, 7 - first.weekday()), tidied.replace(match[0], "")
    try:
        named = find_day(tidied, today)
    except NoSuchDate:
        return None, tidied
    rest = named.removed_from(tidied) if named else tidied
    part = next((part for part in _PARTS if has(part, rest)), "")
    if not (named or part):
        return None, rest
    return Agenda(named.day if named else today, hours=_PARTS.get(part, (0, 24))), without(part or "$^", rest)


def read_other_days(tidied: str, earlier: Agenda, today: date) -> Agenda | None:
    """Of a fragment such as "on Friday"."""
    if re.fullmatch(r"the (?:day after(?: that)?|(?:next|following) day)", tidied):
        return Agenda(earlier.first_day + timedelta(earlier.days)) if not earlier.is_next else None
    agenda, rest = read_days(tidied, today)
    if not agenda or without("on|for|in|at|the|this", rest):
        return None
    keeps_the_day = re.fullmatch(rf"(?:in )?the (?:{'|'.join(_PARTS)})", tidied) and earlier.days == 1
    return replace(agenda, first_day=earlier.first_day) if keeps_the_day else agenda


def events_in(reply: str) -> list[Subject]:
    """Those that `agenda_words` has told with a time, so that a reminder can be set before one."""
    return [
        Subject(f"{name} {day.lower()} at {clock}", Kind.DAY, only_for="alarm")
        for day, events in re.findall(r"(?:^|\. )(Today|Tomorrow|On [\w, ]+): ([^.]+)", reply)
        for name, clock in re.findall(r"(?:^|, | and )(.+?) at (\d+:\d\d [AP]M)", events)
    ]


def period(agenda: Agenda, now: datetime) -> tuple[datetime, datetime]:
    """From when until when to ask for events. What is over today is left out."""
    midnight = datetime.combine(agenda.first_day, time(), now.tzinfo)
    start = midnight + timedelta(hours=agenda.hours[0])
    end = midnight + timedelta(agenda.days - 1, hours=agenda.hours[1])
    return (now if start < now < end else start), end


@dataclass(frozen=True, order=True)
class _Event:
    start: datetime
    has_time: bool
    name: str
    end: datetime


def named_so(listed_events: Sequence[Mapping[str, Any]], name: str) -> list[Mapping[str, Any]]:
    wanted = set(singulars(name.split()))
    return [each for each in listed_events if wanted <= set(singulars(plain_words(str(each.get("summary")))))]


def agenda_words(listed_events: Sequence[Mapping[str, Any]], agenda: Agenda, now: datetime) -> str:
    """`listed_events` are Home Assistant's, for the agenda's period."""
    start, _ = period(agenda, now)
    wanted = agenda.named
    events = sorted({_event(each, now) for each in named_so(listed_events, wanted)})
    if agenda.is_next:
        events = [event for event in events if wanted or event.start >= now][:1]
    if not events:
        what = f"nothing called {agenda.named}" if wanted else "nothing"
        return f"There's {what} on the calendar {_period_words(agenda, now.date())}."
    by_day: dict[date, list[str]] = {}
    for event in events[:_MOST_EVENTS]:
        # One that began on an earlier day is still going on.
        day = max(event.start.date(), start.date())
        is_timed = event.has_time and event.start.date() == day
        end = f" until {time_words(event.end)}" if agenda.tells_ends and event.end.date() == day else ""
        by_day.setdefault(day, []).append(
            f"{event.name} at {time_words(event.start)}{end}" if is_timed else event.name
        )
    told = [sentence(f"{day_words(day, now.date())}: {listed(names)}") for day, names in by_day.items()]
    untold = len(events) - _MOST_EVENTS
    return " ".join(told) + (f" I left out {untold} more." if untold > 0 else "")


def _event(listed_event: Mapping[str, Any], now: datetime) -> _Event:
    """An event for a whole day starts on a plain date."""
    start = datetime.fromisoformat(listed_event["start"])
    name = " ".join(str(listed_event.get("summary") or "an event").split())
    end = datetime.fromisoformat(listed_event.get("end") or listed_event["start"]).astimezone(now.tzinfo)
    if start.tzinfo is None:
        return _Event(start.replace(tzinfo=now.tzinfo), False, name, end)
    return _Event(start.astimezone(now.tzinfo), True, name, end)


def _period_words(agenda: Agenda, today: date) -> str:
    if agenda.days == HORIZON_DAYS:
        return f"in the next {agenda.days} days"
    first = day_words(agenda.first_day, today)
    if agenda.days > 1:
        last = day_words(agenda.first_day + timedelta(agenda.days - 1), today)
        return f"from {first.removeprefix('on ')} to {last.removeprefix('on ')}"
    if part := next((part for part, hours in _PARTS.items() if hours == agenda.hours), ""):
        return f"this {part}" if agenda.first_day == today else f"{first} in the {part}"
    return f"for the rest of {first}" if agenda.first_day == today else first
