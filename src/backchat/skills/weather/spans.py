"""The stretch of time that a question about the weather is about: "tonight", "at 6", "the next five days"."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from backchat.skills.parsing.dates import NamedDay, find_day
from backchat.skills.parsing.durations import DAY_S, find_durations
from backchat.skills.parsing.times import DayPart, SpokenTime, find_times
from backchat.skills.wording import day_words

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
NOW = "now"
# The hours at which each begins and ends. The night runs on into the next day.
_PARTS = {"morning": (6, 12), "afternoon": (12, 18), "evening": (18, 23), "night": (18, 30)}
_HALVES = {"morning": DayPart.MORNING, "night": DayPart.NIGHT}
_COUNTS = {"few": 3, "couple": 2, "several": 4}
_SEVERAL_DAYS = re.compile(
    r"\b(?:(?P<count>\d\d?|few|couple|several)(?: of)? (?P<unit>day|night|week)s?(?! from| ago| time)|"
    r"(?P<which>(?<!the )next |last )?(?P<name>weekend|week|month|year)(?:'s|s|ly)?|extended)\b"
)
_PART = re.compile(r"\b(?:this |last |over)?(?P<name>morning|afternoon|evening|(?:to|over)?night)(?:'s)?\b")
_NOW = re.compile(r"\b(?:(?:right )?now|at the moment|at present|current(?:ly)?)\b")
_RANGE_OF_DAYS = re.compile(r" (?:to|through|thru|until|till|and|or) (?:on )?")
_INTO_TOMORROW = re.compile(
    r"\b(?:tonight|this (?:afternoon|evening)) (?:and|or|into|through) tomorrow(?: morning| afternoon)?"
)
_MEALS = {"breakfast": "8 am", "lunch": "noon", "dinner": "6 pm", "supper": "6 pm"}
_MEAL = re.compile(rf"\b(?:at|around|by) ({'|'.join(_MEALS)})(?: ?time)?\b")
_HOUR = r"(?:\d\d?(?::\d\d)?(?: oclock)?(?: [ap]m)?|noon|midday|midnight)"
_NO_UNIT = r"\b(?! (?:degrees|inches|percent|days?|hours?|weeks?|minutes?))"
_RANGE_OF_HOURS = re.compile(
    rf"\b(?:(?:between|from) (?P<first>{_HOUR}) (?:and|to|until|till|-) (?P<last>{_HOUR})|"
    rf"after (?P<after>{_HOUR})|(?:before|until|till) (?P<before>{_HOUR})){_NO_UNIT}"
)
_COMING_HOURS = re.compile(r"\bnext (?:(few|couple|several)(?: of)? hours|hour)\b")
_LATER = re.compile(r"\b(?:later(?: on)?|soon|all day|rest of the day|hourly|hour by hour)\b")


@dataclass(frozen=True)
class Span:
    start: datetime
    end: datetime
    words: str  # such as "tomorrow evening"
    is_now: bool = False

    @property
    def is_several_days(self) -> bool:
        return self.end - self.start > DAY

    def days(self, now: datetime) -> list["Span"]:
        count = (self.end.date() - self.start.date()).days
        return [whole_day(self.start.date() + DAY * number, now) for number in range(count)]


@dataclass(frozen=True)
class Phrases:
    """The words of a sentence that say when."""

    day: str
    time: str
    rest: str  # the sentence, with a bar where they were

    @property
    def words(self) -> str:
        return f"{self.day} {self.time}".strip()


def phrases_in(text: str, today: date) -> Phrases:
    """Raises `NoSuchDate`."""
    days: list[str] = []
    times: list[str] = []

    def take(start: int, end: int, into: list[str], lead: str = "") -> None:
        nonlocal text
        into.append(lead + text[start:end])
        text = f"{text[:start]} | {text[end:]}"

    text = _INTO_TOMORROW.sub("today and tomorrow", text).replace("within the hour", "next hour")
    if named := _first_day(text, today):
        _, end = _last_day(text, named, today)
        take(named.start, end, days)
    if hours := _RANGE_OF_HOURS.search(text):
        take(*hours.span(), times)
    if several := _SEVERAL_DAYS.search(text):
        take(*several.span(), days)
    for duration in find_durations(text)[:1]:
        is_next = text[: duration.start].endswith("next ")
        if is_next or text[: duration.start].endswith("in "):
            take(duration.start, duration.end, times, "next " if is_next else "in ")
    if coming := _COMING_HOURS.search(text):
        take(*coming.span(), [])
        times.append(f"next {_COUNTS.get(coming[1], 1)} hours")
    if meal := _MEAL.search(text):
        take(*meal.span(), [])
        times.append(f"at {_MEALS[meal[1]]}")
    for spoken in find_times(text, loosely=False)[:1]:
        take(spoken.start, spoken.end, times, "at ")
    while part := _PART.search(text):
        is_todays = part[0].startswith(("this", "last", "to", "over")) and not days
        take(*part.span(), days if is_todays else times)
    for pattern in (_LATER, _NOW):
        if match := pattern.search(text):
            take(*match.span(), [] if days or times else days)
    return Phrases(" ".join(days), " ".join(times), " ".join(text.split()))


def span_of(words: str, now: datetime) -> Span | None:
    """`now` is in the place's own time. None if the words say no time. Raises `NoSuchDate`."""
    if _NOW.fullmatch(words):
        return Span(now, now + HOUR, "right now", is_now=True)
    named = _first_day(words, now.date())
    if named and (last := _last_day(words, named, now.date())[0]) != named.day:
        both = [day_words(day, now.date()).removeprefix("on ") for day in (named.day, last)]
        return Span(midnight(named.day, now), midnight(last + DAY, now), "from {} to {}".format(*both))
    rest = named.removed_from(words) if named else words
    if several := _SEVERAL_DAYS.search(rest):
        return _several_days(several, named.day if named else now.date(), now)
    for duration in find_durations(rest):
        ahead = timedelta(seconds=min(round(duration.seconds), 365 * DAY_S))
        if rest.startswith("next"):
            return Span(now, now + ahead, f"until {clock_words(now + ahead)}")
        return _at(now + ahead, now)
    day = named.day if named else now.date()
    part = _PART.search(rest)
    name = re.sub("^to|^over", "", part["name"]) if part else ""
    if part and part[0].startswith("last"):
        day -= DAY
    half = _HALVES.get(name, DayPart.AFTERNOON) if name else None
    if hours := _RANGE_OF_HOURS.search(rest):
        return _between(hours, half, day, now, is_day_named=bool(named))
    if times := find_times(rest):
        return _at(_moment(times[0].during(half), day, now, is_day_named=bool(named)), now)
    if name:
        return _part_of_day(name, day, now, may_be_tomorrows=not named and not rest.startswith("this"))
    if _LATER.search(rest) and not named:
        return Span(now, midnight(day + DAY, now), "for the rest of today")
    return whole_day(day, now) if named else None


def whole_day(day: date, now: datetime) -> Span:
    return Span(midnight(day, now), midnight(day + DAY, now), day_words(day, now.date()))


def midnight(day: date, now: datetime) -> datetime:
    return datetime.combine(day, time(0), now.tzinfo)


def clock_words(moment: datetime) -> str:
    if (moment.hour % 12, moment.minute) == (0, 0):
        return "noon" if moment.hour else "midnight"
    minutes = f":{moment.minute:02}" if moment.minute else ""
    return f"{moment.hour % 12 or 12}{minutes} {'AM' if moment.hour < 12 else 'PM'}"


def _first_day(text: str, today: date) -> NamedDay | None:
    """`find_day` goes by the kind of name, and would find "tomorrow" in "today or tomorrow"."""
    named = find_day(text, today)
    return named and (_first_day(text[: named.start], today) or named)


def _last_day(text: str, first: NamedDay, today: date) -> tuple[date, int]:
    """Of "Monday to Wednesday" or "today or tomorrow", and where its words end. Otherwise it is the first."""
    joint = _RANGE_OF_DAYS.match(text, first.end)
    last = joint and _first_day(text[joint.end() :], today)
    if not (joint and last and last.start == 0):
        return first.day, first.end
    day = last.day + 7 * DAY if last.is_weekday and last.day < first.day else last.day
    return max(day, first.day), joint.end() + last.end


def _between(
    hours: re.Match[str], half: DayPart | None, day: date, now: datetime, is_day_named: bool
) -> Span | None:
    def moment(words: str, after: datetime) -> datetime | None:
        times = find_times(f"at {words}")
        return _moment(times[0].during(half), day, after, is_day_named) if times else None

    first, last = hours["first"] or hours["after"], hours["last"] or hours["before"]
    end = moment(last, now) if last else None
    if first and end:  # "between 3 and 5 pm" starts at the 3 that is nearest before its end
        start = moment(first, end - 11 * HOUR)
        start = start - 12 * HOUR if start and start >= end else start
    elif first:
        start = moment(first, now)
        end = start and midnight(start.date() + DAY, now)
    else:
        start = end and (midnight(day, now) if is_day_named else min(now, end - HOUR))
    if not (start and end):
        return None
    limits = {"after": start} if not last else {"before": end} if not first else {"from": start, "to": end}
    words = " ".join(f"{word} {clock_words(limit)}" for word, limit in limits.items())
    return Span(start, end, f"{words} {day_words((start if first else end - HOUR).date(), now.date())}")


def _several_days(match: re.Match[str], day: date, now: datetime) -> Span:
    weeks_on = {"next ": 1, "last ": -1}.get(match["which"], 0)
    monday = day - DAY * day.weekday() + 7 * DAY * weeks_on
    which = match["which"] or "this "
    if match["name"] == "weekend":
        first, count = monday + 5 * DAY, 2
        words = f"{which}weekend" if day == now.date() else "that weekend"
    elif match["name"] == "week" and weeks_on:
        first, count, words = monday, 7, f"{which}week"
    elif match["name"] in ("month", "year") and weeks_on:
        first, count, words = day + weeks_on * 31 * DAY, 28, f"{which}{match['name']}"
    else:
        count = 7
        if match["count"]:
            count = _COUNTS.get(match["count"]) or int(match["count"])
            count = max(2, count * 7 if match["unit"] == "week" else count)
        first, words = day, f"over the next {count} days"
    return Span(midnight(first, now), midnight(first + DAY * count, now), words)


def _moment(spoken: SpokenTime, day: date, now: datetime, is_day_named: bool) -> datetime:
    """A bare "at 6" is the next six o'clock, and on a named day the one at which people are about."""
    days = [day] if is_day_named else [day, day + DAY]
    moments = [
        datetime.combine(each + DAY * spoken.days_on, clock, now.tzinfo)
        for each in days
        for clock in spoken.readings()
    ]
    ahead = [moment for moment in moments if moment > now - HOUR] or moments
    waking = [moment for moment in ahead if moment.hour >= 7]
    return (waking or ahead)[0]


def _at(moment: datetime, now: datetime) -> Span:
    day = "" if moment.date() == now.date() else f" {day_words(moment.date(), now.date())}"
    return Span(moment, moment + timedelta(minutes=1), f"at {clock_words(moment)}{day}")


def _part_of_day(name: str, day: date, now: datetime, may_be_tomorrows: bool) -> Span:
    first_hour, end_hour = _PARTS[name]
    if may_be_tomorrows and now.hour >= end_hour:
        day += DAY
    words = f"{day_words(day, now.date())} {name}"
    if day == now.date():
        words = "tonight" if name == "night" else f"this {name}"
    return Span(midnight(day, now) + HOUR * first_hour, midnight(day, now) + HOUR * end_hour, words)
