"""The time and the date, here and elsewhere, and how long it is until a day, in English."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Annotated, Any

import msgspec

from backchat.errors import BackchatError
from backchat.skills.clock import dates, english, noticing, times
from backchat.skills.clock.requests import HERE, THERE, Asks, ClockRequest
from backchat.skills.parsing.dates import NoSuchDate, find_day
from backchat.skills.parsing.places import Place, known_places, place_like, place_named
from backchat.skills.parsing.words import MOST_CHARACTERS, tidy
from backchat.skills.schedule.schedule import WallClock
from backchat.skills.skill import Answer, Kind, Plan, Question, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import which_half_words
from backchat.tools.tool import Effects


class _Where(msgspec.Struct, forbid_unknown_fields=True):
    place: Annotated[str, msgspec.Meta(max_length=100, description="a city or country, if not here")] = ""


def make(surroundings: Surroundings) -> Skill[Any] | None:
    if surroundings.settings.lang == "en":
        return ClockSkill(surroundings.schedule.now)
    from backchat.skills.clock.translated import translated_clock

    return translated_clock(surroundings.settings.lang, surroundings.schedule.now)


class ClockSkill(Skill[ClockRequest]):
    name = "clock"
    ability = "tell the time anywhere"
    request_type = ClockRequest

    def __init__(self, now: WallClock) -> None:
        self._now = now
        self.tools = [typed_tool("clock.now", "The time and date.", _Where, self._tell, Effects.NONE)]
        known_places()  # read now, and not during the first request

    def vocabulary(self) -> Sequence[str]:
        return ("what time is it", "the date")

    def read(self, sentence: Sentence) -> ClockRequest | None:
        return english.read_request(sentence.tidy, self._today(), sentence.is_meant)

    def read_fragment(self, fragment: Sentence, earlier: ClockRequest) -> ClockRequest | None:
        return english.read_details(fragment, earlier, self._today())

    def subjects_in(self, text: str) -> Sequence[Subject]:
        text = text[:MOST_CHARACTERS]
        return [*noticing.places_in(text), *noticing.days_in(text, self._today())]

    def plan(self, request: ClockRequest) -> Plan | None:
        if request.asks is Asks.COUNTDOWN or (request.asks is Asks.DATE and request.day):
            try:
                return self._about_a_day(request)
            except NoSuchDate:
                return Refusal(NoSuchDate.SENTENCE)
        if request.day not in ("", "today"):
            return None
        for name in (*request.places, request.origin or HERE):
            if name == THERE:
                return Question("Which place do you mean?")
            if name != HERE and not _place(name):
                return Question(f"I don't know the time zone of {name}. Which big city is near it?")
        if request.time and not request.time.is_certain:
            return Question(which_half_words(request.time.clock))
        places = [_place(name) for name in request.places or (HERE,)]
        words = self._about_places(request, places)
        subjects = [Subject(place.words, Kind.PLACE) for place in places if place]
        return Answer(words, subjects=subjects) if words else None

    def _about_a_day(self, request: ClockRequest) -> Plan | None:
        today, now = self._today(), self._now()
        if request.first_day:
            return dates.days_between(request, today)
        named = find_day(tidy(request.day), today, request.looks_back)
        if request.asks is Asks.DATE:
            return dates.other_day(named, today) if named else Question("Which date do you mean?")
        if request.time:
            # The time is not carried over to the next countdown: "and until Friday?"
            return replace(
                dates.time_until(request.time, named, today, now), settled=ClockRequest(request.asks)
            )
        return dates.days_until(named, request.unit, today, now) if named else Question("What date is it on?")

    def _about_places(self, request: ClockRequest, places: times.Places) -> str | None:
        first, now = places[0], self._now()
        match request.asks:
            case Asks.TIME if request.time:
                return times.converted(request.time, _place(request.origin), first, now)
            case Asks.TIME:
                return times.time_in(places, now, request.shift_s, request.is_24_hour)
            case Asks.CHANGE:
                return times.next_change(first, now, request.way)
            case Asks.ZONE:
                return times.zone(first, now)
            case Asks.DIFFERENCE:
                return times.difference(first, next(iter(places[1:]), None), now) if first else None
            case Asks.COUNTRY:
                return times.country(first) if first and first.regions else None
        return times.today_in(first, now, request.asks)

    def _tell(self, where: _Where) -> str:
        place = place_named(where.place) if where.place else None
        if where.place and not place:
            raise BackchatError(f"I don't know the time zone of {where.place}.")
        return times.today_in(place, self._now(), Asks.BOTH)

    def _today(self) -> date:
        return times.time_at(None, self._now()).date()


def _place(name: str) -> Place | None:
    return None if name == HERE else place_named(name.lower()) or place_like(name)
