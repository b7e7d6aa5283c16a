"""When an alarm is for: a time, a day, a delay and how it repeats, any of which may be missing."""

import re
from dataclasses import dataclass, replace
from datetime import date

from backchat.skills.parsing.dates import WEEKDAY, WEEKDAY_NAMES, NamedDay, find_day
from backchat.skills.parsing.durations import DAY_S, WEEK_S, find_durations, mended
from backchat.skills.parsing.times import DayPart, SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import CORRECTION, has, without

EVERY_DAY, WORKDAYS, WEEKEND = (0, 1, 2, 3, 4, 5, 6), (0, 1, 2, 3, 4), (5, 6)
_DAY_LIST = rf"(?:{WEEKDAY})s?(?: (?:and |or |on |and on |every |and every )?(?:{WEEKDAY})s?)*"
_DAY_PART = r"(?:(?:in the|at|this|the) )?(?:mornings?|afternoons?|evenings?|tonight|nights?)"
_ODD_REPEAT = (
    r"(?:every|each) (?:other|second|\d+\w*|month|year|last)|monthly|yearly|annually|fortnightly|twice|"
    r"\d+ times|for the next \w+|all (?:this |next )?week"
)
_VAGUE_DAY = (
    r"\b(?:(?:this|next|(?:at|on|over) the) (?:weekend|week|month|year)|\d\d?/\d\d?(?:/\d+)?(?! of| hour))\b"
)
_CUT = " | "  # stands where words were taken out, so that their neighbours do not join up


@dataclass(frozen=True)
class When:
    times: tuple[SpokenTime, ...] = ()
    day: NamedDay | None = None
    part: DayPart | None = None
    delay_s: int = 0
    weekdays: tuple[int, ...] = ()
    every_s: int = 0
    is_weekly: bool = False  # on whichever weekday it first rings
    repeats_oddly: bool = False  # in a way that an alarm cannot
    is_day_unclear: bool = False  # two were named, or only "next week"

    @property
    def has_time(self) -> bool:
        return bool(self.times or self.delay_s or self.every_s)

    def for_waking(self) -> "When":
        """People get up in the morning. Naps end at 1 or 2, so those hours are still asked about."""
        is_morning = not self.part and all(3 <= spoken.hour <= 11 for spoken in self.times)
        return replace(self, part=DayPart.MORNING) if is_morning else self

    def updated(self, later: "When") -> "When":
        """With what an answer or a correction adds."""
        has_new_time = bool(later.times or later.delay_s)
        return When(
            later.times if has_new_time else self.times,
            later.day or (None if later.delay_s or later.weekdays else self.day),
            later.part or self.part,
            later.delay_s if has_new_time else self.delay_s,
            later.weekdays or (() if later.day and not self.is_weekly else self.weekdays),
            later.every_s or self.every_s,
            later.is_weekly or self.is_weekly,
            later.repeats_oddly or self.repeats_oddly,
            later.is_day_unclear or (self.is_day_unclear and not (later.day or later.weekdays)),
        )


def read_when(text: str, today: date, loosely: bool = True) -> tuple[When, str]:
    """Also returns the words that are left. Raises `NoSuchDate`."""
    text = mended(text)
    weekdays, text = _weekdays(text)
    every_s, text = _interval(text)
    is_weekly = has("every week|each week|weekly", text)
    text = without("every week|each week|weekly", text)
    days = _days(text, today, loosely)
    day = days[0] if days else None
    for named in sorted(days, key=lambda named: -named.start):
        text = _cut(text, named.start, named.end)
    is_day_unclear = len({named.day for named in days}) > 1 or (not day and has(_VAGUE_DAY, text))
    text = re.sub(_VAGUE_DAY, _CUT, text)
    if not day and (match := re.search(r"\b(?:tonight|this (?:morning|afternoon|evening))\b", text)):
        day = NamedDay(today, *match.span())
    times = find_times(text, loosely)
    meant = [
        spoken
        for spoken in times
        if spoken is times[-1] or not re.match(rf"(?: {CORRECTION})+ ", text[spoken.end :])
    ]
    for spoken in reversed(times):
        text = _cut(text, spoken.start, spoken.end)
    delay_s, text = _delay(text, loosely)
    part = find_day_part(text)
    repeats_oddly = has(_ODD_REPEAT, text) and (loosely or not has("week|times|twice", text))
    if part and has(f"every {_DAY_PART}|each {_DAY_PART}|nightly", text):
        weekdays = weekdays or EVERY_DAY
    text = re.sub(rf"\b(?:(?:every |each )?{_DAY_PART}|nightly|(?<!\bi )am|pm)\b", _CUT, text)
    # The word that led into a time goes with it.
    rest = re.sub(r"\b(?:(?:at|on|for|by|around|about|and|from|starting|the) +)+(?=\|)", "", text)
    when = When(tuple(meant), day, part, delay_s, weekdays, every_s, is_weekly, repeats_oddly, is_day_unclear)
    return when, " ".join(rest.replace("|", " ").split())


def _days(text: str, today: date, loosely: bool) -> list[NamedDay]:
    """Those that say when, unlike the ones in "Christmas presents" and "the Sunday roast"."""
    days = []
    while named := find_day(text, today):
        before, words = text[: named.start], text[named.start : named.end]
        is_led = not before or before.endswith(("on ", "for ", "at "))
        describes = words.endswith("'s") or (named.is_weekday and before.endswith(("the ", "my ", "a ")))
        if is_led or not (named.holiday or (describes and not loosely)):
            days.append(named)
        text = before + "#" * len(words) + text[named.end :]
    return days


def _cut(text: str, start: int, end: int) -> str:
    return " ".join(f"{text[:start]}{_CUT}{text[end:]}".split())


def _weekdays(text: str) -> tuple[tuple[int, ...], str]:
    excepted: set[int] = set()
    if match := re.search(
        rf"\b(?:except|but not|but|apart from) (?:on |for )?({_DAY_LIST}|weekends?)\b", text
    ):
        excepted = _days_named(match[1])
        text = _cut(text, *match.span())
    lead = r"\b(?:(?:every|each|all) (?:single )?)?"
    days: set[int] = set()
    if match := re.search(rf"{lead}({WEEKDAY})s? (?:to|through|thru|till|until) ({WEEKDAY})s?\b", text):
        first, last = (WEEKDAY_NAMES.index(name) for name in match.groups())
        days = {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    elif match := re.search(
        rf"{lead}(?:week ?days?|work(?:ing)? ?days?|school ?days?|during the week)\b", text
    ):
        days = set(WORKDAYS)
    elif match := re.search(r"\b(?:(?:every|each) weekend|weekends|(?<=the )weekend(?= alarm))\b", text):
        days = set(WEEKEND)
    elif match := re.search(rf"(?<!other ){lead}{_DAY_LIST}\b", text):
        days = _days_named(match[0])
        if len(days) == 1 and not has(r"every|each|all|\w+days", match[0]):
            days = set()
    if not days and (match := re.search(r"\b(?:(?:every|each) ?(?:single )?day|daily)\b", text)):
        days = set(EVERY_DAY)
    if match and days:
        text = _cut(text, *match.span())
    elif excepted:
        days = set(EVERY_DAY)
    return tuple(sorted(days - excepted)), text


def _days_named(words: str) -> set[int]:
    if "weekend" in words:
        return set(WEEKEND)
    return {number for number, name in enumerate(WEEKDAY_NAMES) if name in words}


def _interval(text: str) -> tuple[int, str]:
    text = re.sub(r"\b(?:(?:every|each) hour|hourly)\b", "every 1 hour", text)
    for duration in find_durations(text):
        is_short = duration.seconds < DAY_S  # a longer one would drift by an hour when the clocks change
        if is_short and text[: duration.start].endswith("every "):
            return round(duration.seconds), _cut(text, duration.start - len("every "), duration.end)
    return 0, text


def _delay(text: str, loosely: bool) -> tuple[int, str]:
    """Strictly it is "in 5 minutes" or "5 minutes from now"; loosely, "for 5 minutes" too."""
    for duration in find_durations(text):
        before = re.search(r"\b(?:in|after|reminder for) (?:about |like |exactly )?$", text[: duration.start])
        after = re.match(r" (?:from (?:right )?now|later|time)\b", text[duration.end :])
        is_relative = re.match(r" (?:before|after|earlier|later|early|ahead)\b", text[duration.end :])
        if (
            before
            or (after and not is_relative)
            or (loosely and not is_relative and duration.seconds < WEEK_S)
        ):
            start = before.start() if before else duration.start
            if before and before[0].startswith("reminder"):
                start += len("reminder ")
            return round(duration.seconds), _cut(text, start, duration.end + (after.end() if after else 0))
    return 0, text
