"""Gets each place's forecast from whichever service has it, and keeps it for a while."""

from dataclasses import replace

import httpx

from backchat.errors import BackchatError
from backchat.settings import Settings
from backchat.skills.home.connection import HomeConnection
from backchat.skills.weather import from_home
from backchat.skills.weather.forecast import UNITS, Forecast
from backchat.skills.weather.open_meteo import OpenMeteo
from backchat.system.workers import in_own_thread
from backchat.wire.http import MISSHAPEN

_FRESH_S = 15 * 60  # as often as Open-Meteo's current weather changes
_WAIT_S = 1.7  # so that even a question that gets no answer has its reply within two seconds
_MOST_PLACES = 16


class WeatherService:
    """Every conversation shares it, on any thread. An empty `place` is the user's own."""

    def __init__(self, settings: Settings, home: HomeConnection | None) -> None:
        self.wait_s = _WAIT_S
        self._home = home
        self._units = settings.weather.units
        self._open_meteo = OpenMeteo(settings.place, settings.weather.url) if settings.place else None
        self._kept: dict[str, tuple[float, Forecast]] = {}

    def close(self) -> None:
        if self._open_meteo:
            self._open_meteo.close()

    def covers(self, place: str) -> bool:
        house = self._home.house if self._home else None
        is_unknown = self._home is not None and house is None  # fetching will say that the home is down
        return bool(self._open_meteo or is_unknown or (house and from_home.station_for(house, place)))

    def kept(self, place: str, now_s: float) -> Forecast | None:
        fetched_at, forecast = self._kept.get(place, (0.0, None))
        return forecast if 0 <= now_s - fetched_at < _FRESH_S else None

    def fetch(self, place: str, now_s: float) -> Forecast:
        """Its errors are sentences to speak."""
        try:
            return in_own_thread("weather", lambda: self._fetch(place, now_s)).result(self.wait_s)
        except (TimeoutError, httpx.TimeoutException):
            raise BackchatError("The weather service is taking too long. Ask me again in a moment.") from None
        except httpx.HTTPStatusError as error:
            raise BackchatError(
                f"The weather service refused, with error {error.response.status_code}."
            ) from None
        except httpx.HTTPError:
            raise BackchatError("I can't reach the weather service.") from None
        except MISSHAPEN:
            raise BackchatError("The weather service gave an answer that I don't understand.") from None

    def _fetch(self, place: str, now_s: float) -> Forecast:
        home = self._home
        house = home.house if home else None
        if home and house and (station := from_home.station_for(house, place)):
            forecast = from_home.forecast_of(home, house, station, now_s)
        elif self._open_meteo:
            forecast = self._open_meteo.forecast(place)
        else:
            raise BackchatError(home.trouble if home and not house else "I have no weather for that place.")
        if self._units:
            forecast = replace(forecast, units=UNITS[self._units])
        others = [(name, kept) for name, kept in self._kept.items() if name != place]
        self._kept = dict([*others[-_MOST_PLACES:], (place, (now_s, forecast))])
        return forecast
