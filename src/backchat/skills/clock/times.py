"""Answers about places and the time of day: here, elsewhere, later, and from one zone to another."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import pairwise
from zoneinfo import ZoneInfo

from backchat.skills.clock.requests import Asks
from backchat.skills.parsing.durations import DAY_S
from backchat.skills.parsing.places import Place, key_of, known_places
from backchat.skills.parsing.times import SpokenTime
from backchat.skills.wording import (
    MONTHS,
    WEEKDAYS,
    date_words,
    duration_words,
    listed,
    sentence,
    time_words,
)

_DAYS_SEARCHED = 375  # a change may fall a week later in the next year
Places = Sequence[Place | None]  # None is the user's own place


def time_at(place: Place | None, instant: float) -> datetime:
    return datetime.fromtimestamp(instant, UTC).astimezone(_zone_of(place))


def time_in(places: Places, now: float, shift_s: float, is_24_hour: bool = False) -> str:
    today = time_at(None, now).date()
    told = []
    for place in places:
        there = time_at(place, now + shift_s)
        day = "" if there.date() == today else f" on {WEEKDAYS[there.weekday()]}"
        clock = f"{there:%H:%M}" if is_24_hour else time_words(there)
        told.append(f"{clock}{day}{_in_place(place)}")
    verb = "It's"
    if shift_s:
        verb = "It will be" if shift_s > 0 else "It was"
    return f"{verb} {listed(told)}.{_caveats(places)}"


def today_in(place: Place | None, now: float, asks: Asks) -> str:
    there = time_at(place, now)
    whole_date = date_words(there, with_year=True)
    told = {
        Asks.BOTH: f"{time_words(there)} on {whole_date}",
        Asks.DATE: whole_date,
        Asks.WEEK: f"week {there.isocalendar().week}",
        Asks.MONTH: f"{MONTHS[there.month - 1]} {there.year}",
        Asks.YEAR: str(there.year),
    }
    return f"It's {told[asks]}{_in_place(place)}."


def zone(place: Place | None, now: float) -> str:
    there = time_at(place, now)
    offset_s = _offset_s(there)
    offset = f"{_ahead_words(offset_s)} UTC" if offset_s else "on UTC"
    subject = f"{place.name} is" if place else "We are"
    return sentence(f"{subject} {offset}, and it's {time_words(there)}") + _caveats([place])


def next_change(place: Place | None, now: float, way: str) -> str:
    """Clocks are changed at night, so the first noon with another offset is on the day of the change."""
    last_noon = time_at(place, now).replace(hour=12, minute=0).timestamp() - DAY_S
    noons = [time_at(place, last_noon + days * DAY_S) for days in range(_DAYS_SEARCHED)]
    for before, after in pairwise(noons):
        step_s = _offset_s(after) - _offset_s(before)
        found = "forward" if step_s > 0 else "back"
        if step_s and way in ("", found):
            step = f"{found} {duration_words(abs(step_s))}"
            return f"The clocks{_in_place(place)} go {step} on {date_words(after)}.{_caveats([place])}"
    return f"The clocks{_in_place(place) or ' here'} don't change in the coming year.{_caveats([place])}"


def difference(place: Place, other: Place | None, now: float) -> str:
    ahead_s = _offset_s(time_at(place, now)) - _offset_s(time_at(other, now))
    relation = _ahead_words(ahead_s) if ahead_s else "on the same time as"
    return sentence(f"{place.name} is {relation} {other.name if other else 'here'}") + _caveats(
        [place, other]
    )


def converted(spoken: SpokenTime, source: Place | None, target: Place | None, now: float) -> str:
    start = datetime.combine(time_at(source, now).date(), spoken.clock, _zone_of(source))
    end = start.astimezone(_zone_of(target))
    day = {1: ", the next day", -1: ", the day before"}.get((end.date() - start.date()).days, "")
    here = f"{time_words(start)}{_in_place(source) or ' here'}"
    there = f"{time_words(end)}{_in_place(target) or ' here'}"
    return f"{here} is {there}{day}.{_caveats([source, target])}"


def country(town: Place) -> str:
    words = f"{town.name} is in {', in '.join(map(_with_article, reversed(town.regions[:2])))}."
    namesakes = known_places()[key_of(town.name)]
    abroad = [each.regions[0] for each in namesakes if each.regions and each.regions[0] != town.regions[0]]
    is_unclear = abroad and town == namesakes[0]
    return f"{words} There is also one in {_with_article(abroad[0])}." if is_unclear else words


def _in_place(place: Place | None) -> str:
    if not place:
        return ""
    return f" {place.name}" if place.is_a_zone else f" in {_with_article(place.name)}"


def _with_article(name: str) -> str:
    return f"the {name}" if name.startswith("United") else name


def _zone_of(place: Place | None) -> tzinfo | None:
    return ZoneInfo(place.zone) if place else None


def _offset_s(moment: datetime) -> float:
    return (moment.utcoffset() or timedelta()).total_seconds()


def _ahead_words(ahead_s: float) -> str:
    return f"{duration_words(abs(ahead_s))} {'ahead of' if ahead_s > 0 else 'behind'}"


def _caveats(places: Places) -> str:
    wide = [_with_article(place.part_of) for place in places if place and place.part_of]
    return f" Other parts of {listed(wide)} differ." if wide else ""
