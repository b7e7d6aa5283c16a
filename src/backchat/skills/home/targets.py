"""Finds the entities that a few English words mean, such as "the lamps in the office"."""

from collections.abc import Sequence
from dataclasses import dataclass

from backchat.skills.home.actions import RECIPES, SHADING, HomeAction, can_do, with_article
from backchat.skills.home.house import Entity, HomePlace, House, Words, singular, singulars, word_set
from backchat.skills.home.request import Aim, Change, Look, Target, Wish


def _kinds(words: str, *domains_and_classes: str) -> dict[str, set[str]]:
    return {word: set(domains_and_classes) for word in words.split()}


# What people call each domain or class. A thing that has the word in its name, or is so classed, comes first.
KINDS = {
    **_kinds("light lighting lamp bulb", "light"),
    **_kinds("fan", "fan"),
    **_kinds("switch plug socket outlet", "switch"),
    **_kinds("blind shade curtain drape shutter awning cover", *SHADING),
    **_kinds("window", "window"),
    **_kinds("door", "door", "garage", "garage_door", "lock"),
    **_kinds("gate", "gate"),
    **_kinds("garage", "garage", "garage_door"),
    **_kinds("lock deadbolt", "lock"),
    **_kinds("thermostat heating heat heater radiator furnace ac aircon cooling hvac", "climate"),
    **_kinds("boiler", "water_heater"),
    **_kinds("humidifier", "humidifier"),
    **_kinds("tv television telly", "tv"),
    **_kinds("speaker player stereo", "media_player"),
    **_kinds("vacuum roomba hoover", "vacuum"),
    **_kinds("mower lawnmower", "lawn_mower"),
    **_kinds("alarm security system", "alarm_control_panel"),
    **_kinds("scene", "scene"),
    **_kinds("script routine", "script"),
    **_kinds("automation", "automation"),
    **_kinds("sensor", "sensor", "binary_sensor"),
    **_kinds("valve", "valve"),
    **_kinds("everything", "light", "fan", "media_player"),  # not switches, one of which feeds the freezer
}
_OUTDOORS = word_set("outside outdoor exterior garden yard backyard patio porch terrace")
_SAME_THING = {"outside": _OUTDOORS, "outdoor": _OUTDOORS, "tv": {"television"}, "television": {"tv"}}
_HOLD_LIGHTS = word_set("tree christmas xmas lamp")
_EVERY = word_set("all every both each any everywhere house home flat apartment property")
_HERE = {"here", "room"}
SCOPE_WORDS = _EVERY | _HERE | {"outside", "outdoor"}
_BY_WHOLE_NAME = ("scene", "script", "automation")  # "time" must not run Party Time
# Words that hardly anyone says to an assistant except about a home.
_ONLY_IN_HOMES = word_set(
    "light lighting lamp bulb fan plug socket outlet blind shade curtain drape shutter awning door "
    "gate garage deadbolt thermostat heating heat heater furnace ac aircon boiler humidifier tv television "
    "telly vacuum roomba hoover lawnmower"
)
ROOM_TEMPERATURES = {"°C": (14, 26), "°F": (58, 79)}
_NEVER_LOOKED_AT = ("scene", "todo", "weather", "button", "calendar")


@dataclass(frozen=True)
class Selection:
    entities: tuple[Entity, ...] = ()
    is_ambiguous: bool = False  # one of them is meant, and the words do not say which


def is_of_a_home(words: Words, house: House) -> bool:
    stems = singulars(words)
    return not _ONLY_IN_HOMES.isdisjoint(stems) or stems in house.names or bool(place_in(words, house))


def described(words: Words, house: House) -> str:
    """Such as "fan in the Office"."""
    place, rest = _take_place(words, house)
    thing = " ".join(word for word in rest if word not in _EVERY) or "device"
    return f"{thing} in {with_article(place.names[0])}" if place else thing


def place_in(words: Words, house: House) -> Words:
    """The name of the area or floor that they hold, if any."""
    place, _ = _take_place(words, house)
    return place.spellings[0] if place else ()


def select_for(aim: Aim | None, target: Target | None, house: House) -> tuple[Wish | Look | None, Selection]:
    """The devices to look at, or the first wish that some of the devices can grant, with those devices."""
    target = target or Target()
    if isinstance(aim, Look):
        return aim, Selection(_looked_at(aim, target, house))
    wishes = aim.wishes if isinstance(aim, Change) else ()
    for wish in sorted(wishes, key=lambda wish: not _is_a_room_temperature(wish, house)):
        if wish.action is HomeAction.SET_KELVIN and wish is not wishes[0] and _is_a_room(target, house):
            continue  # a room that should be warmer is cold, whatever its lights could do
        selection = _changed_by(wish, target, house)
        if selection.entities:
            return wish, selection
    return None, Selection()


def _is_a_room(target: Target, house: House) -> bool:
    return not target.ids and set(_take_place(target.words, house)[1]) <= _HERE


def _is_a_room_temperature(wish: Wish, house: House) -> bool:
    """ "Set the bedroom to 19" is for its radiator, and "to 50" for its lights."""
    coolest, warmest = ROOM_TEMPERATURES.get(house.temperature_unit, (0, 0))
    is_temperature = wish.action is HomeAction.SET_TEMPERATURE
    return is_temperature and isinstance(wish.value, float) and coolest <= wish.value <= warmest


def _changed_by(wish: Wish, target: Target, house: House) -> Selection:
    able = [entity for entity in house.entities.values() if can_do(entity, wish.action)]
    if target.ids:
        return Selection(tuple(entity for entity in able if entity.id in target.ids))
    if not target.words and (wish.needs_target or target.is_pronoun):
        return Selection()
    if not target.words:  # "the temperature" is the room's, not the hot water's
        able = [entity for entity in able if entity.domain != "water_heater"]
    # A place alone stands for its lights, if the action suits lights.
    return select(target.words, able, house, "light" if "light" in RECIPES[wish.action].services else "")


def _looked_at(look: Look, target: Target, house: House) -> tuple[Entity, ...]:
    if target.ids:
        return tuple(entity for entity in house.entities.values() if entity.id in target.ids)
    able = [entity for entity in house.entities.values() if _tells(entity, look)]
    if look.about in ("temperature", "humidity") and set(target.words) <= _EVERY | _HERE:
        indoors = [entity for entity in able if not entity.words & {"outside", "outdoor"}]
        here = [entity for entity in indoors if house.room in entity.places]
        heaters = [entity for entity in indoors if entity.domain == "climate"]
        return tuple(here or _nearest(heaters, house, wants_several=False).entities or indoors)
    words = target.words or ("everything",)
    if look.state not in ("on", "off"):  # "everything" that is locked is not the lights
        words = tuple("all" if word == "everything" else word for word in words)
    return select(words, able, house).entities


def _tells(entity: Entity, look: Look) -> bool:
    if look.about in ("temperature", "humidity"):
        domains = ("climate", "water_heater") if look.about == "temperature" else ("humidifier",)
        return entity.domain in domains or entity.device_class == look.about or look.about in entity.words
    if look.about == "presence":
        return entity.domain == "person" or entity.device_class in ("motion", "occupancy", "presence")
    if look.about != "state":
        return entity.domain == ("light" if look.about == "brightness" else "media_player")
    if look.state in ("locked", "unlocked"):
        return "lock" in (entity.domain, entity.device_class)
    if look.state in ("open", "closed"):
        is_opening = entity.domain == "binary_sensor" and entity.device_class not in ("motion", "moisture")
        return is_opening or entity.domain in ("cover", "valve", "lock")
    if look.wants_names:
        return can_do(entity, HomeAction.TURN_OFF) and entity.domain not in _BY_WHOLE_NAME
    return entity.domain not in _NEVER_LOOKED_AT


def select(words: Words, candidates: Sequence[Entity], house: House, place_means: str = "") -> Selection:
    """`place_means` is the domain that is meant where only a place is named, as in "turn off the kitchen"."""
    place, rest = _take_place(words, house)
    exact = [entity for entity in candidates if words in entity.spellings]
    in_place = [entity for entity in candidates if place is None or _is_in(entity, place)]
    scope = {word for word in rest if word in _EVERY | _HERE}
    rest = tuple(word for word in rest if word not in scope)
    if not rest and place_means:
        in_place = [entity for entity in in_place if entity.domain == place_means]
        exact = [] if in_place else exact
    if exact:
        return _nearest(exact, house, wants_several=False)
    found = _described_by(rest, in_place)
    is_plural = singulars(rest) != rest or bool({"everything", "lighting"} & set(rest))
    are_locks = all(entity.domain == "lock" for entity in found)
    is_everything = rest == ("everything",) and not scope
    if scope & _EVERY or is_everything or (is_plural and are_locks and not scope):
        return Selection(tuple(found))
    if place:
        # "The bedroom light" is however many bulbs light the bedroom.
        is_lighting = singulars(rest) == ("light",)
        return Selection(tuple(found), len(found) > 1 and bool(rest) and not (is_plural or is_lighting))
    if scope:
        here = [entity for entity in found if house.room in entity.places]
        if not here and all(entity.domain == "climate" for entity in found):  # the house's heating serves it
            return _nearest(found, house, wants_several=False)
        return Selection(tuple(here)) if house.room else Selection(tuple(found), len(found) > 1)
    if is_plural and len(rest) > 1 and not any(house.room in entity.places for entity in found):
        return Selection(tuple(found))  # "the outside lights" are all of them, wherever Backchat stands
    return _nearest(found, house, wants_several=is_plural or (not rest and place_means == "light"))


def _nearest(found: list[Entity], house: House, wants_several: bool) -> Selection:
    """With no place named, the room that Backchat stands in is meant, or the house if it stands in none."""
    here = [entity for entity in found if house.room in entity.places]
    if here:
        are_lights = all(entity.domain == "light" for entity in here)
        return Selection(tuple(here), len(here) > 1 and not (wants_several or are_lights))
    # A house's heating is set at its thermostat, whatever other radiators it has.
    mains = [entity for entity in found if entity.domain == "climate" and "thermostat" in entity.words]
    if len(mains) == 1 and not wants_several and all(entity.domain == "climate" for entity in found):
        return Selection(tuple(mains))
    return Selection(tuple(found), len(found) > 1 and (bool(house.room) or not wants_several))


def _take_place(words: Words, house: House) -> tuple[HomePlace | None, Words]:
    stems = singulars(words)
    for length in range(len(words), 0, -1):
        for start in range(len(words) - length + 1):
            if place := house.places_by_name.get(stems[start : start + length]):
                return place, words[:start] + words[start + length :]
    return None, words


def _is_in(entity: Entity, place: HomePlace) -> bool:
    """One that has been given no area may still be named after one."""
    if entity.places:
        return place in entity.places
    return any(entity.words.issuperset(name) for name in place.spellings)


def _described_by(words: Words, entities: list[Entity]) -> list[Entity]:
    stems = singulars(words)
    found = [e for e in entities if e.domain not in _BY_WHOLE_NAME or _is_whole_name(stems, e)]
    # The words that are no kind go first, so that "desk lamp" finds the Desk Light beside a Floor Lamp.
    for word in sorted(stems, key=lambda word: word in KINDS):
        literal = [entity for entity in found if _answers_to(word, entity)]
        kinds = KINDS.get(word, set())
        of_kind = [entity for entity in found if {entity.domain, entity.device_class} & kinds]
        # "Lock the doors" must not pass over a lock that is called Deadbolt.
        are_locks = word == "door" and all(entity.domain == "lock" for entity in found)
        # The Christmas Tree's plug is "the Christmas tree lights".
        is_of_a_plug = word == "light" and len(stems) > 1
        plugs = [e for e in found if is_of_a_plug and e.domain == "switch" and e.words & _HOLD_LIGHTS]
        # A room's main light is seldom named for the ceiling.
        mains = [e for e in found if word == "ceiling" and e.domain == "light" and "lamp" not in e.words]
        found = of_kind if are_locks else literal or of_kind or plugs or mains
    whole = [entity for entity in found if stems in map(singulars, entity.spellings)]
    return whole if whole and stems == words else found


def _answers_to(word: str, entity: Entity) -> bool:
    """A word that is no kind of thing may be of its room's name: "Emma's light" is in Emma's Room."""
    rooms = {each for area in entity.places[:1] for name in area.spellings for each in name}
    own = entity.words | {entity.domain, entity.device_class} | (set() if word in KINDS else rooms)
    return word in own or not own.isdisjoint(_SAME_THING.get(word, ()))


def _is_whole_name(stems: Words, entity: Entity) -> bool:
    return any(set(map(singular, name)) <= set(stems) for name in entity.spellings)
