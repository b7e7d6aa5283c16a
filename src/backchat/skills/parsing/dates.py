"""Days: "tomorrow", "next Friday", "the 3rd of May", "Christmas", "10 days from now"."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial

WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY = "|".join(WEEKDAY_NAMES)
_MONTH_STARTS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|"
    r"sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?P<day>(?:20 )?second|\d\d?(?:st|nd|rd|th)?)(?![\d:.]| (?:am|pm|oclock))"
_YEAR = (
    r"(?: (?:in |of |on )?(?P<year>[12]\d{3}(?! (?:am|pm|hours))|(?:19|20) \d\d|(?:this|next|last) year))?"
)
_NEAR = {
    "day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "after today": 1, "yesterday": -1,
    "today": 0,
}  # fmt: skip
_COUNT = r"(?P<count>\d{1,7}|an?|a couple of) (?P<unit>day|week|fortnight|month|year)s?"
# "A week on Friday" and "a fortnight today" count on from that day. "Twice a week on Friday" does not.
_WEEKS_ON = (
    r"(?<!ce a week )(?<!times a week )(?:(?<=week )|(?<=weeks )|(?<=fortnight ))(?:on\b|(?=today|tomorrow))"
)


class NoSuchDate(ValueError):
    """Such as the 30th of February, or a million years from now."""

    SENTENCE = "There is no such date."


@dataclass(frozen=True)
class NamedDay:
    day: date
    start: int = 0  # where it is in the text
    end: int = 0
    is_weekday: bool = False  # it was only "Friday", which may be today or a week from today
    is_tomorrow: bool = False  # which is unclear just after midnight
    holiday: str = ""

    def removed_from(self, text: str) -> str:
        return " ".join(f"{text[: self.start]} {text[self.end :]}".split())


def _nth_weekday(year: int, month: int, weekday: int, index: int) -> date:
    days = [week[weekday] for week in calendar.Calendar().monthdayscalendar(year, month) if week[weekday]]
    return date(year, month, days[index])


def _easter(year: int) -> date:
    """Western Easter: the Sunday after the full moon that the Gregorian epact gives."""
    golden, century = year % 19 + 1, year // 100 + 1
    dropped_leap_days, moon_drift = 3 * century // 4 - 12, (8 * century + 5) // 25 - 5
    epact = (11 * golden + 20 + moon_drift - dropped_leap_days) % 30
    if epact == 24 or (epact == 25 and golden > 11):
        epact += 1
    full_moon = date(year, 3, 21) + timedelta((23 - epact) % 30)
    return full_moon + timedelta(7 - (full_moon.weekday() + 1) % 7)


def _fixed(month: int, day: int) -> Callable[[int], date]:
    return lambda year: date(year, month, day)


# The longer of two names that begin alike comes first.
_HOLIDAYS: list[tuple[str, str, Callable[[int], date]]] = [
    ("Christmas Eve", r"(?:christmas|xmas) eve", _fixed(12, 24)),
    ("Christmas", r"(?:christmas|xmas)(?: day)?", _fixed(12, 25)),
    ("Boxing Day", r"boxing day", _fixed(12, 26)),
    ("New Year's Eve", r"new year'?s? eve|end of (?:the|this) year", _fixed(12, 31)),
    ("New Year's Day", r"new year(?:'?s)?(?: day)?", _fixed(1, 1)),
    ("Valentine's Day", r"valentine'?s?(?: day)?", _fixed(2, 14)),
    ("St Patrick's Day", r"(?:st|saint) patrick'?s day", _fixed(3, 17)),
    ("US Independence Day", r"independence day", _fixed(7, 4)),
    ("Halloween", r"hallowe'?en", _fixed(10, 31)),
    ("Good Friday", r"good friday", lambda year: _easter(year) - timedelta(2)),
    ("Easter Monday", r"easter monday", lambda year: _easter(year) + timedelta(1)),
    ("Easter", r"easter(?: sunday| day)?", _easter),
    ("Memorial Day", r"memorial day", lambda year: _nth_weekday(year, 5, 0, -1)),
    ("US Labor Day", r"labou?r day", lambda year: _nth_weekday(year, 9, 0, 0)),
    ("US Thanksgiving", r"thanksgiving(?: day)?", lambda year: _nth_weekday(year, 11, 3, 3)),
]


def find_day(
    text: str, today: date, looks_back: bool = False, earliest: date | None = None
) -> NamedDay | None:
    """Raises `NoSuchDate`.

    A date with no year is the next such date from `earliest` or today, or with `looks_back` the last.
    """
    try:
        return (
            _counted_day(text, today)
            or _yearly_day(text, earliest or today, looks_back)
            or _near_day(text, today, looks_back)
        )
    except (ValueError, OverflowError):
        raise NoSuchDate from None


def _counted_day(text: str, today: date) -> NamedDay | None:
    if match := re.search(rf"\b(?:in )?{_COUNT} (?P<way>from|after|before|{_WEEKS_ON}) ?(?:the )?", text):
        sign = -1 if match["way"] == "before" else 1
        following = text[match.end() :]
        if now := re.match(r"(?:right )?now\b", following):
            return NamedDay(_shifted(today, match, sign), match.start(), match.end() + now.end())
        base = _yearly_day(following, today, False) or _near_day(following, today, False)
        if base and base.start == 0:
            return NamedDay(_shifted(base.day, match, sign), match.start(), match.end() + base.end)
    if match := re.search(rf"\b(?:{WEEKDAY}|tomorrow) week\b", text):
        base = _near_day(match[0], today, False)
        return base and NamedDay(base.day + timedelta(7), *match.span())
    if match := re.search(rf"\b{_COUNT} (?:ago|back)\b", text):
        return NamedDay(_shifted(today, match, -1), *match.span())
    if match := re.search(
        rf"\b(?:in|after) (?:another )?{_COUNT}(?:'? time)?\b(?! (?:and )?\d+ (?:hour|minute))", text
    ):
        return NamedDay(_shifted(today, match, 1), *match.span())
    return None


def _shifted(day: date, counted: re.Match[str], sign: int) -> date:
    count = sign * int({"a": 1, "an": 1, "a couple of": 2}.get(counted["count"], counted["count"]))
    if days := {"day": 1, "week": 7, "fortnight": 14}.get(counted["unit"]):
        return day + timedelta(days * count)
    return _months_on(day, count * 12 if counted["unit"] == "year" else count)


def _months_on(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


def _yearly_day(text: str, today: date, looks_back: bool) -> NamedDay | None:
    if match := re.search(r"\b(\d{4}) - (\d\d) - (\d\d)\b", text):
        return NamedDay(date(*map(int, match.groups())), *match.span())
    weekday = rf"(?:(?:{WEEKDAY}) )?"
    for pattern in (rf"(?:the )?{_DAY} (?:of )?{MONTH}", rf"{MONTH} (?:the )?{_DAY}"):
        if match := re.search(rf"(?<![\d:.])\b{weekday}{pattern}{_YEAR}\b", text):
            in_year = _fixed(_month_number(match["month"]), _day_number(match["day"]))
            return NamedDay(_in_year(in_year, match["year"], today, looks_back), *match.span())
    for name, pattern, in_year in _HOLIDAYS:
        if match := re.search(rf"\b(?:{pattern}){_YEAR}\b", text):
            return NamedDay(_in_year(in_year, match["year"], today, looks_back), *match.span(), holiday=name)
    return None


def _near_day(text: str, today: date, looks_back: bool) -> NamedDay | None:
    for words, days in _NEAR.items():
        if match := re.search(rf"\b{words}(?:'?s)?\b", text):
            return NamedDay(today + timedelta(days), *match.span(), is_tomorrow=words == "tomorrow")
    return _weekday_of_month(text, today) or _day_of_month(text, today) or _weekday(text, today, looks_back)


def _weekday_of_month(text: str, today: date) -> NamedDay | None:
    """Such as "the last Monday of this month"."""
    places = {"1st": 0, "second": 1, "2nd": 1, "3rd": 2, "4th": 3, "last": -1}
    match = re.search(
        rf"\b(?:the )?(?P<place>{'|'.join(places)}) (?P<name>{WEEKDAY}) (?:of|in) "
        rf"(?:(?P<which>this|the|next) month|{MONTH}{_YEAR})\b",
        text,
    )
    if not match:
        return None
    weekday, index = WEEKDAY_NAMES.index(match["name"]), places[match["place"]]
    if match["month"]:
        in_year = partial(_nth_weekday, month=_month_number(match["month"]), weekday=weekday, index=index)
        return NamedDay(_in_year(in_year, match["year"], today, looks_back=False), *match.span())
    month = _months_on(today, 1 if match["which"] == "next" else 0)
    return NamedDay(_nth_weekday(month.year, month.month, weekday, index), *match.span())


def _month_number(name: str) -> int:
    return _MONTH_STARTS.index(name[:3]) + 1


def _day_number(words: str) -> int:
    return {"second": 2, "20 second": 22}.get(words) or int(words.rstrip("stndrh"))


def _in_year(in_year: Callable[[int], date], year: str | None, today: date, looks_back: bool) -> date:
    if year:
        near = {"this year": today.year, "next year": today.year + 1, "last year": today.year - 1}
        return in_year(near.get(year) or int(year.replace(" ", "")))
    step = -1 if looks_back else 1
    for years in range(9):  # a 29th of February comes within eight
        try:
            day = in_year(today.year + step * years)
        except ValueError:
            continue
        if (day - today).days * step >= 0:
            return day
    raise NoSuchDate


def _day_of_month(text: str, today: date) -> NamedDay | None:
    if match := re.search(r"\bend of (?:the|this) month\b", text):
        return NamedDay(_months_on(today.replace(day=1), 1) - timedelta(1), *match.span())
    match = re.search(
        rf"\b(?:(?:{WEEKDAY}) )?the (?P<day>\d\d?(?:st|nd|rd|th))(?: (?:of )?(?P<which>this|next) month)?"
        r"(?= (?:at|to|for|in|about|that|fall|on)\b|$)",
        text,
    )
    if not match:
        return None
    number = _day_number(match["day"])
    is_next_month = match["which"] == "next" or (not match["which"] and number < today.day)
    month = _months_on(today, 1 if is_next_month else 0)
    if not match["which"] and number > calendar.monthrange(month.year, month.month)[1]:
        month = _months_on(month, 1)  # "the 31st" is in the next month that has one
    return NamedDay(month.replace(day=number), *match.span())


def _weekday(text: str, today: date, looks_back: bool) -> NamedDay | None:
    match = re.search(
        rf"\b(?:(?P<which>this coming|this|coming|next week(?: on)?|next|last) )?(?P<name>{WEEKDAY})"
        r"(?:'s)?(?P<next_week> (?:of )?next week)?\b",
        text,
    )
    if not match:
        return None
    ahead = WEEKDAY_NAMES.index(match["name"]) - today.weekday()
    which = match["which"] or ""
    if match["next_week"] or which.startswith("next week"):
        return NamedDay(today + timedelta(ahead + 7), *match.span())
    if which == "last" or (looks_back and not which):
        return NamedDay(today - timedelta(-ahead % 7 or 7), *match.span())
    if which == "next":
        return NamedDay(today + timedelta(ahead % 7 or 7), *match.span())
    return NamedDay(today + timedelta(ahead % 7), *match.span(), is_weekday=True)
