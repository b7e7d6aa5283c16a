"""The bare details of a request about a timer: "five minutes", "the sauce, 25 minutes", "add a minute"."""

import re
from collections.abc import Collection
from dataclasses import replace

from backchat.skills.parsing.durations import find_durations
from backchat.skills.parsing.numbers import NUMBER
from backchat.skills.parsing.words import has, is_question
from backchat.skills.skill import Link, Sentence
from backchat.skills.timer.requests import TimerRequest, Which, is_bare_number, read_timer_request
from backchat.skills.timer.verbs import TimerVerb

_NAME = r"(?:[a-z']+ ){0,2}[a-z']+"
# What may stand beside a length: nothing, or a name that is marked as one.
_BESIDE_A_LENGTH = re.compile(
    rf"(?:(?:for|by|to|about|maybe|say|just|only|do|it is) ?)*|(?:for |called |the |an? ){_NAME}"
)


def read_timer_fragment(
    fragment: Sentence, earlier: TimerRequest, labels: Collection[str]
) -> TimerRequest | None:
    text = _with_its_unit(fragment.tidy, earlier, fragment.link)
    if not text and fragment.link is Link.ANOTHER:
        return TimerRequest()
    if not text or (earlier.others and fragment.link is not Link.ANOTHER):
        return None
    if number := re.fullmatch(f"(?:for |by |to )?({NUMBER})", text):
        is_a_length = is_bare_number(number[1]) and fragment.link is not Link.NONE
        return _with_length(TimerRequest(length=number[1]), earlier, fragment.link) if is_a_length else None
    heard = read_timer_request(f"timer {text}", ())
    if not heard or has("timer|at|am|pm|alarm|reminder", text):
        return None
    details = heard.request
    if details.verb is not TimerVerb.START:
        order = read_timer_request(text, labels)
        lacks_its_length = details.verb.takes_a_length and not details.length
        is_for_the_same = order and order.is_plain and order.request.which == Which()
        if order and order.is_plain and not is_for_the_same:  # "cancel both", "pause the first one"
            names_no_other = not order.request.which.label and has("both|1|one", text)
            return (
                replace(order.request, is_guess=has("both", text))
                if names_no_other and not lacks_its_length
                else None
            )
        return details if is_for_the_same and not (lacks_its_length or has("it|that|turn", text)) else None
    if is_question(text):
        return None
    may_choose = earlier.verb is not TimerVerb.START and fragment.link not in (Link.ANOTHER, Link.NONE)
    if may_choose and (choice := _choice(text, labels)):
        return TimerRequest(which=choice)
    beside = " ".join(text.replace(details.length, "").split()) if details.length else text
    if not _BESIDE_A_LENGTH.fullmatch(beside) or (beside.startswith(("the ", "a")) and not details.length):
        return None
    if details.length:
        return _with_length(details, earlier, fragment.link)
    may_name = fragment.link is Link.ANOTHER or (
        earlier.verb is TimerVerb.START and fragment.link is not Link.NONE
    )
    is_another_name = fragment.link is Link.ADDITION
    return replace(details, is_guess=is_another_name) if details.label and may_name else None


def _with_its_unit(text: str, earlier: TimerRequest, link: Link) -> str:
    """A bare number keeps the unit that it corrects, and a bare unit the number that was asked about."""
    if is_bare_number(earlier.length) and text in ("seconds", "minutes", "hours"):
        return f"{earlier.length} {text}"
    lengths = find_durations(earlier.length)
    number = re.fullmatch(f"(?:for |by |to )?({NUMBER})", text)
    if number and link in (Link.CORRECTION, Link.ANOTHER) and len(lengths) == 1 and lengths[0].unit_s:
        return f"{number[1]} {lengths[0].unit}"
    if more := re.fullmatch(
        rf"(?:(?:have|give me|give it|add) )?(?:another ({NUMBER})|({NUMBER}) more)", text
    ):
        return (
            f"add {more[1] or more[2]} minutes"
            if link is Link.NONE and not has("seconds|hours?", earlier.length)
            else text
        )
    named = re.fullmatch(rf"({NUMBER})( for (?:the |my )?[a-z]+(?: [a-z]+)?)", text)  # "and 18 for the rice"
    if named and link is not Link.NONE and len(lengths) == 1 and lengths[0].unit_s:
        return f"{named[1]} {lengths[0].unit}{named[2]}"
    return text


def _choice(text: str, labels: Collection[str]) -> Which | None:
    """Such as "the sauce" or "the 5 minute one"."""
    heard = read_timer_request(f"cancel {text}", labels)
    if not heard or not heard.is_plain or heard.request.verb is not TimerVerb.CANCEL:
        return None
    which = heard.request.which
    if which.label:
        return which if which.label in labels and not find_durations(text) else None
    return which if which != Which() and text.startswith("the ") else None


def _with_length(details: TimerRequest, earlier: TimerRequest, link: Link) -> TimerRequest | None:
    """What a length means depends on how it is tied to the request before it."""
    if link in (Link.ANSWER, Link.ANOTHER):
        return details
    if earlier.verb is not TimerVerb.START:
        if details.label or not earlier.verb.takes_a_length:
            is_a_new_length = link is Link.CORRECTION and earlier.verb is TimerVerb.STATUS
            return replace(details, verb=TimerVerb.CHANGE) if is_a_new_length and not details.label else None
        return details if link is not Link.NONE else None
    has_started = earlier.which != Which()
    if link is Link.CORRECTION or not has_started:
        return details
    if details.label and details.label != earlier.label:
        return replace(details, is_guess=link is Link.NONE)
    if link is Link.NONE:
        return replace(details, verb=TimerVerb.CHANGE, is_guess=True)
    # "And thirty seconds" finishes "ten minutes". "And twenty minutes" may be a second timer.
    units_s = [each.unit_s or 0 for each in find_durations(f"{earlier.length} or {details.length}")]
    is_guess = len(units_s) == 2 and units_s[1] >= units_s[0]
    return replace(details, verb=TimerVerb.ADD, is_guess=is_guess)
