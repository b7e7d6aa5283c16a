"""Forecasts from Open-Meteo (open-meteo.com, CC BY 4.0), which needs no key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from typing import Any
from zoneinfo import ZoneInfo

import httpx

from backchat.errors import BackchatError
from backchat.skills.parsing.places import key_of, nearest_town, region_after_town, town_named
from backchat.skills.weather.forecast import UNITS, Forecast, Period, Sky
from backchat.skills.weather.spans import HOUR
from backchat.wire.http import http_url
from backchat.wire.route import route_to

_FORECASTS, _TOWNS = "https://api.open-meteo.com", "https://geocoding-api.open-meteo.com"
_CURRENT = (
    "temperature_2m",
    "apparent_temperature",
    "relative_humidity_2m",
    "weather_code",
    "wind_speed_10m",
)
_HOURLY = (*_CURRENT, "precipitation_probability", "precipitation", "snowfall", "uv_index")
# These are given for the hour before their time, and the others for the moment itself.
_OF_THE_HOUR_BEFORE = ("precipitation_probability", "precipitation", "snowfall", "weather_code")
_DAYS = 14
_GIVE_UP_S = 10.0  # nobody waits so long, but a late answer is kept for the next question
_NAMESAKES = 20
_COORDINATES = re.compile(r"\s*([-+]?\d+(?:\.\d+)?)\s*,\s*([-+]?\d+(?:\.\d+)?)\s*")
_COUNTRIES_UNITS = {"United States": "us", "United Kingdom": "uk"}
# By the World Meteorological Organization's codes.
_SKIES = {
    code: sky
    for sky, codes in {
        Sky.CLEAR: (0, 1),
        Sky.PARTLY_CLOUDY: (2,),
        Sky.CLOUDY: (3,),
        Sky.FOG: (45, 48),
        Sky.DRIZZLE: (51, 53, 55),
        Sky.SLEET: (56, 57, 66, 67),
        Sky.RAIN: (61, 63, 65, 80, 81, 82),
        Sky.SNOW: (71, 73, 75, 77, 85, 86),
        Sky.STORM: (95,),
        Sky.HAIL: (96, 99),
    }.items()
    for code in codes
}


@dataclass(frozen=True)
class _Location:
    name: str
    position: tuple[float, float]
    country: str = ""
    state: str = ""


class OpenMeteo:
    """Any thread may use it. It connects only when it is asked for a forecast."""

    def __init__(self, own_place: str, address: str | None) -> None:
        forecasts, towns = http_url(address or _FORECASTS), http_url(address or _TOWNS)
        if not forecasts or not towns:
            raise BackchatError(
                "--weather-url must be an Open-Meteo server's address, such as http://HOST:8080"
            )
        self._own_place, self._own = own_place, _at_coordinates(own_place)
        self._forecasts, self._towns = _client(forecasts), _client(towns)

    def close(self) -> None:
        self._forecasts.close()
        self._towns.close()

    def forecast(self, place: str) -> Forecast:
        """With no place, the user's own. Raises httpx's errors, and `MISSHAPEN` ones."""
        own = self._own = self._own or self._located(self._own_place, None)
        if not own:
            raise BackchatError(
                f"I can't find {self._own_place}. Give the place setting a latitude and longitude."
            )
        location = self._located(place, own) if place else own
        if not location:
            raise BackchatError(f"I can't find a place called {place.title()}.")
        # Two decimals are a kilometre, which is as fine as the forecast and gives no address away.
        latitude, longitude = (f"{degrees:.2f}" for degrees in location.position)
        asked = {"current": ",".join(_CURRENT), "hourly": ",".join(_HOURLY), "forecast_days": str(_DAYS)}
        parameters = {"latitude": latitude, "longitude": longitude, "timezone": "auto", **asked}
        reply = self._forecasts.get("v1/forecast", params=parameters).raise_for_status().json()
        zone = ZoneInfo(reply["timezone"])
        # All of a reply's times have today's offset, even those after the clocks change.
        offset = timezone(timedelta(seconds=reply["utc_offset_seconds"]))

        def period(values: Mapping[str, Any]) -> Period:
            start = datetime.fromisoformat(values["time"]).replace(tzinfo=offset)
            return _period(start.astimezone(zone), (start + HOUR).astimezone(zone), values)

        columns = {name: reply["hourly"][name] for name in ("time", *_HOURLY)}
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        hours = [
            period(row | {name: following[name] for name in _OF_THE_HOUR_BEFORE})
            for row, following in zip(rows, [*rows[1:], rows[-1]], strict=True)
            if row["temperature_2m"] is not None
        ]
        units = UNITS[_COUNTRIES_UNITS.get(own.country, "metric")]
        name = location.name if place else ""
        return Forecast(name, *location.position, zone, units, period(reply["current"]), hours)

    def _located(self, words: str, own: _Location | None) -> _Location | None:
        if (town := town_named(words)) and town.position:
            state = town.regions[1] if len(town.regions) > 1 else ""
            return _Location(town.words, town.position, town.regions[0], state)
        name, region = region_after_town(words)
        reply = self._towns.get("v1/search", params={"name": name, "count": _NAMESAKES})
        if reply.status_code == httpx.codes.NOT_FOUND:  # a server of one's own has no list of towns
            return None
        found = [
            _Location(
                str(each["name"]),
                (float(each["latitude"]), float(each["longitude"])),
                str(each.get("country", "")),
                str(each.get("admin1", "")),
            )
            for each in reply.raise_for_status().json().get("results", ())
        ]
        if region:
            found = [each for each in found if region in (key_of(each.state), key_of(each.country))]
        if not found:
            return None
        # A small town that is named with no region is most likely the one nearest home.
        best = (
            max(found, key=lambda each: (each.country == own.country, each.state == own.state))
            if own
            else found[0]
        )
        within = best.state if best.country in ("United States", own and own.country) else best.country
        name = f"{best.name}, {within}" if within and within != best.name else best.name
        return _Location(name, best.position, best.country, best.state)


def _client(url: httpx.URL) -> httpx.Client:
    return httpx.Client(base_url=url, timeout=_GIVE_UP_S, **route_to(url).http_options)


def _at_coordinates(place: str) -> _Location | None:
    match = _COORDINATES.fullmatch(place)
    if not match:
        return None
    latitude, longitude = float(match[1]), float(match[2])
    if abs(latitude) > 90 or abs(longitude) > 180:
        raise BackchatError(f"--place must be a town, or a latitude and then a longitude, not {place!r}")
    return _Location("", (latitude, longitude), *nearest_town(latitude, longitude).regions[:2])


def _period(start: datetime, end: datetime, values: Mapping[str, Any]) -> Period:
    return Period(
        start,
        end,
        _SKIES.get(values["weather_code"]),
        high_c=float(values["temperature_2m"]),
        low_c=float(values["temperature_2m"]),
        feels_c=values["apparent_temperature"],
        wet_percent=values.get("precipitation_probability"),
        water_mm=values.get("precipitation"),
        snow_cm=values.get("snowfall"),
        wind_kmh=values["wind_speed_10m"],
        humidity_percent=values["relative_humidity_2m"],
        uv_index=values.get("uv_index"),
    )
