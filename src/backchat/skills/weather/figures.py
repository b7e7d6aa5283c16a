"""Puts a period's figures into words, in the user's units. A figure that is not known gives no words."""

from dataclasses import dataclass

from backchat.skills.weather.forecast import Period, Sky, Units
from backchat.skills.weather.spans import HOUR
from backchat.skills.wording import listed

_KM_PER_MILE, _MM_PER_INCH = 1.609344, 25.4
_NOTABLE_PERCENT = 20  # forecasters leave out a smaller chance of rain


def chance_words(percent: int) -> str:
    has_vowel_sound = percent in (11, 18) or str(percent).startswith("8")
    return f"{'an' if has_vowel_sound else 'a'} {percent}% chance"


@dataclass(frozen=True)
class Figures:
    units: Units
    names_scale: bool = False

    def in_scale(self, celsius: float) -> int:
        return round(celsius * 1.8 + 32 if self.units.is_fahrenheit else celsius)

    def degrees(self, celsius: float) -> str:
        scale = " Fahrenheit" if self.units.is_fahrenheit else " Celsius"
        number = self._number(celsius)
        return f"{number} degree{'' if number.split()[-1] == '1' else 's'}{scale if self.names_scale else ''}"

    def temperature(self, period: Period) -> str:
        if period.high_c is None:
            return ""
        if period.low_c is None and period.end - period.start > HOUR:
            return f"up to {self.degrees(period.high_c)}"
        if period.low_c is None or self.in_scale(period.low_c) == self.in_scale(period.high_c):
            return self.degrees(period.high_c)
        return f"between {self._number(period.low_c)} and {self.degrees(period.high_c)}"

    def sky(self, period: Period) -> str:
        return period.sky.value if period.sky else ""

    def moment(self, period: Period) -> str:
        return " and ".join(filter(None, [self.sky(period), self.temperature(period)])) or "changeable"

    def outlook(self, period: Period, is_a_day: bool = True) -> str:
        """Such as "rainy, with a high of 20, a low of 6 and a 60% chance of rain"."""
        details = []
        words = self.moment(period)
        if is_a_day:
            words = self.sky(period) or "changeable"
            if period.high_c is not None:
                high = self.degrees(period.high_c) if self.names_scale else self._number(period.high_c)
                details.append(f"a high of {high}")
            if period.low_c is not None:
                details.append(f"a low of {self._number(period.low_c)}")
        if (percent := round(period.wet_percent or 0)) >= _NOTABLE_PERCENT:
            details.append(f"{chance_words(percent)} of {'snow' if period.sky is Sky.SNOW else 'rain'}")
        return f"{words}, with {listed(details)}" if details else words

    def wind(self, period: Period) -> str:
        if period.wind_kmh is None:
            return ""
        most = "up to " if period.end - period.start > HOUR else ""
        if self.units.has_miles:
            return f"{most}{round(period.wind_kmh / _KM_PER_MILE)} miles an hour"
        return f"{most}{round(period.wind_kmh)} kilometers an hour"

    def humidity(self, period: Period) -> str:
        return "" if period.humidity_percent is None else f"about {round(period.humidity_percent)}%"

    def uv(self, period: Period) -> str:
        return "" if period.uv_index is None else str(round(period.uv_index))

    def fallen(self, period: Period, what: str) -> str:
        depth_mm = {"rain": period.water_mm, "snow": 10 * (period.snow_cm or 0)}.get(what)
        if not depth_mm:
            return ""
        if self.units.is_fahrenheit:
            depth, unit = max(0.1, round(depth_mm / _MM_PER_INCH, 1)), "inches"
        elif what == "snow":
            depth, unit = max(1, round(depth_mm / 10)), "centimeters"
        else:
            depth, unit = max(1, round(depth_mm)), "millimeters"
        return f"{depth:g} {unit.replace('inches', 'inch').removesuffix('s') if depth == 1 else unit}"

    def _number(self, celsius: float) -> str:
        return str(self.in_scale(celsius)).replace("-", "minus ")
