"""Puts the state of the home, and its weather, into English."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.home.actions import named
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.home.meaning import Aspect
from backchat.skills.wording import WEEKDAYS, day_words, listed, sentence

_MOST_READINGS = 4  # more is tiring to hear
_FORECAST_DAYS = 4
# What "on" and "off" mean for each class of binary sensor.
_SENSED = {
    **dict.fromkeys(("door", "garage_door", "window", "opening"), ("open", "closed")),
    **dict.fromkeys(("motion", "occupancy", "presence"), ("detecting someone", "clear")),
    "lock": ("unlocked", "locked"),
    "moisture": ("wet", "dry"),
}
_STATES = {
    "heat": "set to heat",
    "cool": "set to cool",
    "heat_cool": "set to heat or cool",
    "not_home": "away",
    "unknown": "in an unknown state",
    "unavailable": "out of reach",
}
# The states to which "yes" or "no" is a true answer, as pairs of opposites.
_OPPOSITES = ({"on", "off"}, {"open", "closed"}, {"locked", "unlocked"})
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


def report(home: HomeConnection, entities: Sequence[Entity], about: Aspect, asked: str = "") -> str:
    """`asked` is the state in a question such as "is it open?"."""
    states = home.states(entities)
    if about == "playing":
        playing = [state for state in states if state.state == "playing"]
        return " ".join(map(_now_playing, playing[:_MOST_READINGS])) or "Nothing is playing."
    by_reading: dict[str, list[Entity]] = defaultdict(list)
    for entity, state in zip(entities, states, strict=True):
        by_reading[_reading(state, about)].append(entity)
    readings = sorted(by_reading, key=lambda reading: reading != asked)[:_MOST_READINGS]
    told = " ".join(_statement(by_reading[reading], reading) for reading in readings)
    if untold := len(entities) - sum(len(by_reading[reading]) for reading in readings):
        return f"{told} I left out {untold} more."
    if len(readings) == 1 and readings[0] == asked:
        return f"Yes. {told}"
    if len(readings) == 1 and {readings[0], asked} in _OPPOSITES:
        return f"No. {told}"
    return told


def _statement(entities: list[Entity], reading: str) -> str:
    is_plural = len(entities) > 1 or entities[0].name.endswith("s")
    return sentence(f"{named(entities)} {'are' if is_plural else 'is'} {reading}")


def _reading(state: EntityState, about: Aspect) -> str:
    attributes = state.attributes
    if state.state in ("unavailable", "unknown"):
        return _STATES[state.state]
    if unit := attributes.get("unit_of_measurement"):
        return _measure(state.state, unit)
    if about == "temperature":
        now, target = attributes.get("current_temperature"), attributes.get("temperature")
        parts = [] if now is None else [f"at {_number(now)} degrees"]
        parts += [] if target is None else [f"set to {_number(target)}"]
        if parts:
            return listed(parts)
    if about == "humidity" and attributes.get("current_humidity") is not None:
        return f"at {_number(attributes['current_humidity'])}% humidity"
    if about == "brightness" and attributes.get("brightness") is not None:
        return f"at {round(attributes['brightness'] / 2.55)}%"
    if about == "volume" and attributes.get("volume_level") is not None:
        return f"at {round(attributes['volume_level'] * 100)}%"
    if state.domain == "binary_sensor":
        on, off = _SENSED.get(attributes.get("device_class", ""), ("on", "off"))
        return on if state.state == "on" else off
    return _STATES.get(state.state, state.state.replace("_", " "))


def _measure(value: str, unit: str) -> str:
    if unit.startswith("°"):
        return f"{_number(value)} degrees"
    return f"{_number(value)}%" if unit == "%" else f"{_number(value)} {unit}"


def _number(value: Any) -> str:
    try:
        return f"{float(value):.1f}".removesuffix(".0") if abs(float(value)) >= 1 else f"{float(value):.3g}"
    except ValueError:
        return str(value)


def _now_playing(state: EntityState) -> str:
    title, artist = state.attributes.get("media_title"), state.attributes.get("media_artist")
    if not title:
        return f"The {state.name} is playing something with no title."
    return f"The {state.name} is playing {title}{f' by {artist}' if artist else ''}."


def weather(home: HomeConnection, station: Entity, day: str, where: str) -> str:
    """`day` is "now", "today", "tomorrow", a weekday, "weekend" or "week"; `where` is such as "at home"."""
    (state,) = home.states([station])
    if state.state in ("unavailable", "unknown"):
        raise BackchatError(sentence(f"{named([station])} can't be reached"))
    parts = [_SKIES.get(state.state, state.state)]
    if (temperature := state.attributes.get("temperature")) is not None:
        parts.append(f"{round(temperature)} degrees")
    now = f"It's {listed(parts)} {where}."
    if day == "now":
        return now
    today = date.today()
    forecasts = _forecasts(home, station)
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


def _forecasts(home: HomeConnection, station: Entity) -> dict[date, Mapping[str, Any]]:
    kinds = [kind for kind, feature in (("daily", 1), ("twice_daily", 4)) if station.features & feature]
    if not kinds:
        return {}
    forecasts: dict[date, Mapping[str, Any]] = {}
    for forecast in home.query("weather.get_forecasts", station, type=kinds[0])["forecast"]:
        if forecast.get("is_daytime", True):
            forecasts.setdefault(datetime.fromisoformat(forecast["datetime"]).astimezone().date(), forecast)
    return forecasts


def _days(day: str, today: date) -> list[date]:
    week = [today + timedelta(days) for days in range(7)]
    spans = {"today": week[:1], "tomorrow": week[1:2], "week": week[:_FORECAST_DAYS]}
    weekdays = ("saturday", "sunday") if day == "weekend" else (day,)
    return spans.get(day) or [each for each in week if WEEKDAYS[each.weekday()].lower() in weekdays]


def _outlook(forecast: Mapping[str, Any]) -> str:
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
