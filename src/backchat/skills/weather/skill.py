"""The weather, in English."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import TYPE_CHECKING, Annotated

import msgspec

from backchat.brain.brain import ToolCall
from backchat.errors import BackchatError
from backchat.skills.parsing.places import town_named
from backchat.skills.parsing.words import tidy
from backchat.skills.skill import Action, Answer, Kind, Plan, Question, Refusal, Sentence, Skill, Subject
from backchat.skills.surroundings import Surroundings
from backchat.skills.tooling import typed_tool
from backchat.skills.weather import english, telling
from backchat.skills.weather.request import HERE, SOMEWHERE, Aspect, Form, Query, Scale, WeatherRequest
from backchat.tools.tool import Effects

if TYPE_CHECKING:
    from backchat.skills.weather.service import WeatherService

_NOT_SET_UP = (
    "I don't have a weather service yet. Start me with the place option and the name of your town, "
    "or expose a weather entity in Home Assistant."
)
_ONLY_HOME = "I only have the weather for your home. For other places, start me with the place option."
_NOT_FOR_CALLERS = "I can't get the weather on this call."
_NOT_IN_FORECASTS = {
    "warnings": "I don't get weather warnings, so please check your national weather service.",
    "other": "That isn't in my forecast.",
}
_Words = Annotated[str, msgspec.Meta(max_length=400)]


class _Asked(msgspec.Struct, omit_defaults=True):
    place: Annotated[_Words, msgspec.Meta(description="a town, if not here")] = ""
    when: Annotated[_Words, msgspec.Meta(description='such as "tomorrow at 3 pm", if not now')] = ""
    about: Annotated[tuple[Aspect, ...], msgspec.Meta(min_length=1)] = ("weather",)
    form: Form = "what"
    degrees: float | None = None
    scale: Scale = ""


def make(surroundings: Surroundings) -> "WeatherSkill | None":
    is_left_to_brain = surroundings.brain_may_act and not surroundings.weather
    return WeatherSkill(surroundings) if surroundings.settings.lang == "en" and not is_left_to_brain else None


class WeatherSkill(Skill[WeatherRequest]):
    name = "weather"
    request_type = WeatherRequest

    def __init__(self, surroundings: Surroundings) -> None:
        self._service: WeatherService | None = surroundings.weather
        self._now = surroundings.schedule.now
        self._no_service = _NOT_SET_UP if surroundings.is_trusted else _NOT_FOR_CALLERS
        if self._service:
            self.ability = "tell you the weather"
            self.tools = [typed_tool("weather.forecast", "The weather.", _Asked, self._fetch, Effects.NONE)]

    def vocabulary(self) -> Sequence[str]:
        return ("the weather",)

    def read(self, sentence: Sentence) -> WeatherRequest | None:
        return english.read_request(sentence, date.fromtimestamp(self._now()))

    def read_fragment(self, fragment: Sentence, earlier: WeatherRequest) -> WeatherRequest | None:
        return english.read_details(fragment, earlier, date.fromtimestamp(self._now()))

    def in_context(self, request: WeatherRequest, earlier: WeatherRequest) -> WeatherRequest:
        """ "Will it be windy?" keeps the day and the place. A bare "What's the weather?" starts afresh."""
        if request.place == HERE or request == WeatherRequest(query=Query()):
            return request
        return WeatherRequest(
            earlier.place if request.place in ("", SOMEWHERE) and earlier.place else request.place,
            request.when or earlier.when,
            request.query,
            request.scale or earlier.scale,
        )

    def plan(self, request: WeatherRequest) -> Plan | None:
        service, query = self._service, request.query or Query()
        if not service or not service.covers(""):
            return Refusal(self._no_service, lasts=True)
        if refusal := _NOT_IN_FORECASTS.get(query.about[0]):
            return Refusal(refusal)
        if request.place == SOMEWHERE:
            return Question("Which town is that in?")
        place = _place_key(request.place)
        if not service.covers(place):
            return Refusal(_ONLY_HOME)
        town = town_named(place)
        subjects = [Subject(town.words if town else place.title(), Kind.PLACE)] if place else []
        request = replace(request, when=tidy(request.when) or request.when)
        if forecast := service.kept(place, self._now()):
            return Answer(telling.answer(request, forecast, self._now()), subjects=subjects)
        asked = _Asked(place, request.when, query.about, query.form, query.degrees, request.scale)
        call = ToolCall("weather.forecast", msgspec.to_builtins(asked))
        return Action("Get the weather", [call], subjects=subjects)

    def _fetch(self, asked: _Asked) -> str:
        assert self._service
        if refusal := next(filter(None, map(_NOT_IN_FORECASTS.get, asked.about)), None):
            raise BackchatError(refusal)
        place, now_s = _place_key(asked.place), self._now()
        forecast = self._service.kept(place, now_s) or self._service.fetch(place, now_s)
        query = Query(asked.about, asked.form, asked.degrees)
        request = WeatherRequest(place, tidy(asked.when) or asked.when, query, asked.scale)
        return telling.answer(request, forecast, now_s)


def _place_key(place: str) -> str:
    key = place.lower().strip()
    return "" if key in (HERE, "home") else key
