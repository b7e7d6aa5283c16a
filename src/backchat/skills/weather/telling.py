"""Answers a question from a forecast, in English."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime

from backchat.skills.parsing.dates import NoSuchDate
from backchat.skills.weather.figures import Figures, chance_words
from backchat.skills.weather.forecast import RAINY, Forecast, Period, Sky, summary
from backchat.skills.weather.request import Aspect, Query, WeatherRequest
from backchat.skills.weather.spans import DAY, HOUR, NOW, Span, clock_words, span_of, whole_day
from backchat.skills.wording import day_words, listed, sentence, time_words

_LIKELY_PERCENT, _POSSIBLE_PERCENT = 50, 25  # forecasters' "likely" and "a chance"
_WINDY_KMH = 29  # a fresh breeze, force 5
_HUMID_PERCENT = 70
_STRONG_UV = 3  # from here the World Health Organization advises sunscreen
_WARM_C, _COLD_C = 23, 13  # about where people take to shorts, and to a jacket
_AROUND_DEGREES = 3
_MOST_DAYS_LISTED = 3  # more cannot be followed by ear
_SKIES: dict[Aspect, frozenset[Sky]] = {
    "rain": RAINY,
    "snow": frozenset({Sky.SNOW, Sky.SLEET}),
    "storm": frozenset({Sky.STORM, Sky.HAIL}),
    "fog": frozenset({Sky.FOG}),
    "sun": frozenset({Sky.CLEAR, Sky.PARTLY_CLOUDY}),
    "cloud": frozenset(Sky) - {Sky.CLEAR, Sky.WINDY},
}
_NOUNS = {"rain": "rain", "snow": "snow", "storm": "thunder", "fog": "fog"}
# With no time named, these are asked of this moment, and the others of the day.
_OF_THE_MOMENT = frozenset({"weather", "temperature", "feels", "wind", "humidity", "sun", "cloud", "heat"})


def answer(request: WeatherRequest, forecast: Forecast, now_s: float) -> str:
    now = datetime.fromtimestamp(now_s, forecast.zone)
    query = request.query or Query()
    try:
        span = span_of(request.when or _usual_time(query), now)
    except NoSuchDate:
        return NoSuchDate.SENTENCE
    if not span:
        return "I couldn't tell which day you mean."
    units = forecast.units
    if request.scale:
        units = replace(units, is_fahrenheit=request.scale == "fahrenheit")
    report = _Report(forecast, query, span, now, Figures(units, names_scale=bool(request.scale)))
    return " ".join(dict.fromkeys(sentence(report.about(aspect)) for aspect in query.about))


def _usual_time(query: Query) -> str:
    if query.form == "when" and query.about[0] in _NOUNS:
        return "week"
    return NOW if query.about[0] in _OF_THE_MOMENT else "today"


class _Report:
    """Each method gives a sentence without its full stop."""

    def __init__(self, forecast: Forecast, query: Query, span: Span, now: datetime, figures: Figures) -> None:
        self._forecast, self._query, self._span, self._now, self._figures = (
            forecast,
            query,
            span,
            now,
            figures,
        )
        self._place = f" in {forecast.name}" if forecast.name else ""
        self._setting = span.words + self._place
        self._it_is = "it's" if span.is_now else "it will be"
        # Rain that has already fallen calls for no umbrella.
        self._parts = forecast.parts_of(replace(span, start=max(span.start, now)))

    def about(self, aspect: Aspect) -> str:
        if aspect in ("sunrise", "sunset"):
            return self._sun(aspect)
        if self._span.end <= self._now:
            return "I only have the forecast, and no past weather"
        if not self._parts:
            return f"I have no forecast for {self._span.words.removeprefix('on ').removeprefix('at ')}"
        ahead = summary(self._parts)
        if aspect == "weather":
            return self._overall(ahead)
        if aspect in _NOUNS:
            return self._event(aspect, ahead)
        # Today's high and low are the whole day's, but a jacket is for what is still to come.
        whole = self._forecast.during(self._span) if aspect in ("temperature", "high", "low") else None
        return self._measure(aspect, whole or ahead) + self._how_far()

    def _overall(self, ahead: Period) -> str:
        figures, today = self._figures, whole_day(self._now.date(), self._now)
        if self._span.is_now or self._span == today:
            now = f"it's {figures.moment(self._forecast.now)}{self._place}"
            rest = self._day(today)
            return f"{now}. Today will be {figures.outlook(rest)}" if rest else now
        if not self._span.is_several_days:
            is_a_day = self._span.end - self._span.start == DAY
            if not is_a_day and self._parts[0].end - self._parts[0].start == DAY:
                return f"I only have the whole day's forecast{self._place}: {figures.outlook(ahead)}"
            return f"{self._setting} it will be {figures.outlook(ahead, is_a_day)}"
        days = [(day, period) for day in self._span.days(self._now) if (period := self._day(day))]
        if 0 < len(days) <= _MOST_DAYS_LISTED:
            told = [f"{day.words} it will be {figures.outlook(period)}" for day, period in days]
            told[0] = told[0].replace(" it will", f"{self._place} it will", 1)
            return " ".join(map(sentence, told)).removesuffix(".") + self._how_far()
        wet = [
            f"{_NOUNS[aspect]} is likely {self._days_of(parts)}"
            for aspect in ("rain", "snow")
            if (parts := self._parts_with(aspect))
        ]
        overall = f"{self._setting} it will be {figures.temperature(ahead) or 'changeable'}"
        return overall + (f". {sentence(listed(wet))[:-1]}" if wet else ", and mostly dry") + self._how_far()

    def _day(self, day: Span) -> Period | None:
        """The day's high and low, with the sky and the rain that are still to come."""
        whole = self._forecast.during(day)
        rest = self._forecast.during(replace(day, start=max(day.start, self._now)))
        if not whole or not rest or day.end <= self._now:
            return None
        return replace(rest, high_c=whole.high_c, low_c=whole.low_c)

    def _event(self, aspect: Aspect, ahead: Period) -> str:
        """Rain, snow, thunder or fog."""
        noun, form, parts = _NOUNS[aspect], self._query.form, self._parts_with(aspect)
        if ahead.sky is None and ahead.wet_percent is None:
            return f"the forecast doesn't give the {noun}"
        yes, no = ("yes, ", "no, ") if form == "whether" else ("", "")
        if self._span.is_now and form != "until":
            return f"{yes if parts else no}it's {self._figures.moment(ahead)} {self._setting}"
        percent = round(summary(parts or self._parts).wet_percent or 0)
        has_chance = ahead.wet_percent is not None and (aspect == "rain" or (aspect == "snow" and parts))
        if not parts:
            if aspect == "rain" and (snowy := self._parts_with("snow")):
                return f"snow is likely {self._when(snowy)}, but no rain"
            if has_chance and percent >= _POSSIBLE_PERCENT:
                return f"{'maybe: ' if yes else ''}there's {chance_words(percent)} of {noun} {self._setting}"
            if has_chance and percent:
                return f"{no}there's only {chance_words(percent)} of {noun} {self._setting}{self._how_far()}"
            return f"{no}there's no {noun} in the forecast {self._setting}{self._how_far()}"
        if form == "amount" and (
            amount := self._figures.fallen(summary(parts if aspect == "snow" else self._parts), aspect)
        ):
            return f"about {amount} of {noun} should fall {self._setting}"
        if form == "until" and (end := self._end_of(aspect)):
            return f"the {noun}{self._place} should end around {self._clock(end)}"
        chance = f", with {chance_words(percent)}" if has_chance else ""
        likely = "likely" if not has_chance or percent >= _LIKELY_PERCENT else "possible"
        return f"{yes}{noun} is {likely} {self._when(parts)}{chance}"

    def _measure(self, aspect: Aspect, period: Period) -> str:
        figures, form = self._figures, self._query.form
        if aspect in ("high", "low") and (extreme := self._extreme(aspect, period)):
            return extreme
        low = period.high_c if period.low_c is None else period.low_c
        tests: dict[Aspect, tuple[float | None, Callable[[float], bool], str]] = {
            "heat": (period.high_c, lambda high: high >= _WARM_C, figures.temperature(period)),
            "cold": (low, lambda low: low <= _COLD_C, figures.temperature(period)),
            "frost": (low, lambda low: low <= 0, figures.temperature(period)),
            "wind": (period.wind_kmh, lambda speed: speed >= _WINDY_KMH, figures.wind(period)),
            "humidity": (
                period.humidity_percent,
                lambda share: share >= _HUMID_PERCENT,
                figures.humidity(period),
            ),
            "uv": (period.uv_index, lambda index: index >= _STRONG_UV, figures.uv(period)),
        }
        verdict: bool | None = None
        if aspect in _SKIES:
            words, verdict = figures.sky(period), period.sky in _SKIES[aspect]
        elif aspect in tests:
            value, holds, words = tests[aspect]
            verdict = None if value is None else holds(value)
        elif aspect == "feels" and period.feels_c is not None:
            feels = "feels" if self._span.is_now else "will feel"
            return f"{self._setting} it {feels} like {figures.degrees(period.feels_c)}"
        else:
            words, verdict = figures.temperature(period), self._comparison(period)
        if not words:
            subject = {"wind": "the wind", "humidity": "the humidity", "uv": "the UV index"}.get(
                aspect, "that"
            )
            return f"the forecast for {self._setting.removeprefix('on ')} doesn't give {subject}"
        is_asked = verdict is not None and form in ("whether", "above", "below", "around")
        lead = ("yes, " if verdict else "no, ") if is_asked else ""
        if aspect in ("wind", "humidity", "uv"):
            subject = "UV index" if aspect == "uv" else aspect
            return f"{lead}the {subject} {'is' if self._span.is_now else 'will be'} {words} {self._setting}"
        return f"{lead}{self._it_is} {words} {self._setting}"

    def _extreme(self, aspect: Aspect, period: Period) -> str | None:
        value = period.high_c if aspect == "high" else period.low_c
        if value is None:
            return None
        words = f"the {aspect} {self._setting} is {self._figures.degrees(value)}"
        reached = [part for part in self._parts if value == (part.high_c if aspect == "high" else part.low_c)]
        return f"{words}, {self._days_of(reached[:1])}" if reached and self._span.is_several_days else words

    def _comparison(self, period: Period) -> bool | None:
        if self._query.degrees is None or period.high_c is None:
            return None
        high = self._figures.in_scale(period.high_c)
        low = high if period.low_c is None else self._figures.in_scale(period.low_c)
        degrees = self._query.degrees
        around = low - _AROUND_DEGREES <= degrees <= high + _AROUND_DEGREES
        return {"above": high > degrees, "below": low < degrees}.get(self._query.form, around)

    def _sun(self, aspect: Aspect) -> str:
        from astral import Observer, sun

        find, verb = (sun.sunrise, "rise") if aspect == "sunrise" else (sun.sunset, "set")
        observer = Observer(self._forecast.latitude, self._forecast.longitude)
        day, today = max(self._span.start.date(), self._now.date()), self._now.date()
        day = self._span.start.date() if self._span.end <= self._now else day
        try:
            moment = find(observer, day, self._forecast.zone)
            told = f"{time_words(moment)} {day_words(day, today)}{self._place}"
            if moment > self._now:
                return f"the sun {verb}s at {told}"
            past = f"the sun {'rose' if verb == 'rise' else 'set'} at {told}"
            if day < today:
                return past
            tomorrows = find(observer, day + DAY, self._forecast.zone)
            return f"{past}, and {verb}s at {time_words(tomorrows)} tomorrow"
        except ValueError:  # near the poles
            return f"the sun doesn't {verb} {day_words(day, today)}{self._place}"

    def _parts_with(self, aspect: str, parts: Sequence[Period] | None = None) -> list[Period]:
        skies = next(skies for name, skies in _SKIES.items() if name == aspect)

        def has_it(part: Period) -> bool:
            is_likely_wet = (part.wet_percent or 0) >= _LIKELY_PERCENT and part.sky is not Sky.SNOW
            return part.sky in skies or (aspect == "rain" and is_likely_wet)

        return [part for part in (self._parts if parts is None else parts) if has_it(part)]

    def _end_of(self, aspect: Aspect) -> datetime | None:
        """Of the first spell, which may outlast the span."""
        start = max(self._span.start, self._now)
        hours = self._parts_with(aspect, [hour for hour in self._forecast.hours if hour.end > start])
        starts = {hour.start for hour in hours}
        end = next((hour.end for hour in hours if hour.end not in starts), None)
        return end if end and end < self._forecast.hours[-1].end else None

    def _when(self, parts: Sequence[Period]) -> str:
        first = parts[0]
        is_hourly = first.end - first.start <= HOUR
        if self._span.is_several_days and not (is_hourly and self._query.form == "when"):
            return self._days_of(parts) + self._place
        if self._span.is_several_days:
            return f"from {self._clock(max(first.start, self._now.replace(minute=0)))}{self._place}"
        is_later = is_hourly and first.start > max(self._span.start, self._now)
        return f"{self._setting} from about {clock_words(first.start)}" if is_later else self._setting

    def _days_of(self, parts: Sequence[Period]) -> str:
        days = list(dict.fromkeys(day_words(part.start.date(), self._now.date()) for part in parts))
        return listed(days) if len(days) <= _MOST_DAYS_LISTED else f"on {len(days)} days, first {days[0]}"

    def _clock(self, moment: datetime) -> str:
        return f"{clock_words(moment)} {day_words(moment.date(), self._now.date())}"

    def _how_far(self) -> str:
        """Owns up to a forecast that ends before the days that were asked for."""
        last = self._parts[-1]
        if not self._span.is_several_days or last.end > self._span.end - DAY:
            return ""
        return f". The forecast ends {day_words(last.start.date(), self._now.date())}"
