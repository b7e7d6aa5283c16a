"""Places and time zones by name. `scripts/list_places.py` writes the table."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from rapidfuzz import fuzz, process

_LONGEST_NAME_WORDS = 5
_LEAST_LIKENESS = 87  # out of 100: one wrong letter in eight
# Names that the table lacks or would take for somewhere else: how each is said back, its zone, its names.
_OTHER_NAMES = [
    ("Eastern Time", "America/New_York", "eastern|est|edt|et|east coast"),
    ("Central Time", "America/Chicago", "central|cst|cdt"),
    ("Mountain Time", "America/Denver", "mountain|mst|mdt"),
    ("Pacific Time", "America/Los_Angeles", "pacific|pst|pdt|west coast"),
    ("Atlantic Time", "America/Halifax", "atlantic|nova scotia"),
    ("UTC", "UTC", "utc|gmt|greenwich|greenwich mean|greenwhich|zulu|universal"),
    ("Central European Time", "Europe/Paris", "cet|cest|central european|central europe"),
    ("the UK", "Europe/London", "uk|u k|britain|great britain|england|scotland|wales|northern ireland|bst"),
    ("Los Angeles", "America/Los_Angeles", "la|l a|hollywood"),
    ("New York", "America/New_York", "nyc|ny"),
    ("San Francisco", "America/Los_Angeles", "sf|san fran|silicon valley"),
    ("Las Vegas", "America/Los_Angeles", "vegas"),
    ("Washington, DC", "America/New_York", "washington|washington dc|washington d c|dc|d c"),
    ("Washington State", "America/Los_Angeles", "washington state"),
    ("the state of Georgia", "America/New_York", "georgia"),
    ("South Korea", "Asia/Seoul", "korea"),
    ("the Netherlands", "Europe/Amsterdam", "holland"),
    ("Czechia", "Europe/Prague", "czech republic"),
    ("the UAE", "Asia/Dubai", "uae|emirates"),
    ("India", "Asia/Kolkata", "ist|bombay|calcutta|bangalore|goa"),
    ("Ho Chi Minh City", "Asia/Ho_Chi_Minh", "saigon|ho chi minh"),
    ("Kyiv", "Europe/Kyiv", "kiev"),
    ("Germany", "Europe/Berlin", "frankfurt|cologne"),
    ("Italy", "Europe/Rome", "venice"),
    ("Bali", "Asia/Makassar", "bali"),
    ("Ontario", "America/Toronto", "ontario"),
    ("Alberta", "America/Edmonton", "alberta"),
    ("British Columbia", "America/Vancouver", "british columbia"),
    ("Queensland", "Australia/Brisbane", "queensland"),
    ("New South Wales", "Australia/Sydney", "new south wales"),
    ("Western Australia", "Australia/Perth", "western australia"),
    ("South Australia", "Australia/Adelaide", "south australia"),
]
# The table's own keys for the regions that are said back differently.
_REGIONS_KEYS = {
    **dict.fromkeys(("uk", "u k", "britain", "great britain", "england"), "united kingdom"),
    "state of georgia": "georgia",
    "washington state": "washington",
}
_UNITED_STATES = (
    r"\b(?:usa?|u s(?: a)?|(?<!south )(?<!central )(?<!latin )america|united states of america)\b"
)


@dataclass(frozen=True)
class Place:
    name: str
    zone: str
    regions: tuple[str, ...] = ()  # a town's country, and in the US its state and the state's code
    part_of: str = ""  # a place with several time zones, for which this city stands
    position: tuple[float, float] | None = None  # a town's latitude and longitude

    @property
    def within(self) -> tuple[str, ...]:
        return _keys_of(self.regions)

    @property
    def is_a_zone(self) -> bool:
        return self.name.endswith((" Time", "UTC"))

    @property
    def words(self) -> str:
        """A name that `place_named` resolves to this place, and not to a larger one of the same name."""
        name = self.part_of or self.name
        if not self.regions or place_named(name) == self:
            return name
        return f"{name}, {self.regions[:2][-1]}"


def key_of(name: str) -> str:
    name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    name = re.sub(r"\bst\b\.?", "saint", name.removeprefix("the ").replace("'s", ""))
    return " ".join(re.findall(r"[a-z0-9]+", name))


@cache
def known_places() -> dict[str, list[Place]]:
    """Under each name, the likeliest first."""
    places = {key: [Place(name, zone)] for name, zone, keys in _OTHER_NAMES for key in keys.split("|")}
    for place in _table():
        places.setdefault(key_of(place.part_of or place.name), []).append(place)
    for name, zone, _ in _OTHER_NAMES:
        places.setdefault(key_of(name), [Place(name, zone)])
    return places


@cache
def _table() -> list[Place]:
    places = []
    split = cache(lambda regions: tuple(regions.split(",")) if regions else ())
    for line in Path(__file__).with_suffix(".tsv").read_text("ascii").splitlines()[1:]:
        name, zone, regions, city, degrees = line.split("\t")
        latitude, _, longitude = degrees.partition(",")
        position = (float(latitude), float(longitude)) if degrees else None
        places.append(
            Place(city, zone, part_of=name) if city else Place(name, zone, split(regions), "", position)
        )
    return places


def place_named(words: str) -> Place | None:
    """Such as "tokyo", "portland maine" or "southern california". None unless every word is accounted for."""
    parts = _parts_of(words)
    if place := _listed(parts):
        return place
    # A town that is not in the table has its region's time.
    for count in range(1, min(len(parts), 3)):
        if region_place := _region(" ".join(parts[count:])):
            return region_place
    return None


def is_known(words: str) -> bool:
    """Whether the table has this very place, and not only its region."""
    return _listed(_parts_of(words)) is not None


@lru_cache(maxsize=256)
def town_named(words: str) -> Place | None:
    """A town of the table, with its position. A country or a state gives its largest town.

    Unlike `place_named`, it never lets a region stand for a town that the table lacks.
    """
    place = place_named(words)
    if not place or place.position:
        return place
    key, name = " ".join(_parts_of(words)), key_of(place.name)
    if key not in known_places():
        return None
    namesakes = (*known_places()[key], *known_places().get(name, ()), *known_places().get(f"{name} city", ()))
    if town := next((each for each in namesakes if each.position and each.zone == place.zone), None):
        return town
    region = _REGIONS_KEYS.get(key, key)
    return next((town for town in _towns() if town.zone == place.zone and region in town.within[:2]), None)


def region_after_town(words: str) -> tuple[str, str]:
    """ "Kenwood, CA" is ("kenwood", "california"). The region is empty if none is named."""
    parts = _parts_of(words)
    for count in range(1, len(parts)):
        if region := _region(" ".join(parts[count:])):
            name = key_of(region.part_of or region.name)
            return " ".join(parts[:count]), _REGIONS_KEYS.get(name, name)
    return " ".join(parts), ""


def nearest_town(latitude: float, longitude: float) -> Place:
    def distance(town: Place) -> float:
        north, east = town.position or (0, 0)
        return math.hypot(north - latitude, (east - longitude) * math.cos(math.radians(latitude)))

    return min(_towns(), key=distance)


@cache
def _towns() -> list[Place]:
    """The largest first, as in the table."""
    return [place for place in _table() if place.position]


@cache
def _keys_of(regions: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(key_of, regions))


def place_like(words: str) -> Place | None:
    """The place whose name was misspelt or misheard as `words`."""
    places = known_places()
    closest = process.extractOne(
        key_of(words), places.keys(), scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS
    )
    return places[closest[0]][0] if closest else None


def place_among(words: str) -> Place | None:
    """The longest name among other words. Many towns are common words, so a short name is not enough."""
    parts = [word.removesuffix("'s") for word in words.split()]
    for count in range(min(len(parts), _LONGEST_NAME_WORDS), 0, -1):
        for start in range(len(parts) - count + 1):
            name = " ".join(parts[start : start + count])
            if len(name) > 3 and name in known_places():
                return known_places()[name][0]
    return None


def _parts_of(words: str) -> list[str]:
    return key_of(re.sub(_UNITED_STATES, "united states", words)).split()[: 2 * _LONGEST_NAME_WORDS]


def _listed(parts: list[str]) -> Place | None:
    places = known_places()
    if namesakes := places.get(" ".join(parts)):
        return namesakes[0]
    for count in range(len(parts) - 1, 0, -1):
        town, region = " ".join(parts[:count]), " ".join(parts[count:])
        for place in places.get(town, ()):
            if region in place.within:
                return place
    return None


def _region(key: str) -> Place | None:
    places = known_places()
    if len(key) == 2 and key not in places:  # a state's code
        cities = (place for named in places.values() for place in named if len(place.regions) == 3)
        key = next((place.within[1] for place in cities if place.regions[2].lower() == key), key)
    return next((place for place in places.get(key, ()) if not place.regions), None)
