"""Completes a fragment, such as "and tomorrow?", from a recent request. It works alike for every skill."""

from dataclasses import replace

from backchat.dialogue.english import Linked, without_again
from backchat.dialogue.memory import Memory
from backchat.dialogue.reading import Reading, planned, safely
from backchat.skills.merging import merged
from backchat.skills.parsing.words import tidy
from backchat.skills.skill import Link, Sentence


def continuing(fragment: Linked, memory: Memory) -> Reading | None:
    """The fragment as a part of the latest request that can take it."""
    if _denies_an_older_request(fragment, memory):
        return None
    # A bare "another one" is more of whatever came last, which may have been a joke.
    reaches_back = fragment.link in (Link.ADDITION, Link.ANOTHER) and bool(tidy(fragment.rest))
    for distance, past in enumerate(memory.recent()):
        if not reaches_back and (distance or not memory.is_fresh(past)):
            return None
        for earlier in reversed(past.readings):
            if reading := _repeated(earlier, fragment) or completed(earlier, fragment.rest, fragment.link):
                # After a change of subject, "and eggs" is only probably for the list.
                return reading.as_guess() if distance and fragment.link is Link.ADDITION else reading
        if not past.readings and fragment.link is Link.ADDITION:
            return None  # "and Spain?" carries on the brain's talk
    return None


def _denies_an_older_request(fragment: Linked, memory: Memory) -> bool:
    """As "not cheese, cheddar" does once soap has been added too. Only the latest action can be undone."""
    denied = set(fragment.denied.split())
    holds_it = [denied <= set(tidy(f"{past.decision.text} {past.said}").split()) for past in memory.recent()]
    return any(holds_it) and not holds_it[0]


def completed(earlier: Reading, text: str, link: Link) -> Reading | None:
    skill = earlier.skill
    if earlier.settled is None:  # a lookup has answered it, with no request
        return None
    details = safely(skill, lambda: skill.read_fragment(Sentence(text, link=link), earlier.settled))
    if details is None:
        return None
    left_out = skill.own_fields if link is Link.ANOTHER else ()
    details = merged(details, earlier.settled, left_out)
    if link is Link.ANSWER:
        return earlier.answered_by(details)
    reading = planned(skill, details)
    return replace(reading, corrects=earlier.action) if reading and link is Link.CORRECTION else reading


def _repeated(earlier: Reading, fragment: Linked) -> Reading | None:
    rest = without_again(fragment) if earlier.plan.may_repeat else None
    if rest is None:
        return None
    return completed(earlier, rest, Link.NONE) if rest else planned(earlier.skill, earlier.request)


def in_context(whole: Reading, earlier: Reading) -> Reading:
    """As "Will it be windy?" keeps the day and the place of the question before it."""
    skill = whole.skill
    if skill is not earlier.skill or earlier.settled is None:
        return whole
    request = safely(skill, lambda: skill.in_context(whole.request, earlier.settled))
    reading = planned(skill, request) if request != whole.request else None
    if not reading:
        return whole
    return reading.as_guess() if whole.is_guess else reading
