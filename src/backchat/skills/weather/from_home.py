"""The forecast of one of Home Assistant's weather entities."""

from collections.abc import Mapping
from datetime import UTC, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from backchat.errors import BackchatError
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity, House, plain_words
from backchat.skills.weather.forecast import Forecast, Period, Sky, Units
from backchat.skills.weather.spans import DAY, HOUR, midnight

_DAILY, _HOURLY, _TWICE_DAILY = 1, 2, 4  # the bits of an entity's features
_SKIES = {
    **dict.fromkeys(("sunny", "clear-night"), Sky.CLEAR),
    **dict.fromkeys(("rainy", "pouring"), Sky.RAIN),
    **dict.fromkeys(("lightning", "lightning-rainy"), Sky.STORM),
    **dict.fromkeys(("windy", "windy-variant"), Sky.WINDY),
    "partlycloudy": Sky.PARTLY_CLOUDY,
    "cloudy": Sky.CLOUDY,
    "fog": Sky.FOG,
    "hail": Sky.HAIL,
    "snowy": Sky.SNOW,
    "snowy-rainy": Sky.SLEET,
}
_KMH_PER_UNIT = {"km/h": 1, "mph": 1.609344, "m/s": 3.6, "kn": 1.852, "ft/s": 1.09728}
_MM_PER_UNIT = {"mm": 1, "cm": 10, "in": 25.4}


def station_for(house: House, place: str) -> Entity | None:
    """With no place, the home's own."""
    stations = house.of_domain("weather")
    if place:
        return next((station for station in stations if plain_words(place) in station.spellings), None)
    return min(stations, key=lambda station: "home" not in station.words, default=None)


def forecast_of(home: HomeConnection, house: House, station: Entity, now_s: float) -> Forecast:
    (state,) = home.states([station])
    if state.state in ("unavailable", "unknown"):
        raise BackchatError(f"Home Assistant's {station.name} can't be reached.")
    now, units = datetime.fromtimestamp(now_s, ZoneInfo(house.time_zone)), state.attributes

    def listed(kind: str) -> list[tuple[datetime, Mapping[str, Any]]]:
        entries = home.query("weather.get_forecasts", station, type=kind)["forecast"] or ()
        return [(_start(entry, kind, now), entry) for entry in entries]

    hours, days = [], []
    if station.features & _HOURLY:
        hours = [_period(start, start + HOUR, entry, units) for start, entry in listed("hourly")]
    if station.features & (_DAILY | _TWICE_DAILY):
        for start, entry in listed("daily" if station.features & _DAILY else "twice_daily"):
            if entry.get("is_daytime") is not False:
                day = midnight(start.date(), now)
                days.append(_period(day, day + DAY, entry, units))
    # Unless it is plainly the home's, a station is named, since it may be anywhere.
    is_home = "home" in station.words or (len(house.of_domain("weather")) == 1 and len(station.names) == 1)
    return Forecast(
        "" if is_home else station.names[-1],
        *house.position,
        ZoneInfo(house.time_zone),
        Units(units.get("temperature_unit") == "°F", units.get("wind_speed_unit") == "mph"),
        _period(now, now + HOUR, {**state.attributes, "condition": state.state}, units),
        hours,
        days,
    )


def _start(entry: Mapping[str, Any], kind: str, now: datetime) -> datetime:
    start = datetime.fromisoformat(entry["datetime"])
    # Some services write a plain date as midnight UTC, which in the Americas is the evening before.
    is_plain_date = kind == "daily" and start.timetz() == time(0, tzinfo=UTC)
    return (
        start.astimezone(now.tzinfo)
        if start.tzinfo and not is_plain_date
        else start.replace(tzinfo=now.tzinfo)
    )


def _period(start: datetime, end: datetime, entry: Mapping[str, Any], units: Mapping[str, Any]) -> Period:
    def celsius(key: str) -> float | None:
        value: float | None = entry.get(key)
        return (value - 32) / 1.8 if value is not None and units.get("temperature_unit") == "°F" else value

    def scaled(key: str, factors: Mapping[str, float]) -> float | None:
        value, factor = entry.get(key), factors.get(units.get(f"{key}_unit", ""))
        return None if value is None or factor is None else value * factor

    return Period(
        start,
        end,
        _SKIES.get(entry.get("condition") or ""),
        high_c=celsius("temperature"),
        low_c=celsius("temperature" if end - start <= HOUR else "templow"),
        feels_c=celsius("apparent_temperature"),
        wet_percent=entry.get("precipitation_probability"),
        water_mm=scaled("precipitation", _MM_PER_UNIT),
        wind_kmh=scaled("wind_speed", _KMH_PER_UNIT),
        humidity_percent=entry.get("humidity"),
        uv_index=entry.get("uv_index"),
    )
