"""When an alarm is for: a time, a day, a delay and how it repeats, any of which may be missing."""

import re
from dataclasses import dataclass, replace
from datetime import date

from backchat.skills.parsing.dates import WEEKDAY_NAMES, NamedDay, find_day
from backchat.skills.parsing.durations import WEEK_S, find_durations, mended
from backchat.skills.parsing.repeats import DAY_PART, ODD_REPEAT, Repeats, read_repeats
from backchat.skills.parsing.times import DayPart, SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import CORRECTION, CUT, cut, has

_VAGUE_DAY = (
    r"\b(?:(?:this|next|(?:at|on|over) the) (?:weekend|week|month|year)|"
    r"\d\d? ?/ ?\d\d?(?: ?/ ?\d+)?(?! of| hour))\b"
)


@dataclass(frozen=True)
class When(Repeats):
    times: tuple[SpokenTime, ...] = ()
    day: NamedDay | None = None
    part: DayPart | None = None
    delay_s: int = 0
    is_day_unclear: bool = False  # two were named, or only "next week"
    is_doubtful: bool = False  # people differ on what it means, as with "next Friday" said on a Monday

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
            until=later.until or (None if later.lasts_s else self.until),
            lasts_s=later.lasts_s or (0 if later.until else self.lasts_s),
            is_doubtful=later.is_doubtful or (self.is_doubtful and not later.day),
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
    repeating, text = read_repeats(mended(text), today, loosely, repeats)
    days = _days(text, today, loosely)
    day = days[0] if days else None
    day_words = text[day.start : day.end] if day else ""
    # "Monday, August 6th" is unclear if that is a Friday.
    has_wrong_weekday = day is not None and any(
        day_words.startswith(name) for name in WEEKDAY_NAMES if name != WEEKDAY_NAMES[day.day.weekday()]
    )
    is_this_week = day is not None and 0 < (day.day - today).days < 7 - today.weekday()
    is_doubtful = is_this_week and day_words.startswith("next ")
    for named in sorted(days, key=lambda named: -named.start):
        text = cut(text, named.start, named.end)
    is_day_unclear = (
        len({named.day for named in days}) > 1 or has_wrong_weekday or (not day and has(_VAGUE_DAY, text))
    )
    text = re.sub(_VAGUE_DAY, CUT, text)
    if not day and (match := re.search(r"\b(?:tonight|this (?:morning|afternoon|evening))\b", text)):
        day = NamedDay(today, *match.span())
    times = find_times(text, loosely)
    meant = [
        spoken
        for spoken in times
        if spoken is times[-1] or not re.match(rf"(?: {CORRECTION})+ ", text[spoken.end :])
    ]
    for spoken in reversed(times):
        text = cut(text, spoken.start, spoken.end)
    delay_s, text = _delay(text, loosely)
    part = find_day_part(text)
    repeats_oddly = has(ODD_REPEAT, text) and (loosely or not has("week|times|twice", text))
    text = re.sub(rf"\b(?:(?:every |each )?{DAY_PART}|nightly|(?<!\bi )am|pm)\b", CUT, text)
    # The word that led into a time goes with it.
    rest = re.sub(r"\b(?:(?:at|on|for|by|around|about|and|from|starting|the) +)+(?=\|)", "", text)
    when = When(
        tuple(meant),
        day,
        part,
        delay_s,
        is_day_unclear,
        is_doubtful,
        **vars(replace(repeating, repeats_oddly=repeats_oddly or repeating.repeats_oddly)),
    )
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
            return round(duration.seconds), cut(text, start, duration.end + (after.end() if after else 0))
    return 0, text
