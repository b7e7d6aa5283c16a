"""Times of day: "7.30 pm", "730", "quarter to 8", "noon", "6 in the morning"."""

import re
from dataclasses import dataclass, replace
from datetime import time
from enum import Enum


class DayPart(Enum):
    MORNING = r"am|mornings?|dawn|sunrise"
    AFTERNOON = r"pm|afternoons?|evenings?|lunch ?time"
    NIGHT = r"tonight|nights?|nightly"  # which runs on past midnight


@dataclass(frozen=True)
class SpokenTime:
    hour: int
    minute: int
    is_certain: bool  # or else it may be twelve hours later
    start: int = 0  # where it is in the text
    end: int = 0
    days_on: int = 0  # "1 at night" and "midnight" are on the day after the one that was named
    minutes_before: int = 0  # of "quarter to 12", whose "am" or "pm" belongs to the 12

    @property
    def clock(self) -> time:
        return time(*divmod((self.hour * 60 + self.minute - self.minutes_before) % 1440, 60))

    def during(self, part: DayPart | None) -> "SpokenTime":
        hour = self.hour % 12
        if part is DayPart.NIGHT and (self.hour < 5 or (hour == 0 and not self.is_certain)):
            is_past_midnight = hour * 60 + self.minute >= self.minutes_before
            return replace(self, hour=hour, is_certain=True, days_on=1 if is_past_midnight else 0)
        if self.is_certain or part is None:
            return self
        if self.hour == 12 and self.minutes_before:  # "quarter to 12 in the morning" is before noon
            return replace(self, hour=12 if part is DayPart.MORNING else 0, is_certain=True)
        return replace(self, hour=hour if part is DayPart.MORNING else hour + 12, is_certain=True)

    def readings(self) -> list[time]:
        if self.is_certain:
            return [self.clock]
        return [self.during(part).clock for part in (DayPart.MORNING, DayPart.AFTERNOON)]


# "A timer for 5 pm" is an alarm.
TIMER_FOR_A_TIME = re.compile(
    r"\btimer(?= (?:for|at|until|till) (?:[\d:. ]+ (?:am|pm|oclock)|noon|midnight)\b)"
)
_MERIDIEM = r"(?: oclock)?(?: (?P<meridiem>am|pm))?"
_NAMED = r"(?:12(?:[:.]00)?(?: oclock)? )?(?P<named>noon|midday|midnight)"
_NOT_A_COUNT = r"\b(?![:./]\d| (?:sec|min|hour|hr|day|week|month|year|percent|more)\w*)"
_OFFSET = re.compile(
    r"(?<![\d:.])\b(?:a )?(?:(?P<offset>half|quarter|(?<!from )(?<!my )(?<!the )(?:5|10|20|25)|"
    r"[1-5]?\d(?= minutes? | past))(?: minutes?)? (?P<way>past|passed|after|to|till?|before)|(?P<half>half)) "
    rf"(?:{_NAMED}|(?P<hour>1[0-2]|[1-9])){_MERIDIEM}{_NOT_A_COUNT}"
)
_PLAIN = re.compile(
    rf"(?<![\d:./])\b(?:{_NAMED}|(?P<zero>(?:oh|0) )?(?P<hour>\d\d?)(?:(?P<mark>[:. ]| - |)(?P<minute>\d\d))?"
    rf"(?::00)?(?P<oclock> oclock)?(?: (?P<meridiem>am|pm))?"
    r"(?P<military>(?<=\d\d\d) hours|(?<=:\d\d) hours)?)"
    rf"{_NOT_A_COUNT}"
)
# A bare number is a time only after one of these.
_LEAD = r"(?:^|\b(?:at|by|around|about|until|till|reminder for) )$"
_LOOSE_LEAD = (
    r"(?:^|\b(?:at|by|around|about|for|to|from|and|alarms?|the|my|an?|up|is|"
    r"tomorrow|\w+days?|morning|afternoon|evening|tonight) )$"
)


def find_times(text: str, loosely: bool = True) -> list[SpokenTime]:
    """Each one, in order. Unless `loosely`, "a table for 4" has none."""
    found = [_from_offset(match) for match in _OFFSET.finditer(text)]
    for match in _PLAIN.finditer(text):
        if any(other.start < match.end() and match.start() < other.end for other in found):
            continue
        if match["mark"] == " - " and text[: match.start()].endswith(("from ", "between ")):
            continue  # "from 8-10 am" is a span
        is_marked = match["named"] or match["meridiem"] or match["oclock"] or match["mark"] == ":"
        is_led = re.search(_LOOSE_LEAD if loosely else _LEAD, text[: match.start()])
        if (is_marked or match["military"] or (is_led and not _counts_alarms(match))) and (
            spoken := _from_plain(match)
        ):
            found.append(spoken)
    return [_with_own_day_part(spoken, text) for spoken in sorted(found, key=lambda spoken: spoken.start)]


def _counts_alarms(match: re.Match[str]) -> bool:
    """The number is no time in "and one for 8" or in "two alarms"."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if after.startswith((" alarms", " reminders")):
        return True
    is_introduced = re.search(r"\b(?:at|for|to|by) $", before)
    return match[0] == "1" and not is_introduced and bool(re.match(r" (?:for|at|alarm|set|to)\b", after))


def _with_own_day_part(spoken: SpokenTime, text: str) -> SpokenTime:
    """Each has its own in "1 in the afternoon and 10 at night"."""
    own = re.match(r" (?:in the|at|this) \w+", text[spoken.end :])
    return spoken.during(find_day_part(own[0])) if own and not spoken.is_certain else spoken


def find_day_part(text: str) -> DayPart | None:
    return next(
        (part for part in reversed(DayPart) if re.search(rf"(?<!\bi )\b(?:{part.value})\b", text)), None
    )


def _from_offset(match: re.Match[str]) -> SpokenTime:
    words = match["offset"] or "half"
    minutes = {"half": 30, "quarter": 15}.get(words) or int(words)
    spoken = _named(match) or SpokenTime(int(match["hour"]), 0, False, *match.span())
    if match["way"] in ("to", "til", "till", "before"):
        spoken = replace(spoken, minutes_before=minutes, days_on=0)
    else:
        spoken = replace(spoken, minute=minutes)
    return spoken.during(find_day_part(match["meridiem"] or ""))


def _from_plain(match: re.Match[str]) -> SpokenTime | None:
    if named := _named(match):
        return named
    hour, minute = int(match["hour"]), int(match["minute"] or 0)
    if hour > 23 or minute > 59 or (match["meridiem"] == "am" and hour > 12):
        return None
    is_24_hour = hour > 12 or match["hour"].startswith("0") or match["zero"] or match["military"]
    is_certain = hour > 12 if match["meridiem"] else bool(is_24_hour)
    return SpokenTime(hour, minute, is_certain, *match.span()).during(find_day_part(match["meridiem"] or ""))


def _named(match: re.Match[str]) -> SpokenTime | None:
    if not match["named"]:
        return None
    if match["named"] == "midnight":
        return SpokenTime(0, 0, True, *match.span(), days_on=1)
    return SpokenTime(12, 0, True, *match.span())


def minutes_past(text: str) -> int:
    """0 unless it is a time with no hour, such as "ten past" or "quarter to"."""
    match = re.fullmatch(r"(?:a )?(half|quarter|5|10|20|25) (past|to)", text)
    if not match:
        return 0
    minutes = {"half": 30, "quarter": 15}.get(match[1]) or int(match[1])
    return minutes if match[2] == "past" else -minutes
