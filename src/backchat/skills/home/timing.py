"""Takes "in an hour", "at seven" and "for ten minutes" out of an English command."""

import re
from dataclasses import replace
from datetime import date

from backchat.skills.home.request import Timing
from backchat.skills.parsing.dates import WEEKDAY, NoSuchDate
from backchat.skills.parsing.durations import find_durations
from backchat.skills.parsing.when import When, read_when

# Each of these says that a command is not simply for now. If one is left unread, nothing is done.
OF_TIME = (
    r"when(?:ever)?|while|if|unless|until|till|after|before|once|soon|tomorrow|tonight|later|overnight|"
    r"mins?|minutes?|hours?|secs?|seconds|days?|weeks?|weekends?|weekdays?|daily|o?clock|am|pm|at \d+ \d\d|"
    rf"(?:every|each|the|this|at|all) (?:morning|afternoon|evening|night)(?! light| mode)|(?:{WEEKDAY})s?|"
    r"noon|midday|midnight|sunset|sunrise|dusk|dawn|bedtime|"
    r"at (?:1[0-2]|[1-9])(?! percent| degrees)|"
    r"in (?:a (?:bit|while|moment|second|little)|\d+(?! percent))|for (?:a (?:while|moment|second)|\d+)"
)
_OPENS_A_TIME = re.compile(
    rf"(?:in|at|for|after|until|till|from|between|around|tomorrow|tonight|today|this|next|every|each|daily|"
    rf"(?:on )?(?:{WEEKDAY}|week)\w*|(?:an?|\d+) (?:minute|hour)s? (?:from now|later))\b"
)
# A bare number above 12 is a setting, as in "put the heating on at 20".
_SETTING = re.compile(r"at (?:1[3-9]|[2-9]\d|100|\d+\.\d)")


def without_timing(tidied: str, today: date) -> tuple[str, Timing | None]:
    """The command, and the timing that stood at its start or its end."""
    words, timing = tidied.split(), None
    spans = [(start, len(words)) for start in range(len(words))]
    spans += [(0, end) for end in range(len(words) - 1, 0, -1)]
    for start, end in spans:
        if timing := _timing(" ".join(words[start:end]), today):
            rest, more = without_timing(" ".join(words[:start] + words[end:]), today)
            return rest, _joined(timing, more) if more else timing
    return tidied, None


def _joined(first: Timing, second: Timing) -> Timing:
    if first.start and second.start:  # "tomorrow, turn it on at seven"
        first = replace(first, start=second.start.updated(first.start))
    return Timing(first.start or second.start, first.end or second.end)


def _timing(phrase: str, today: date) -> Timing | None:
    if not _OPENS_A_TIME.match(phrase) or _SETTING.fullmatch(phrase):
        return None
    length = re.sub(r"^for (?:about |the next |just )?", "", phrase)
    if length != phrase and (durations := find_durations(length)):
        is_whole = (durations[0].start, durations[0].end) == (0, len(length))
        return Timing(end=When(delay_s=round(durations[0].seconds))) if is_whole else None
    if span := re.fullmatch(r"(?:from|between) (.+?) (?:to|until|till|and) (.+)", phrase):
        first, end = _timing(f"at {span[1]}", today), _when(span[2], today)
        if first and end:
            return Timing(first.start, end)
    if until := re.fullmatch(r"(?:until|till) (.+)", phrase):
        end = _when(until[1], today)
        return Timing(end=end) if end else None
    start = _when(phrase, today)
    return Timing(start) if start else None


def _when(phrase: str, today: date) -> When | None:
    try:
        when, rest = read_when(phrase, today, loosely=False)
    except NoSuchDate:
        return None
    return when if when != When() and not rest else None
