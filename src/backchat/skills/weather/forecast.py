"""A place's forecast, in the same form and the same units whichever service gave it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from enum import Enum
from statistics import fmean, mode

from backchat.skills.weather.spans import Span

_DAYTIME_HOURS = range(7, 19)
_WARMEST_HOUR = 15  # hours that end before this would give too low a high
_TELLING_HOURS = 2  # a day with this much rain is called rainy, however clear the rest is
_PLAUSIBLE_C = (-95, 65)  # just beyond the records on Earth


class Sky(Enum):
    """The values are spoken."""

    CLEAR = "clear"
    PARTLY_CLOUDY = "partly cloudy"
    CLOUDY = "cloudy"
    WINDY = "windy"
    FOG = "foggy"
    DRIZZLE = "drizzly"
    RAIN = "rainy"
    SLEET = "sleety"
    SNOW = "snowy"
    STORM = "stormy"
    HAIL = "stormy with hail"


RAINY = frozenset({Sky.DRIZZLE, Sky.RAIN, Sky.SLEET, Sky.STORM, Sky.HAIL})
WET = RAINY | {Sky.SNOW}


@dataclass(frozen=True)
class Period:
    """The weather of a moment, an hour or longer. A value is None if the service does not give it."""

    start: datetime
    end: datetime
    sky: Sky | None = None
    high_c: float | None = None
    low_c: float | None = None
    feels_c: float | None = None
    wet_percent: float | None = None  # the chance of rain or snow
    water_mm: float | None = None  # of rain and melted snow
    snow_cm: float | None = None
    wind_kmh: float | None = None
    humidity_percent: float | None = None
    uv_index: float | None = None

    def __post_init__(self) -> None:
        """Raises ValueError or TypeError for what cannot be weather, so that it is never spoken."""
        bounded = [
            *((value, *_PLAUSIBLE_C) for value in (self.high_c, self.low_c)),
            *((value, 0, 100) for value in (self.wet_percent, self.humidity_percent, self.uv_index)),
            *((value, 0, 10_000) for value in (self.water_mm, self.snow_cm, self.wind_kmh)),
            (self.feels_c, -120, 100),
        ]
        if any(value is not None and not least <= value <= most for value, least, most in bounded):
            raise ValueError("implausible weather")


@dataclass(frozen=True)
class Units:
    is_fahrenheit: bool = False
    has_miles: bool = False


UNITS = {"metric": Units(), "us": Units(True, True), "uk": Units(False, True)}


@dataclass(frozen=True)
class Forecast:
    name: str  # of the place; empty for the user's own
    latitude: float
    longitude: float
    zone: tzinfo
    units: Units  # those that the user is used to
    now: Period
    hours: Sequence[Period] = ()
    days: Sequence[Period] = ()

    def parts_of(self, span: Span) -> list[Period]:
        """The finest periods that cover it, in order. Empty if the forecast does not reach so far."""
        if span.is_now:
            return [self.now]
        hours = _overlapping(self.hours, span)
        days = _overlapping(self.days, span)
        if not hours:
            return days
        is_cut_short = hours[-1].end < span.end
        if is_cut_short and days:
            return days
        has_warmest_hour = hours[-1].start.hour >= _WARMEST_HOUR
        return [] if is_cut_short and not has_warmest_hour else hours

    def during(self, span: Span) -> Period | None:
        parts = self.parts_of(span)
        return summary(parts) if parts else None


def summary(parts: Sequence[Period]) -> Period:
    def known(name: str) -> list[float]:
        return [value for part in parts if (value := getattr(part, name)) is not None]

    water, snow, humidity, feels = map(known, ("water_mm", "snow_cm", "humidity_percent", "feels_c"))
    return Period(
        parts[0].start,
        parts[-1].end,
        _telling_sky(parts),
        max(known("high_c"), default=None),
        min(known("low_c"), default=None),
        fmean(feels) if feels else None,
        max(known("wet_percent"), default=None),
        sum(water) if water else None,
        sum(snow) if snow else None,
        max(known("wind_kmh"), default=None),
        fmean(humidity) if humidity else None,
        max(known("uv_index"), default=None),
    )


def _telling_sky(parts: Sequence[Period]) -> Sky | None:
    daytime = [part for part in parts if part.start.hour in _DAYTIME_HOURS]
    skies = [part.sky for part in daytime or parts if part.sky]
    wet = [sky for sky in skies if sky in WET]
    return mode(wet if len(wet) >= _TELLING_HOURS else skies) if skies else None


def _overlapping(periods: Iterable[Period], span: Span) -> list[Period]:
    return [period for period in periods if period.start < span.end and period.end > span.start]
