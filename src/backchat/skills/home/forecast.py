"""Puts the weather of one of Home Assistant's weather entities into English."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from statistics import mode
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.home.actions import named
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity
from backchat.skills.wording import WEEKDAYS, day_words, listed, sentence

Forecast = Mapping[str, Any]

_FORECAST_DAYS = 4
_KINDS = {"daily": 1, "twice_daily": 4, "hourly": 2}  # The best first, each with its feature's bit.
_DAYTIME_HOURS = range(7, 19)
_WARMEST_HOUR = 15  # Hours that end before this would give too low a high.
_SKIES = {
    "clear-night": "clear",
    "exceptional": "unusual weather",
    "fog": "foggy",
    "hail": "hailing",
    "lightning": "stormy",
    "lightning-rainy": "stormy and rainy",
    "partlycloudy": "partly cloudy",
    "snowy-rainy": "sleety",
    "windy-variant": "windy and cloudy",
}


def weather(home: HomeConnection, station: Entity, day: str, where: str, local_now: datetime) -> str:
    """`day` is "now", "today", "tomorrow", a weekday, "weekend" or "week"; `where` is such as "at home".

    `local_now` is in the home's time zone, which need not be this machine's.
    """
    (state,) = home.states([station])
    if state.state in ("unavailable", "unknown"):
        raise BackchatError(sentence(f"{named([station])} can't be reached"))
    parts = [_SKIES.get(state.state, state.state)]
    if (temperature := state.attributes.get("temperature")) is not None:
        parts.append(f"{round(temperature)} degrees")
    now = f"It's {listed(parts)} {where}."
    if day == "now":
        return now
    today = local_now.date()
    forecasts = _forecasts(home, station, local_now.tzinfo)
    outlook = [
        sentence(f"{day_words(wanted, today)} it will be {_outlook(forecasts[wanted])}")
        for wanted in _days(day, today)
        if wanted in forecasts
    ]
    if day == "today":
        return " ".join([now, *outlook])
    if not outlook:
        raise BackchatError(f"I have no forecast for then. {now}")
    return f"{sentence(where)[:-1]}: {' '.join(outlook)}"


def _forecasts(home: HomeConnection, station: Entity, zone: tzinfo | None) -> dict[date, Forecast]:
    kind = next((kind for kind, feature in _KINDS.items() if station.features & feature), None)
    if kind is None:
        return {}
    days: dict[date, dict[int, Forecast]] = defaultdict(dict)
    for forecast in home.query("weather.get_forecasts", station, type=kind)["forecast"] or ():
        start = datetime.fromisoformat(forecast["datetime"])
        # Some services write a plain date as midnight UTC, which in the Americas is the evening before.
        is_plain_date = kind == "daily" and start.timetz() == time(0, tzinfo=UTC)
        if start.tzinfo and not is_plain_date:
            start = start.astimezone(zone)
        if kind == "hourly" or forecast.get("is_daytime") is not False:
            days[start.date()].setdefault(start.hour, forecast)
    if kind == "hourly":
        return {day: _whole_day(hours) for day, hours in days.items() if max(hours) >= _WARMEST_HOUR}
    return {day: parts[min(parts)] for day, parts in days.items()}


def _whole_day(hours: Mapping[int, Forecast]) -> Forecast:
    def values(key: str, forecasts: Sequence[Forecast]) -> list[Any]:
        return [forecast[key] for forecast in forecasts if forecast.get(key) is not None]

    every_hour = list(hours.values())
    daytime = [forecast for hour, forecast in hours.items() if hour in _DAYTIME_HOURS]
    temperatures = values("temperature", every_hour)
    return {
        "condition": mode(values("condition", daytime or every_hour) or [None]),
        "temperature": max(temperatures, default=None),
        "templow": min(temperatures, default=None),
        "precipitation_probability": max(values("precipitation_probability", every_hour), default=None),
    }


def _days(day: str, today: date) -> list[date]:
    week = [today + timedelta(days) for days in range(7)]
    spans = {"today": week[:1], "tomorrow": week[1:2], "week": week[:_FORECAST_DAYS]}
    weekdays = ("saturday", "sunday") if day == "weekend" else (day,)
    return spans.get(day) or [each for each in week if WEEKDAYS[each.weekday()].lower() in weekdays]


def _outlook(forecast: Forecast) -> str:
    condition = forecast.get("condition") or "changeable"
    sky = _SKIES.get(condition, condition)
    wordings = {
        "temperature": "a high of {}",
        "templow": "a low of {}",
        "precipitation_probability": "a {}% chance of rain or snow",
    }
    details = [
        text.format(round(forecast[key])) for key, text in wordings.items() if forecast.get(key) is not None
    ]
    return f"{sky}, with {listed(details)}" if details else str(sky)
