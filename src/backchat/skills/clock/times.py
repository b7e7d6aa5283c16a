"""Answers about the time of day: here, elsewhere, later, and from one zone to another."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import partial
from zoneinfo import ZoneInfo

from backchat.skills.clock.requests import TIME_WORDS, ZONE_WORDS, Whereabouts, read_whereabouts
from backchat.skills.legacy import Plan, Request, answering
from backchat.skills.parsing.durations import WEEK_S, Duration, find_durations, without_durations
from backchat.skills.parsing.places import Place, place_among, place_named
from backchat.skills.parsing.times import SpokenTime, find_day_part, find_times
from backchat.skills.parsing.words import as_answer, has, tidy, without
from backchat.skills.schedule.schedule import WallClock
from backchat.skills.wording import WEEKDAYS, duration_words, listed, sentence, time_words, which_half_words

_say = answering("clock")
_ASKS_THE_TIME = (
    r"what time (?:is it|it is)|^(?:current )?time|late is it|"
    r"the (?:current |exact )?time(?= in|(?: right)? now|$)"
)


def time_at(place: Place | None, instant: float) -> datetime:
    """With no place, it is local."""
    return datetime.fromtimestamp(instant, UTC).astimezone(_zone_of(place))


def in_place_words(place: Place | None) -> str:
    if not place:
        return ""
    return f" {place.name}" if place.name.endswith((" Time", "UTC")) else f" in {place.name}"


class TimeAnswers:
    def __init__(self, now: WallClock) -> None:
        self._now = now

    def plan(self, text: str, is_meant: bool) -> Plan | None:
        """`is_meant` is whether the classifier chose the clock."""
        if has("dates?", text):
            return None
        durations = find_durations(text)
        rest = without_durations(text, durations)
        times = find_times(rest)
        if len(times) == 1 and not durations:
            return self._converted(rest, times[0]) if is_meant or has("time", text) else None
        if not has(f"{TIME_WORDS}|{ZONE_WORDS}|ahead|behind", text):
            return None
        where = read_whereabouts(without("ago|after|later", rest) if durations else rest)
        if durations:
            return self._shifted(text, durations, where)
        if has("differen(?:ce|t)|ahead|behind|apart", text):
            return self._difference(where.places) if where.is_understood and where.places else None
        if has("how many|why|best", text):
            return None
        if has(ZONE_WORDS, text) and not has("time(?! ?zone)", text):
            return self._zone(where) if is_meant else None
        is_plain = has(_ASKS_THE_TIME, text)
        if where.is_understood and (is_meant or is_plain):
            return self._time_in(where.places)
        if is_plain and where.unknown_place and (is_meant or text.startswith("what time is it")):
            return self._ask_place(where.unknown_place)  # a brain would make a time up
        if not (is_meant and is_plain):
            return None
        # Stray words before the question are talk, but after it they may change it: "when the sun sets".
        return (
            self._time_in(where.places)
            if text.index(where.stray_words.split()[-1]) < text.rfind("time")
            else None
        )

    def _time_in(self, places: Sequence[Place], shift_s: float = 0.0) -> Plan:
        today = time_at(None, self._now()).date()
        told = []
        everywhere: Sequence[Place | None] = places or (None,)
        for place in everywhere:
            there = time_at(place, self._now() + shift_s)
            day = "" if there.date() == today else f" on {WEEKDAYS[there.weekday()]}"
            told.append(f"{time_words(there)}{day}{in_place_words(place)}")
        verb = "It's"
        if shift_s:
            verb = "It will be" if shift_s > 0 else "It was"
        return _say(f"{verb} {listed(told)}.{_caveats(places)}", self._hear_place)

    def _shifted(self, text: str, durations: Sequence[Duration], where: Whereabouts) -> Plan | None:
        if len(durations) > 1 or durations[0].seconds > WEEK_S:
            return None
        if not where.is_understood or not has("what time|the time", text):
            return None
        return self._time_in(where.places, float(durations[0].seconds) * (-1 if has("ago|was", text) else 1))

    def _ask_place(self, name: str) -> Plan:
        return _say(f"I don't know the time zone of {name}. Which big city is near it?", self._hear_name)

    def _hear_name(self, request: Request) -> Plan | None:
        place = place_named(re.sub(r"^(?:in|near) ", "", as_answer(tidy(request.text))))
        return self._time_in([place]) if place else None

    def _hear_place(self, request: Request) -> Plan | None:
        """Such as "and in Tokyo?"."""
        # "Nice" and "Reading" are cities too, so a lone name has to be asked as a question.
        is_asked = has("in|about", tidy(request.text)) or request.text.rstrip().endswith("?")
        return self._hear_name(request) if is_asked else None

    def _zone(self, where: Whereabouts) -> Plan | None:
        other_words = f"{where.unknown_place} {where.stray_words}".strip()
        place = place_among(other_words) or next(iter(where.places), None)
        if not place and other_words:
            return self._ask_place(where.unknown_place) if where.unknown_place else None
        there = time_at(place, self._now())
        offset_s = _offset_s(there)
        offset = f"{_ahead_words(offset_s)} UTC" if offset_s else "on UTC"
        subject = f"{place.name} is" if place else "We are"
        return _say(sentence(f"{subject} {offset}, and it's {time_words(there)}") + _caveats([place]))

    def _difference(self, places: Sequence[Place]) -> Plan:
        other = places[1] if len(places) > 1 else None
        ahead_s = _offset_s(time_at(places[0], self._now())) - _offset_s(time_at(other, self._now()))
        relation = _ahead_words(ahead_s) if ahead_s else "on the same time as"
        words = sentence(f"{places[0].name} is {relation} {other.name if other else 'here'}")
        return _say(words + _caveats(places))

    def _converted(self, text: str, spoken: SpokenTime) -> Plan | None:
        """In "if it is 8 pm in London, what time is it in Tokyo", the time's place is beside it."""
        spoken = spoken.during(find_day_part(text))
        extra = "convert|morning|afternoon|evening|night"
        # The time's own clause runs from an "if" or a "when" to the question, or to a second "in".
        *earlier, lead = re.split(r"\b(?:if|when)\b", without(extra, text[: spoken.start]))
        tail, *later = re.split(r"\b(?:what|(?:in)?to|(?<=\w )in|for)\b", without(extra, text[spoken.end :]))
        origin = read_whereabouts(f"{lead} in {tail}")
        destination = read_whereabouts(" in ".join([*earlier, *later]))
        places = (*origin.places, *destination.places)
        if not (origin.is_understood and destination.is_understood and places):
            return None
        if len(origin.places) > 1 or len(destination.places) > 1:
            return None
        if not spoken.is_certain:
            return _say(which_half_words(spoken.clock), partial(self._hear_day_part, text, spoken))
        source, target = next(iter(origin.places), None), next(iter(destination.places), None)
        start = datetime.combine(time_at(source, self._now()).date(), spoken.clock, _zone_of(source))
        end = start.astimezone(_zone_of(target))
        day = {1: ", the next day", -1: ", the day before"}.get((end.date() - start.date()).days, "")
        here = f"{time_words(start)}{in_place_words(source) or ' here'}"
        there = f"{time_words(end)}{in_place_words(target) or ' here'}"
        return _say(f"{here} is {there}{day}.{_caveats(places)}")

    def _hear_day_part(self, text: str, spoken: SpokenTime, request: Request) -> Plan | None:
        answer = tidy(request.text)
        part = find_day_part(answer)
        return self._converted(text, spoken.during(part)) if part and len(answer.split()) <= 4 else None


def _zone_of(place: Place | None) -> tzinfo | None:
    return ZoneInfo(place.zone) if place else None


def _offset_s(moment: datetime) -> float:
    return (moment.utcoffset() or timedelta()).total_seconds()


def _ahead_words(ahead_s: float) -> str:
    return f"{duration_words(abs(ahead_s))} {'ahead of' if ahead_s > 0 else 'behind'}"


def _caveats(places: Sequence[Place | None]) -> str:
    wide = [place.part_of.replace("United", "the United") for place in places if place and place.part_of]
    return f" Other parts of {listed(wide)} differ." if wide else ""
