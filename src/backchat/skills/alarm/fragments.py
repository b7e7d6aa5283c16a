"""The bare details of a request about an alarm: "7:45", "PM", "every day", "the 8 o'clock one"."""

import re
from dataclasses import replace
from datetime import date

from backchat.skills.alarm.labels import named
from backchat.skills.alarm.reminders import read_new_reminder, reminder_label
from backchat.skills.alarm.requests import AlarmRequest, AlarmVerb, Which, read_alarm_request, shift_s
from backchat.skills.parsing.durations import HOUR_S, MINUTE_S, find_durations, without_durations
from backchat.skills.parsing.times import SpokenTime, minutes_past
from backchat.skills.parsing.when import When, read_when
from backchat.skills.parsing.words import CANCEL_VERBS, has, is_question, without
from backchat.skills.skill import Link, Sentence

_FILLING = (
    r"at|for|in|on|the|to|it|is|one|1|this|and|that|alarm|reminder|remind me|make|set|repeat|about|around|"
    r"maybe|say|do|try|sharp|only|obviously|of course|"
    r"put|up|with|time|change|new|(?:would|will|should) be(?: great| good| fine)?"
)


def read_alarm_fragment(fragment: Sentence, earlier: AlarmRequest, today: date) -> AlarmRequest | None:
    """Raises `NoSuchDate`."""
    text, link = fragment.tidy, fragment.link
    if not text and link is Link.ANOTHER:
        return AlarmRequest(kind=earlier.kind)
    if not text or (is_question(text) and text != "am"):
        return None
    lacks_its_words = earlier.kind == "reminder" and not earlier.label and not earlier.when.has_time
    if link is Link.ANSWER and earlier.verb is AlarmVerb.SET and lacks_its_words:
        return (
            None if has("timers?|alarms?", text) else _reminder(f"to {reminder_label(text)}", earlier, today)
        )
    if order := _order(text, earlier, today):
        return order
    if minutes_past(text) and link is Link.CORRECTION and earlier.which.is_one:
        return AlarmRequest(AlarmVerb.MOVE, minutes_past=minutes_past(text))
    if not without("later|earlier|sooner", without_durations(text, find_durations(text))) and shift_s(text):
        if link in (Link.ANOTHER, Link.ADDITION) and _gave_a_time(earlier):
            return _another_shifted(earlier, shift_s(text))
        # After a move, it is unclear which of the two times it is counted from.
        is_guess = earlier.verb is AlarmVerb.MOVE and link is not Link.ANSWER
        shifted = AlarmRequest(AlarmVerb.MOVE, moved_by_s=shift_s(text), is_guess=is_guess)
        return shifted if earlier.which.is_one and earlier.verb is not AlarmVerb.CANCEL else None
    details = _new_details(text, link, earlier, today)
    if link is Link.ANOTHER or (link is Link.ADDITION and _gave_a_time(earlier)):
        return _another(details, link, earlier) if details else None
    if earlier.verb is AlarmVerb.SET or (link is Link.NONE and _gave_a_time(earlier)):
        return _changed(details, link, earlier) if details else None
    is_a_new_time = earlier.verb is AlarmVerb.MOVE or (
        earlier.verb is AlarmVerb.LIST and link is Link.CORRECTION
    )
    is_for_the_same = earlier.which.is_one and not text.startswith("the ")
    if details and is_a_new_time and is_for_the_same and link in (Link.ANSWER, Link.CORRECTION):
        return replace(details, verb=AlarmVerb.MOVE, when=earlier.when.updated(details.when))
    return _choice(text, link, earlier, today)


def _gave_a_time(earlier: AlarmRequest) -> bool:
    was_moved = earlier.verb is AlarmVerb.MOVE and earlier.which.is_one and earlier.when.has_time
    return earlier.verb is AlarmVerb.SET or was_moved


def _new_details(text: str, link: Link, earlier: AlarmRequest, today: date) -> AlarmRequest | None:
    """A time, a name or both, if there is nothing else."""
    number = text.removeprefix("in ")
    if earlier.when.delay_s and number.isdecimal() and link is not Link.NONE:  # "no, 30" keeps the unit
        unit_s = next(unit_s for unit_s in (HOUR_S, MINUTE_S, 1) if earlier.when.delay_s % unit_s == 0)
        return AlarmRequest(when=When(delay_s=int(number) * unit_s))
    text = re.sub(r"^(?:say|maybe|try|do|only) ", "", text)
    if (
        excepted := re.match(r"(?:but )?(?:not|except) (.*days?|.*weekends?)$", text)
    ) and earlier.when.weekdays:
        left_out, rest = read_when(f"every {excepted[1].removeprefix('on ').removeprefix('at ')}", today)
        kept = tuple(day for day in earlier.when.weekdays if day not in left_out.weekdays)
        return (
            AlarmRequest(when=When(weekdays=kept))
            if kept and left_out.weekdays and rest in ("", "every")
            else None
        )
    when, rest = read_when(text, today, repeats=earlier.when.repeats)
    found = named(rest)
    details = None
    if not without(_FILLING, found.rest):
        details = AlarmRequest(when=when, label=found.label) if found.label or when != When() else None
    elif earlier.kind == "reminder" and link is not Link.NONE:
        has_own_words = re.match(r"(?:to|about) ", rest) or (when.has_time and rest.startswith("that "))
        details = _reminder(text, AlarmRequest(), today) if has_own_words else None
    # With no time beside them, "the name is Nick" and "no, to be honest" may be only talk.
    may_be_talk = (
        when == When() and link is not Link.ANSWER and not has("(?:call|name|rename) it|^called", text)
    )
    return replace(details, is_guess=may_be_talk) if details else None


def _reminder(words: str, earlier: AlarmRequest, today: date) -> AlarmRequest | None:
    given = read_new_reminder(f"remind me {words}", today)
    if not given or not (given.label or given.when.has_time):
        return None
    return AlarmRequest(label=given.label, when=earlier.when.updated(given.when))


def _another(details: AlarmRequest, link: Link, earlier: AlarmRequest) -> AlarmRequest:
    """It is like the last one, where nothing else is said. A reminder is still about the same thing."""
    was_set = _gave_a_time(earlier)
    label = details.label or (earlier.label if earlier.kind == "reminder" and was_set else "")
    is_guess = link is Link.ADDITION and not details.when.has_time
    when = earlier.when.followed_by(details.when) if was_set else details.when
    return AlarmRequest(label=label, when=when, is_guess=is_guess, is_another=True)


def _another_shifted(earlier: AlarmRequest, by_s: int) -> AlarmRequest | None:
    """As in "another one ten minutes later". None if that would be on another day."""
    if len(earlier.when.times) != 1 or not earlier.when.times[0].is_certain:
        return None
    clock = earlier.when.times[0].clock
    hour, minute = divmod(clock.hour * 60 + clock.minute + by_s // MINUTE_S, 60)
    details = AlarmRequest(when=When(times=(SpokenTime(hour, minute, is_certain=True),)))
    return _another(details, Link.ANOTHER, earlier) if 0 <= hour < 24 else None


def _changed(details: AlarmRequest, link: Link, earlier: AlarmRequest) -> AlarmRequest | None:
    if not earlier.which.is_one:  # it has not been set yet
        return replace(details, when=earlier.when.updated(details.when))
    if link is not Link.NONE:
        return replace(details, when=earlier.when.followed_by(details.when))
    # "PM" or "every day" can hardly be about anything else. A time or a day by itself can.
    is_guess = details.is_guess or details.when.has_time or details.when.day is not None
    if earlier.when.delay_s and details.when == When():  # moving it would start the delay again
        return None
    when = earlier.when.followed_by(details.when)
    return replace(details, verb=AlarmVerb.MOVE, when=when, is_whole_time=True, is_guess=is_guess)


def _order(text: str, earlier: AlarmRequest, today: date) -> AlarmRequest | None:
    """One that leaves out the word "alarm": "delete the Saturday one", "cancel both", "skip tomorrow"."""
    whole, count = re.subn(
        r"(?<=[a-z]) (?:1|one)\b(?! (?:am|pm|hour|minute))|(?<=both)(?: of them)?$",
        f" {earlier.kind}",
        text,
        count=1,
    )
    is_skipping = text.startswith("skip ") and earlier.which.is_one
    if not (is_skipping or (count and has("the|both", text))):
        return None
    heard = read_alarm_request(whole if count else f"{text} {earlier.kind}", today, ())
    if not heard or not heard.is_plain or heard.request.verb not in (AlarmVerb.CANCEL, AlarmVerb.SKIP):
        return None
    which = heard.request.which
    if not count:
        return None if which.label else replace(heard.request, which=replace(earlier.which, when=which.when))
    if which.means_all:  # "both" is two, however many there are
        return replace(heard.request, is_guess=True)
    return heard.request if which != Which() else None


def _choice(text: str, link: Link, earlier: AlarmRequest, today: date) -> AlarmRequest | None:
    """Which alarm, as in "the 8 o'clock one" or "tomorrow"."""
    if (
        link is Link.NONE
        or _gave_a_time(earlier)
        or has(rf"set|wake|remind|timer|move|change|skip|{CANCEL_VERBS}", text)
    ):
        return None
    heard = read_alarm_request(f"cancel the {text.removeprefix('the ')} {earlier.kind}", today, ())
    which = heard.request.which if heard and heard.request.verb is AlarmVerb.CANCEL else Which()
    if which == Which():
        return None
    is_marked = link is Link.ANSWER or text.startswith(("the ", "my "))
    return AlarmRequest(which=which, is_guess=not is_marked and earlier.verb is not AlarmVerb.LIST)
