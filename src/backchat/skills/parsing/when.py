"""When an alarm is for: a time, a day, a delay and how it repeats, any of which may be missing."""

import re
from dataclasses import dataclass, replace
from datetime import date

from backchat.skills.parsing.dates import MONTH, WEEKDAY, WEEKDAY_NAMES, NamedDay, find_day
from backchat.skills.parsing.durations import DAY_S, WEEK_S, find_durations, mended
from backchat.skills.parsing.times import DayPart, SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import CORRECTION, has

EVERY_DAY, WORKDAYS, WEEKEND = (0, 1, 2, 3, 4, 5, 6), (0, 1, 2, 3, 4), (5, 6)
_DAY_LIST = rf"(?:{WEEKDAY})s?(?: (?:and |or |on |and on |every |and every )?(?:{WEEKDAY})s?)*"
_DAY_PART = r"(?:(?:in the|at|this|the) )?(?:mornings?|afternoons?|evenings?|tonight|nights?)"
_ODD_REPEAT = (
    r"(?:every|each) (?:other|second|\d+\w*|month|year|last)|bi ?(?:weekly|monthly)|twice|"
    r"\d+ times|for the next \w+|all (?:this |next )?week"
)
_LONG_INTERVAL = re.compile(
    r"\b(?:(?:of |once )?(?:every|each|once a) (?:(?P<count>other|second|[1-9]\d?\d?) )?"
    rf"(?P<unit>day|week|fortnight|month|year|{WEEKDAY})s?|"
    r"(?<!bi )(?P<adverb>weekly|fortnightly|monthly|quarterly|yearly|annually))\b"
)
_UNITS_OF_ADVERBS = {"annually": "year", "quarterly": "quarter"}
_DAYS_IN, _MONTHS_IN = {"day": 1, "week": 7, "fortnight": 14}, {"month": 1, "quarter": 3, "year": 12}
_PLACE_IN_MONTH = rf"(?:1st|second|2nd|3rd|4th|last) (?:{WEEKDAY}|week\w*)|last day|end"
_END = re.compile(r"\b(?:up )?(?:until|till|through|thru|ending(?: on)?) ")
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
    every_days: int = 0
    every_months: int = 0
    until: date | None = None  # the last day of its repeats

    @property
    def repeats(self) -> bool:
        return bool(self.weekdays or self.every_s or self.is_weekly or self.every_days or self.every_months)

    @property
    def has_time(self) -> bool:
        return bool(self.times or self.delay_s or self.every_s)

    def for_waking(self) -> "When":
        """People get up in the morning. Naps end at 1 or 2, so those hours are still asked about."""
        is_morning = not self.part and all(3 <= spoken.hour <= 11 for spoken in self.times)
        return replace(self, part=DayPart.MORNING) if is_morning else self

    def once(self) -> "When":
        """Without its repeats."""
        return When(self.times, self.day, self.part, self.delay_s, is_day_unclear=self.is_day_unclear)

    def updated(self, later: "When") -> "When":
        """With what an answer or a correction adds."""
        has_new_time = bool(later.times or later.delay_s)
        repeats = later if later.repeats and not (later.weekdays and self.is_weekly) else self
        return replace(
            repeats,
            times=later.times if has_new_time else self.times,
            day=later.day or (None if later.delay_s or later.weekdays else self.day),
            part=later.part or self.part,
            delay_s=later.delay_s if has_new_time else self.delay_s,
            weekdays=later.weekdays or (() if later.day and not self.is_weekly else self.weekdays),
            every_s=later.every_s or self.every_s,
            until=later.until or self.until,
            repeats_oddly=later.repeats_oddly or self.repeats_oddly,
            is_day_unclear=later.is_day_unclear
            or (self.is_day_unclear and not (later.day or later.weekdays)),
        )

    def followed_by(self, later: "When") -> "When":
        """As `updated`, for a time that is settled already.

        A new hour with no AM or PM is the one nearer the old: 7 AM to "6" is AM, but 11 AM to "1" is PM.
        """
        if not self.times:
            return self.updated(later)
        old = self.times[-1].clock

        def minutes_apart(reading: SpokenTime) -> int:
            apart = abs((reading.clock.hour - old.hour) * 60 + reading.clock.minute - old.minute)
            return min(apart, 24 * 60 - apart)

        times = later.times
        if later.part and not times and not later.day:  # "no, PM"
            times = (SpokenTime(old.hour % 12 or 12, old.minute, is_certain=False),)
        parts = [later.part] if later.part else [DayPart.MORNING, DayPart.AFTERNOON]
        times = tuple(min((spoken.during(part) for part in parts), key=minutes_apart) for spoken in times)
        if later.part and not times and (old.hour < 12) != (later.part is DayPart.MORNING):
            return replace(self.updated(later), times=())  # "tomorrow evening" is not at 7 in the morning
        return replace(self, part=None).updated(replace(later, times=times))


def read_when(text: str, today: date, loosely: bool = True, repeats: bool = False) -> tuple[When, str]:
    """Also returns the words that are left. Raises `NoSuchDate`.

    With `repeats`, the words are about something that is known to repeat.
    """
    repeating, text = _repeats(mended(text), today, repeats)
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
        repeating = replace(repeating, weekdays=repeating.weekdays or EVERY_DAY)
    text = re.sub(rf"\b(?:(?:every |each )?{_DAY_PART}|nightly|(?<!\bi )am|pm)\b", _CUT, text)
    # The word that led into a time goes with it.
    rest = re.sub(r"\b(?:(?:at|on|for|by|around|about|and|from|starting|the) +)+(?=\|)", "", text)
    when = replace(
        repeating,
        times=tuple(meant),
        day=day,
        part=part,
        delay_s=delay_s,
        repeats_oddly=repeats_oddly or repeating.repeats_oddly,
        is_day_unclear=is_day_unclear,
    )
    return when, " ".join(rest.replace("|", " ").split())


def _repeats(text: str, today: date, is_known_to: bool) -> tuple[When, str]:
    when, text = _long_interval(text)
    if not (when.every_days or when.every_months):
        weekdays, text = _weekdays(text)
        every_s, text = _interval(text)
        when = replace(when, weekdays=weekdays, every_s=every_s)
    if not (is_known_to or when.repeats or has(f"(?:every|each) {_DAY_PART}|nightly", text)):
        return when, text
    if span := re.search(r"\bfor (?:the next )?(?:(\d{1,3}|an?) )?(day|week|fortnight|month|year)s?\b", text):
        count = span[1] if span[1] and span[1].isdecimal() else "1"
        end = find_day(f"in {count} {span[2]}", today)
        return replace(when, until=end.day if end else None), _cut(text, *span.span())
    if not (lead := _END.search(text)):
        return when, text
    following = text[lead.end() :]
    last = find_day(following, today)
    if last and following[: last.start] in ("", "the "):
        return replace(when, until=last.day), _cut(text, lead.start(), lead.end() + last.end)
    # "Until 5 pm" or "until June" must not be dropped. "Until it is smooth" is a part of the reminder.
    is_a_time = re.match(rf"\d|noon|midnight|tonight|next|this|(?:the )?end|{MONTH}\b", following)
    return replace(when, repeats_oddly=when.repeats_oddly or bool(is_a_time)), text


def _long_interval(text: str) -> tuple[When, str]:
    """Such as "monthly" or "every other Friday". "Every day" and "every Friday" are days of the week."""
    for match in _LONG_INTERVAL.finditer(text):
        adverb, before = match["adverb"] or "", text[: match.start()]
        unit = match["unit"] or _UNITS_OF_ADVERBS.get(adverb, adverb.removesuffix("ly"))
        count = int({"other": 2, "second": 2}.get(match["count"], match["count"] or 1))
        describes = adverb and before.endswith(("the ", "my ", "our ")) and not has("alarms?", text)
        if describes or (count == 1 and (unit == "day" or unit in WEEKDAY_NAMES)):
            continue
        rest = " ".join(f"{before} {unit if unit in WEEKDAY_NAMES else ''} {text[match.end() :]}".split())
        if unit in _MONTHS_IN:
            return When(every_months=count * _MONTHS_IN[unit], repeats_oddly=has(_PLACE_IN_MONTH, text)), rest
        if count == 1 and unit == "week":
            return When(is_weekly=True), rest
        return When(
            every_days=count * _DAYS_IN.get(unit, 7), repeats_oddly=has("of (?:the|every) month", text)
        ), rest
    return When(), text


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
    elif match := re.search(
        r"\b(?:(?:every|each) weekend|weekends|(?<!this )(?<!next )weekend(?= alarm| reminder))\b", text
    ):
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
