"""How something repeats: "on weekdays", "every 20 minutes", "monthly", "until March 1st"."""

import re
from dataclasses import dataclass, replace
from datetime import date, datetime, time

from backchat.skills.parsing.dates import MONTH, WEEKDAY, WEEKDAY_NAMES, find_day
from backchat.skills.parsing.durations import DAY_S, HOUR_S, MINUTE_S, find_durations
from backchat.skills.parsing.times import find_times
from backchat.skills.parsing.words import cut, has

EVERY_DAY, WORKDAYS, WEEKEND = (0, 1, 2, 3, 4, 5, 6), (0, 1, 2, 3, 4), (5, 6)
_DAY_LIST = rf"(?:{WEEKDAY})s?(?: (?:and |or |on |and on |every |and every )?(?:{WEEKDAY})s?)*"
DAY_PART = r"(?:(?:in the|at|this|the) )?(?:mornings?|afternoons?|evenings?|tonight|nights?)"
ODD_REPEAT = (
    r"(?:every|each) (?:other|second|\d+\w*|month|year|last)|bi ?monthly|twice|"
    r"\d+ times|for the next \w+|all (?:this |next )?week"
)
_LONG_INTERVAL = re.compile(
    r"\b(?:(?:of |once )?(?:every|each|once a) (?:(?P<count>other|second|2nd|[1-9]\d?\d?) )?"
    rf"(?P<unit>day|week|fortnight|month|year|{WEEKDAY})s?|"
    r"(?P<adverb>bi ?weekly|weekly|fortnightly|(?<!bi )monthly|quarterly|yearly|annually))\b"
)
_UNITS_OF_ADVERBS = {
    "biweekly": "fortnight",
    "bi weekly": "fortnight",
    "annually": "year",
    "quarterly": "quarter",
}
_DAYS_IN, _MONTHS_IN = {"day": 1, "week": 7, "fortnight": 14}, {"month": 1, "quarter": 3, "year": 12}
_PLACE_IN_MONTH = rf"(?:1st|second|2nd|3rd|4th|last) (?:{WEEKDAY}|week\w*)|last day|end"
_END_OF_MONTH = re.compile(r"\b(?:(?:at|on) )?(?:the )?(?:last day|end)(?= of (?:every|each) month)")
_END = re.compile(r"\b(?:up )?(?:until|till|through|thru|ending(?: on)?) ")
_SPAN = re.compile(
    r"\b(?:for|over) (?P<next>the next )?(?:(?P<count>\d{1,3}|an?) )?"
    r"(?P<unit>minute|hour|day|morning|evening|night|week|fortnight|month|year)s?\b"
)
_SHORT_DAY = re.compile(r"\b(every|each|on) (mon|tues?|wed|thu|thurs?|fri|sat|sun)\b")
END_OF_DAY = time(23, 59, 59)


@dataclass(frozen=True, kw_only=True)
class Repeats:
    weekdays: tuple[int, ...] = ()
    is_weekly: bool = False  # on whichever weekday it first rings
    every_s: int = 0
    every_days: int = 0
    every_months: int = 0
    month_day: int = 0  # if it was named with no month, as in "the 31st of every month"
    until: datetime | None = None
    lasts_s: int = 0  # in place of `until`
    repeats_oddly: bool = False  # in a way that an alarm cannot

    @property
    def repeats(self) -> bool:
        return bool(self.weekdays or self.every_s or self.is_weekly or self.every_days or self.every_months)


def read_repeats(text: str, today: date, loosely: bool, is_known_to: bool) -> tuple[Repeats, str]:
    """Also returns the text with those words cut out. Raises `NoSuchDate`."""
    found, text = _long_interval(_END_OF_MONTH.sub("on the 31st", _SHORT_DAY.sub(_in_full, text)))
    if not (found.every_days or found.every_months):
        weekdays, text = _weekdays(text)
        every_s, text = _interval(text)
        is_daily = has(
            f"(?:every|each) {DAY_PART}|nightly|(?:in the|on) (?:mornings|evenings|afternoons)", text
        )
        found = replace(found, weekdays=weekdays or (EVERY_DAY if is_daily else ()), every_s=every_s)
    if span := _SPAN.search(text):
        lasts_s = _span_s(span, today)
        # "At 7 for the next 5 days" repeats, but "remind me at 7 to book a room for 5 days" does not.
        is_implied = lasts_s > DAY_S and (span["next"] or (loosely and find_times(cut(text, *span.span()))))
        if is_implied and not (found.repeats or is_known_to):
            found = (
                replace(found, is_weekly=True) if has(WEEKDAY, text) else replace(found, weekdays=EVERY_DAY)
            )
        # In "every day, run for 20 minutes" the span is that of the run.
        if (found.repeats or is_known_to) and (
            lasts_s > DAY_S or span["next"] or lasts_s > found.every_s > 0
        ):
            return replace(found, lasts_s=lasts_s), cut(text, *span.span())
    return _with_its_end(found, text, today) if found.repeats or is_known_to else (found, text)


def _in_full(short_day: re.Match[str]) -> str:
    return f"{short_day[1]} {next(name for name in WEEKDAY_NAMES if name.startswith(short_day[2]))}"


def _span_s(span: re.Match[str], today: date) -> int:
    count = int(span["count"]) if (span["count"] or "").isdecimal() else 1
    if unit_s := {"minute": MINUTE_S, "hour": HOUR_S}.get(span["unit"]):
        return count * unit_s
    end = find_day(f"in {count} {span['unit']}", today)
    return DAY_S * ((end.day - today).days if end else count)


def _with_its_end(found: Repeats, text: str, today: date) -> tuple[Repeats, str]:
    if found.every_s:  # "from 8 am to noon"
        times = find_times(text)
        leads = "until|till|to|and" if len(times) > 1 else "until|till"
        lead = re.search(rf"\b(?:{leads}) $", text[: times[-1].start]) if times else None
        if lead and times[-1].is_certain and len(times) <= 2 and not times[-1].days_on:
            named = find_day(text, today)
            until = datetime.combine(named.day if named else today, times[-1].clock)
            return replace(found, until=until), cut(text, lead.start(), times[-1].end)
        found = replace(found, repeats_oddly=found.repeats_oddly or len(times) > 1)
    if not (lead := _END.search(text)):
        return found, text
    following = text[lead.end() :]
    last = find_day(following, today)
    if last and following[: last.start] in ("", "the "):
        until = datetime.combine(last.day, END_OF_DAY)
        return replace(found, until=until), cut(text, lead.start(), lead.end() + last.end)
    # "Until 5" or "until June" must not be dropped. "Until it is smooth" is a part of the reminder.
    is_a_time = re.match(rf"\d|noon|midnight|tonight|next|this|(?:the )?end|{MONTH}\b", following)
    return replace(found, repeats_oddly=found.repeats_oddly or bool(is_a_time)), text


def _long_interval(text: str) -> tuple[Repeats, str]:
    """Such as "monthly" or "every other Friday". "Every day" and "every Friday" are days of the week."""
    for match in _LONG_INTERVAL.finditer(text):
        adverb, before = match["adverb"] or "", text[: match.start()]
        unit = match["unit"] or _UNITS_OF_ADVERBS.get(adverb, adverb.removesuffix("ly"))
        count = int({"other": 2, "second": 2, "2nd": 2}.get(match["count"], match["count"] or 1))
        describes = adverb and before.endswith(("the ", "my ", "our ")) and not has("alarms?", text)
        if describes or (count == 1 and (unit == "day" or unit in WEEKDAY_NAMES)):
            continue
        rest = " ".join(f"{before} {unit if unit in WEEKDAY_NAMES else ''} {text[match.end() :]}".split())
        if unit in _MONTHS_IN:
            rest = _long_interval(rest)[1]  # "a monthly alarm on the 3rd of every month"
            rest = (
                re.sub(r"(?<!the )\b(?=\d\d?(?:st|nd|rd|th)(?: (?:at|to|for)\b|$))", "the ", rest)
                if not has(MONTH, rest)
                else rest
            )
            day = None if has(MONTH, rest) else re.search(r"\bthe (\d\d?)(?:st|nd|rd|th)\b", rest)
            return Repeats(
                every_months=count * _MONTHS_IN[unit],
                month_day=int(day[1]) if day else 0,
                repeats_oddly=has(_PLACE_IN_MONTH, text),
            ), rest
        if count == 1 and unit == "week":
            return Repeats(is_weekly=True), rest
        return Repeats(
            every_days=count * _DAYS_IN.get(unit, 7), repeats_oddly=has("of (?:the|every) month", text)
        ), rest
    return Repeats(), text


def _weekdays(text: str) -> tuple[tuple[int, ...], str]:
    excepted: set[int] = set()
    if match := re.search(
        rf"\b(?:except|but not|but|apart from) (?:on |for )?({_DAY_LIST}|weekends?)\b", text
    ):
        excepted = _days_named(match[1])
        text = cut(text, *match.span())
    lead = r"\b(?:(?:every|each|all) (?:single )?)?"
    days: set[int] = set()
    if match := re.search(rf"{lead}({WEEKDAY})s? (?:to|through|thru|till|until) ({WEEKDAY})s?\b", text):
        first, last = (WEEKDAY_NAMES.index(name) for name in match.groups())
        days = {(first + step) % 7 for step in range((last - first) % 7 + 1)}
    elif match := re.search(
        rf"{lead}(?:week ?days?|week ?nights?|work(?:ing)? ?days?|school ?days?|during the week)\b", text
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
        text = cut(text, *match.span())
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
            return round(duration.seconds), cut(text, duration.start - len("every "), duration.end)
    return 0, text
