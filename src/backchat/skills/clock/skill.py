"""The time and the date, here and elsewhere, and how long it is until a day, in English."""

import re
from collections.abc import Sequence
from typing import Annotated

import msgspec

from backchat.errors import BackchatError
from backchat.skills.clock.dates import DateAnswers
from backchat.skills.clock.times import TimeAnswers, in_place_words, time_at
from backchat.skills.legacy import Plan, Request
from backchat.skills.parsing.dates import NoSuchDate
from backchat.skills.parsing.places import known_places, place_named
from backchat.skills.parsing.words import tidy
from backchat.skills.schedule.schedule import WallClock
from backchat.skills.tooling import typed_tool
from backchat.skills.wording import date_words, time_words
from backchat.tools.tool import Effects

_OPENS_LIKE_A_QUESTION = re.compile(
    r"(?:what|which|how (?:many|long)|(?:(?:tell|give) me |have you (?:got )?)?the|time|date)\b"
)


class _Where(msgspec.Struct, forbid_unknown_fields=True):
    place: Annotated[str, msgspec.Meta(max_length=100, description="a city or country, if not here")] = ""


class ClockSkill:
    name = "clock"

    def __init__(self, now: WallClock) -> None:
        self._now = now
        self._times = TimeAnswers(now)
        self._dates = DateAnswers(now)
        self.tools = [typed_tool("clock.now", "The time and date.", _Where, self._tell, Effects.NONE)]
        known_places()  # read now, and not during the first request

    def vocabulary(self) -> Sequence[str]:
        return ("what time is it", "the date")

    def plan(self, request: Request) -> Plan | None:
        text = tidy(request.text)
        is_meant = request.is_about(self.name)
        if not is_meant and not _OPENS_LIKE_A_QUESTION.match(text):
            return None
        try:
            return (
                self._dates.countdown(text, is_meant)
                or self._times.plan(text, is_meant)
                or self._dates.day_asked(text, is_meant)
            )
        except NoSuchDate:
            return Plan(self.name, say=NoSuchDate.SENTENCE) if is_meant else None

    def _tell(self, where: _Where) -> str:
        place = place_named(where.place) if where.place else None
        if where.place and not place:
            raise BackchatError(f"I don't know the time zone of {where.place}.")
        there = time_at(place, self._now())
        return f"It's {time_words(there)} on {date_words(there, with_year=True)}{in_place_words(place)}."
