"""What Home Assistant exposes to voice assistants, and what each thing is called."""

import copy
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

from backchat.skills.home.reach import Reach
from backchat.skills.parsing.numbers import in_digits

Words = tuple[str, ...]

_NO_DEVICES = ("calendar", "todo", "weather")
_COLOR_MODES = {"hs", "xy", "rgb", "rgbw", "rgbww"}
# A light declares these as colour modes. As bits, they can be tested like any other domain's features.
DIMS, HAS_COLOR, HAS_WARMTH = 1, 2, 4


def plain_words(text: str) -> Words:
    """ "Zoë's Lamp Two" is ("zoes", "lamp", "2")."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    unaccented = re.sub("[\u0300-\u036f'\u2019]", "", decomposed)
    return tuple(in_digits(" ".join(re.findall(r"\d+\.\d+|[^\W_]+", unaccented))).split())


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def singular(word: str) -> str:
    if word.endswith(("ches", "shes", "xes")):
        return word[:-2]
    return word if len(word) < 3 or word.endswith("ss") else word.removesuffix("s")


def singulars(words: Iterable[str]) -> Words:
    return tuple(map(singular, words))


@dataclass(frozen=True)
class HomePlace:
    """An area or a floor."""

    names: tuple[str, ...]  # its name, then its aliases
    is_floor: bool = False

    @cached_property
    def spellings(self) -> list[Words]:
        """In the singular."""
        return [singulars(plain_words(name)) for name in self.names]


@dataclass(frozen=True)
class Entity:
    id: str
    names: tuple[str, ...]  # its name, then its aliases
    places: tuple[HomePlace, ...] = ()  # its area, then that area's floor
    device_class: str = ""
    features: int = 0
    other_names: tuple[str, ...] = ()  # Those that nobody says: its device's, and the one it came with.
    reach: "tuple[Entity, ...]" = field(default=(), hash=False)  # Whatever else it may move, exposed or not.

    @cached_property
    def spellings(self) -> list[Words]:
        return [plain_words(name) for name in self.names]

    @cached_property
    def words(self) -> frozenset[str]:
        """Those of all its names, in the singular."""
        return frozenset(word for name in self.spellings for word in singulars(name))

    @property
    def name(self) -> str:
        return self.names[0]

    @cached_property
    def domain(self) -> str:
        return self.id.partition(".")[0]


@dataclass(frozen=True)
class EntityState:
    """Its fields have the names that Home Assistant's response templates use."""

    entity_id: str
    name: str
    domain: str
    state: str
    attributes: dict[str, Any]
    last_changed: str = ""

    @property
    def state_with_unit(self) -> str:
        return f"{self.state} {self.attributes.get('unit_of_measurement', '')}".strip()

    @property
    def is_available(self) -> bool:
        return self.state != "unavailable"


class House:
    """A picture of the home, without its states. `room` names the area that Backchat stands in."""

    def __init__(
        self,
        entities: Iterable[Entity] = (),
        places: Iterable[HomePlace] = (),
        room: str = "",
        language: str = "en",
        time_zone: str = "UTC",
        temperature_unit: str = "°C",
        position: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        self.position = position  # its latitude and longitude
        self.language, self.time_zone, self.temperature_unit = language, time_zone, temperature_unit
        self.entities = {entity.id: entity for entity in entities}
        self.places = tuple(places)
        self.places_by_name = {name: place for place in self.places for name in place.spellings}
        self.room = self.places_by_name.get(singulars(plain_words(room)))
        self.original = self  # the same for every room's view, so that what is worked out from it is shared
        devices = [entity for entity in self.entities.values() if entity.domain not in _NO_DEVICES]
        entity_names = {singulars(name) for entity in devices for name in entity.spellings}
        self.names = entity_names | set(self.places_by_name)
        self.words = set().union(*self.places_by_name, *(entity.words for entity in devices))

    def seen_from(self, area: str) -> "House":
        """The same picture, for a user who stands in that area."""
        view = copy.copy(self)
        view.room = self.places_by_name.get(singulars(plain_words(area)))
        return view

    @cached_property
    def phrases(self) -> str:
        """Every name between spaces, for finding a run of words in any of them."""
        return "|".join(f" {' '.join(name)} " for name in self.names)

    def is_same_as(self, other: "House") -> bool:
        parts = ("language", "time_zone", "temperature_unit", "entities", "places")
        return all(getattr(self, part) == getattr(other, part) for part in parts)

    def of_domain(self, *domains: str) -> list[Entity]:
        return [entity for entity in self.entities.values() if entity.domain in domains]


def read_house(ask: Callable[..., Any], room: str) -> House:
    """`ask` sends one command of Home Assistant's WebSocket API, and returns its result."""
    exposure = ask("homeassistant/expose_entity/list")["exposed_entities"]
    exposed = {entity_id for entity_id, assistants in exposure.items() if assistants.get("conversation")}
    attributes_by_id = {state["entity_id"]: state["attributes"] for state in ask("get_states")}
    entries = ask("config/entity_registry/get_entries", entity_ids=list(attributes_by_id))
    devices = {device["id"]: device for device in ask("config/device_registry/list")}
    floors = {
        floor["floor_id"]: HomePlace(_names(floor["name"], floor), is_floor=True)
        for floor in ask("config/floor_registry/list")
    }
    places = list(floors.values())
    places_of_area = {}
    for listed in ask("config/area_registry/list"):
        area = HomePlace(_names(listed["name"], listed))
        floor = floors.get(listed.get("floor_id"))
        places_of_area[listed["area_id"]] = (area, floor) if floor else (area,)
        places.append(area)

    @cache
    def read_entity(entity_id: str) -> Entity:
        attributes = attributes_by_id.get(entity_id, {})
        entry = entries.get(entity_id) or {}  # an entity without a unique id has none
        is_light = entity_id.startswith("light.")
        return Entity(
            entity_id,
            _names(str(attributes.get("friendly_name") or entity_id.partition(".")[2]), entry),
            places_of_area.get(_area_id(entry, devices), ()),
            str(attributes.get("device_class") or ""),
            _light_features(attributes) if is_light else int(attributes.get("supported_features") or 0),
            _other_names(entry, devices),
        )

    reach = Reach(ask, attributes_by_id, entries)
    entities = [
        replace(read_entity(entity_id), reach=tuple(map(read_entity, reach.of(entity_id))))
        for entity_id in attributes_by_id
        if entity_id in exposed
    ]
    config = ask("get_config")
    temperature_unit = config["unit_system"]["temperature"]
    position = (config.get("latitude") or 0.0, config.get("longitude") or 0.0)
    return House(entities, places, room, config["language"], config["time_zone"], temperature_unit, position)


def _other_names(entry: Mapping[str, Any], devices: Mapping[Any, Mapping[str, Any]]) -> tuple[str, ...]:
    device = devices.get(entry.get("device_id"), {})
    names = (entry.get("original_name"), device.get("name_by_user"), device.get("name"))
    return tuple(str(name) for name in names if name)


def _names(name: str, entry: Mapping[str, Any]) -> tuple[str, ...]:
    """Among an entity's aliases, null stands for its name."""
    return tuple(dict.fromkeys([name, *filter(None, entry.get("aliases", ()))]))


def _area_id(entry: Mapping[str, Any], devices: Mapping[Any, Mapping[str, Any]]) -> Any:
    device = devices.get(entry.get("device_id"), {})
    parent = devices.get(device.get("parent_device_id"), {})
    return entry.get("area_id") or device.get("area_id") or parent.get("area_id")


def _light_features(attributes: Mapping[str, Any]) -> int:
    modes = set(attributes.get("supported_color_modes") or ())
    features = DIMS if modes - {"onoff"} else 0
    if modes & _COLOR_MODES:
        features |= HAS_COLOR | HAS_WARMTH  # Home Assistant mixes a warmth from colours
    if "color_temp" in modes:
        features |= HAS_WARMTH
    return features
