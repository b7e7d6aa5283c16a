"""The time and the date, here and elsewhere, and how long it is until a day, in English."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import partial
from typing import Annotated
from zoneinfo import ZoneInfo

import msgspec

from backchat.errors import BackchatError
from backchat.skills.parsing.dates import WEEKDAY, NamedDay, NoSuchDate, find_day
from backchat.skills.parsing.durations import WEEK_S, find_durations, without_durations
from backchat.skills.parsing.places import Place, known_places, place_named
from backchat.skills.parsing.times import SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import as_answer, has, tidy, without
from backchat.skills.schedule.schedule import WallClock
from backchat.skills.skill import FollowUp, Plan, Request
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import (
    MONTHS,
    WEEKDAYS,
    counted,
    date_words,
    duration_words,
    listed,
    sentence,
    time_words,
)
from backchat.tools.tool import Effects

_NAME = "clock"
_FILLING = (
    r"what|which|when|is|it|it'd|the|a|an|be|will|would|was|were|are|we|we're|i|i'm|am|me|my|you|your|do|does|have|"
    r"has|got|tell|give|let|know|need|want|to|get|show|say|read|check|find(?: out)?|look up|of|for|on|and|now|right|"
    r"current(?:ly)?|present|exact(?:ly)?|precise|correct|actual|local|full|moment|at|this|that|gonna|going|"
    r"again|information|info|about|happen|idea|any|just|there|here|over|like|falls?|lands?|in|can|could|if|"
    r"wonder(?:ing)?|please|now's|remind|forgot|calendar|today's|supposed|said|see|so|then|hear|how|with|given"
)
_TIME_WORDS = r"time(?: of (?:the )?day)?|hour|clock|oclock|watch|late|early"
_DATE_WORDS = r"dates?|days?(?: of (?:the )?(?:week|month))?|weekday|month|year|week"
_ZONE_WORDS = r"(?:standard |daylight )?(?:time ?zones?|zone)|(?:standard|daylight)(?: time)?"
_UNTIL = r"until|till?|to|before|for|since|away|from now|left|remaining|ago"


class _Where(msgspec.Struct, forbid_unknown_fields=True):
    place: Annotated[str, msgspec.Meta(max_length=100, description="a city or country, if not here")] = ""


class ClockSkill:
    name = _NAME

    def __init__(self, now: WallClock) -> None:
        self._now = now
        self.tools = [typed_tool("clock.now", "The time and date.", _Where, self._tell, Effects.NONE)]
        known_places()  # read now, and not during the first request

    def vocabulary(self) -> Sequence[str]:
        return ()

    def plan(self, request: Request) -> Plan | None:
        text = tidy(request.text)
        is_meant = request.is_about(_NAME)
        if not is_meant and not re.match(
            r"(?:what|which|how (?:many|long)|(?:tell me )?the|time|date)\b", text
        ):
            return None
        try:
            return self._countdown(text, is_meant) or self._time(text, is_meant) or self._date(text, is_meant)
        except NoSuchDate:
            return _say("There is no such date.") if is_meant else None

    def _tell(self, where: _Where) -> str:
        place = place_named(where.place) if where.place else None
        if where.place and not place:
            raise BackchatError(f"I don't know the time zone of {where.place}.")
        there = self._present(place)
        return f"It's {time_words(there)} on {date_words(there, with_year=True)}{_in(place)}."

    def _time(self, text: str, is_meant: bool) -> Plan | None:
        if not has(f"{_TIME_WORDS}|{_ZONE_WORDS}|convert|ahead|behind", text) and not find_times(text, False):
            return None if text != "when is it right now" else self._time_in([])
        if has("dates?", text):
            return None
        durations = find_durations(text)
        rest = without_durations(text, durations)
        times = [spoken for spoken in find_times(rest) if not rest[spoken.end :].startswith(" of")]
        if len(times) == 1 and not durations:
            return self._converted(rest, times[0], is_meant)
        places, unknown = _places(without("ago|from|after|later", rest) if durations else rest)
        if unknown:
            is_a_place = re.search(rf"\bin (?:the )?{re.escape(unknown)}", text) or has(_ZONE_WORDS, text)
            is_plain = (
                has(f"time is it|the (?:current )?time|{_ZONE_WORDS}", text) and len(unknown.split()) <= 4
            )
            if is_meant and is_a_place and is_plain and not has("how many|best|why", text):
                return _say(
                    f"I don't know the time zone of {unknown.title()}. Which big city is near it?",
                    self._hear_place,
                )
            return None
        if has("difference|ahead|behind|apart", text):
            return self._difference(places) if 1 <= len(places) <= 2 else None
        if durations:
            if len(durations) > 1 or durations[0].seconds > WEEK_S or not has("time", text):
                return None
            shift_s = float(durations[0].seconds) * (-1 if has("ago|was", text) else 1)
            return self._time_in(places, shift_s)
        if has("how many", text) or not (is_meant or has("time is it|the (?:current )?time|^time", text)):
            return None
        if has(_ZONE_WORDS, text) and not has("time(?! ?zone)", text):
            return self._zone(places[0] if places else None)
        return self._time_in(places)

    def _time_in(self, places: Sequence[Place], shift_s: float = 0.0) -> Plan:
        verb = "It's" if not shift_s else "It will be" if shift_s > 0 else "It was"
        told = []
        for place in places or [None]:
            there = self._present(place, shift_s)
            day = "" if there.date() == self._today() else f" on {WEEKDAYS[there.weekday()]}"
            told.append(f"{time_words(there)}{day}{_in(place)}")
        return _say(f"{verb} {listed(told)}.{_caveats(places)}", self._hear_place)

    def _hear_place(self, request: Request) -> Plan | None:
        places, unknown = _places(as_answer(tidy(request.text)))
        return (
            self._time_in(places)
            if places
            and not unknown
            and len(request.text.split()) <= 5
            and not has("is|tell", tidy(request.text))
            else None
        )

    def _zone(self, place: Place | None) -> Plan:
        there = self._present(place)
        offset_s = _offset_s(there)
        offset = f"{duration_words(abs(offset_s))} {'ahead of' if offset_s > 0 else 'behind'} UTC"
        subject = f"{place.name} is" if place else "We are"
        words = sentence(f"{subject} {offset if offset_s else 'on UTC'}, and it's {time_words(there)}")
        return _say(words + _caveats([place] if place else []))

    def _difference(self, places: Sequence[Place]) -> Plan:
        other = places[1] if len(places) == 2 else None
        ahead_s = _offset_s(self._present(places[0])) - _offset_s(self._present(other))
        relation = f"{duration_words(abs(ahead_s))} {'ahead of' if ahead_s > 0 else 'behind'}"
        words = f"{places[0].name} is {relation if ahead_s else 'on the same time as'} {other.name if other else 'here'}"
        return _say(sentence(words) + _caveats(places))

    def _converted(self, text: str, spoken: SpokenTime, is_meant: bool) -> Plan | None:
        """ "If it is 8 pm in London, what time is it in Tokyo": the place beside the time is its own."""
        spoken = spoken.during(find_day_part(text))
        extra = "convert|into|morning|afternoon|evening|night"
        before, after = (without(extra, part) for part in (text[: spoken.start], text[spoken.end :]))
        # The clause that holds the time runs from an "if" or a "when" to the question, or to a "to".
        *earlier, lead = re.split(r"\b(?:if|when)\b", before)
        tail, *later = re.split(r"\b(?:what|to|(?<=\w )in(?= \w)|for)\b", after, maxsplit=1)
        sources, unknown_source = _places(f"{lead} in {tail}")
        targets, unknown_target = _places(" in ".join([*earlier, *later]))
        if (
            unknown_source
            or unknown_target
            or len(sources) > 1
            or len(targets) > 1
            or not (sources or targets)
        ):
            return None
        if not is_meant and not has("time", text):
            return None
        if not spoken.is_certain:
            question = f"{time_words(spoken.clock)[:-3]} AM or PM?"
            return _say(question, partial(self._hear_day_part, text, spoken))
        source, target = (found[0] if found else None for found in (sources, targets))
        start = datetime.combine(self._present(source).date(), spoken.clock, _zone_of(source))
        end = start.astimezone(_zone_of(target))
        day = {1: ", the next day", -1: ", the day before"}.get((end.date() - start.date()).days, "")
        words = (
            f"{time_words(start)}{_in(source) or ' here'} is {time_words(end)}{_in(target) or ' here'}{day}."
        )
        return _say(words + _caveats([*sources, *targets]))

    def _hear_day_part(self, text: str, spoken: SpokenTime, request: Request) -> Plan | None:
        answer = tidy(request.text)
        part = find_day_part(answer)
        return self._converted(text, spoken.during(part), True) if part and len(answer.split()) <= 4 else None

    def _date(self, text: str, is_meant: bool) -> Plan | None:
        today = self._today()
        named = find_day(text, today, looks_back=has("was|did", text))
        rest = f"{text[: named.start]} {text[named.end :]}" if named else text
        if has("how many|how long", text) or not (has(_DATE_WORDS, text) or (named and is_meant)):
            return None
        places, unknown = _places(without(f"{_DATE_WORDS}|{WEEKDAY}|or|number|leap", rest))
        if unknown or len(places) > 1 or (not is_meant and not has("dates?|day|(?:year|month) is it", text)):
            return None
        place = places[0] if places else None
        day = (named.day if named else today) + (self._present(place).date() - today)
        if named and named.day != today:
            return _say(_other_day_words(named, day, today), self._hear_day)
        if has("leap|(?:next|last) (?:week|month|year)", text):
            return None
        if has("time", text):
            return _say(self._tell(_Where(place.name if place else "")))
        if has("week", text) and not has("day|date", text):
            return _say(f"It's week {day.isocalendar().week}.")
        if has("year|month", text) and not has("days?|date", text):
            return _say(
                f"It's {MONTHS[day.month - 1]} {day.year}." if has("month", text) else f"It's {day.year}."
            )
        return _say(f"It's {date_words(day, with_year=True)}{_in(place)}.", self._hear_day)

    def _hear_day(self, request: Request) -> Plan | None:
        """ "And tomorrow?" """
        text = as_answer(tidy(request.text))
        named = self._whole_day(text)
        return _say(_other_day_words(named, named.day, self._today()), self._hear_day) if named else None

    def _countdown(self, text: str, is_meant: bool) -> Plan | None:
        asking = re.search(r"\bhow (?:many (?:more )?(?P<unit>\w+)|long|far|much (?:time|longer))\b", text)
        if not asking or not has(f"{_UNTIL}|between", text):
            return None
        unit = asking["unit"] or "days"
        if unit not in ("days", "sleeps", "nights", "weeks", "months", "hours", "minutes"):
            return None
        rest = without(f"{_UNTIL}|been|go|more|wait", text[: asking.start()] + text[asking.end() :])
        rest = re.sub(r"\b(?:in |of )(?:the|this) (year|month)$", r"end of the \1", rest)
        rest = (
            rest.replace("the weekend", "saturday").replace("next year", "new year")
            if len(rest.split()) < 6 and not has(r"\d\w*", rest) and not has("christmas|easter", rest)
            else rest
        )
        today = self._today()
        named = find_day(rest, today, looks_back=has("since|ago", text))
        if named:
            rest = f"{rest[: named.start]} {rest[named.end :]}"
        if named and has("between|from", rest) and (second := find_day(rest, min(today, named.day))):
            if without(f"{_FILLING}|between|from", f"{rest[: second.start]} {rest[second.end :]}"):
                return None
            first, last = sorted((named.day, second.day))
            return _say(
                f"{counted((last - first).days, 'day')}, from {date_words(first, True)} to {date_words(last, True)}."
            )
        times = find_times(without(_FILLING, rest))
        if len(times) == 1 and not has("since|ago", text):
            return self._time_until(times[0], without(_FILLING, rest), named)
        if not without(_FILLING, rest):
            return self._days_until(named, unit) if named else None
        if is_meant and not named and has("(?:until|till?|to|before) (?:my|our)", text):
            return _say("What date is it on?", partial(self._hear_date, unit))
        return None

    def _time_until(self, spoken: SpokenTime, rest: str, named: NamedDay | None) -> Plan | None:
        if without("morning|afternoon|evening|tonight|night", rest[: spoken.start] + rest[spoken.end :]):
            return None
        spoken = spoken.during(find_day_part(rest))
        days = (
            [named.day + timedelta(spoken.days_on)]
            if named
            else [self._today(), self._today() + timedelta(1)]
        )
        moments = [datetime.combine(day, clock) for day in days for clock in spoken.readings()]
        moment = min((moment for moment in moments if moment.timestamp() > self._now()), default=None)
        if not moment:
            return _say("That time has already passed.")
        wait_s = -((self._now() - moment.timestamp()) // 60) * 60
        return _say(f"{duration_words(wait_s)} until {time_words(moment)}.")

    def _days_until(self, named: NamedDay, unit: str) -> Plan:
        today = self._today()
        day = named.day + timedelta(7) if named.is_weekday and named.day == today else named.day
        days = (day - today).days
        what = date_words(day, with_year=day.year != today.year)
        what = f"{named.holiday}, on {what}" if named.holiday else what
        if not days:
            return _say(f"{named.holiday or 'That'} is today.")
        length = counted(abs(days), "day")
        if unit == "weeks" and abs(days) >= 7:
            weeks, rest = divmod(abs(days), 7)
            length = counted(weeks, "week") + (f" and {counted(rest, 'day')}" if rest else "")
        elif unit == "months" and abs(days) > 45:
            length = f"About {round(abs(days) / 30.44)} months: {length}"
        elif unit in ("hours", "minutes"):
            wait_s = abs(datetime.combine(day, datetime.min.time()).timestamp() - self._now())
            length = counted(round(wait_s / (3600 if unit == "hours" else 60)), unit[:-1])
        return _say(f"{length} {'until' if days > 0 else 'since'} {what}.", partial(self._hear_date, unit))

    def _hear_date(self, unit: str, request: Request) -> Plan | None:
        named = self._whole_day(without("until|till", as_answer(tidy(request.text))))
        return self._days_until(named, unit) if named else None

    def _whole_day(self, text: str) -> NamedDay | None:
        try:
            named = find_day(text, self._today())
        except NoSuchDate:
            return None
        return named if named and not without("on|the", text[: named.start] + text[named.end :]) else None

    def _present(self, place: Place | None, shift_s: float = 0.0) -> datetime:
        return datetime.fromtimestamp(self._now() + shift_s, UTC).astimezone(_zone_of(place))

    def _today(self) -> date:
        return self._present(None).date()


def _places(text: str) -> tuple[list[Place], str]:
    """The places in a question about the time, and the first run of words that is neither that nor filling."""
    text = re.sub(r"\b(?:tell|give|let|show) us\b", "", text)
    noise = f"{_ZONE_WORDS}|{_TIME_WORDS}|difference|between|ahead|behind|apart|many|hours|far|from|today|{_FILLING}"
    # A name may have "of" or "and" inside it, so neighbouring runs are tried together first.
    text = re.sub(r"\b(isle|republic|states|district|city|trinidad|bosnia) (of|and) ", r"\1_\2_", text)
    places = []
    for run in re.split(rf"(?<!')\b(?:{noise})\b(?!')", re.sub(r"\b([lu]) ([as])(?: a)?\b", r"\1\2", text)):
        if words := run.replace("_", " ").strip():
            if not (place := place_named(words)):
                return places, words
            places.append(place)
    return places, ""


def _other_day_words(named: NamedDay, day: date, today: date) -> str:
    words = date_words(day, with_year=True)
    verb = "is" if day >= today else "was"
    subject = named.holiday or {1: "Tomorrow", -1: "Yesterday"}.get((named.day - today).days, "That")
    return f"{subject} {verb} {words}."


def _zone_of(place: Place | None) -> tzinfo | None:
    return ZoneInfo(place.zone) if place else None


def _offset_s(moment: datetime) -> float:
    return (moment.utcoffset() or timedelta()).total_seconds()


def _in(place: Place | None) -> str:
    if not place:
        return ""
    return f" {place.name}" if place.name.endswith((" Time", "UTC")) else f" in {place.name}"


def _caveats(places: Sequence[Place]) -> str:
    return "".join(
        f" Other parts of {place.part_of.replace('United', 'the United')} differ."
        for place in places
        if place.part_of
    )


def _say(words: str, follow_up: FollowUp | None = None) -> Plan:
    return Plan(_NAME, say=words, follow_up=follow_up)
