"""What can be done to the home: which entities can do each thing, by which service, and how it is said."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum, auto

from backchat.skills.home.house import DIMS, HAS_COLOR, HAS_WARMTH, Entity
from backchat.skills.wording import listed

Value = float | str | None


class HomeAction(StrEnum):
    TURN_ON = auto()
    TURN_OFF = auto()
    RUN = auto()
    OPEN = auto()
    CLOSE = auto()
    STOP = auto()
    LOCK = auto()
    UNLOCK = auto()
    ARM = auto()
    DISARM = auto()
    DOCK = auto()
    SET_BRIGHTNESS = auto()
    CHANGE_BRIGHTNESS = auto()
    SET_COLOR = auto()
    SET_KELVIN = auto()
    SET_POSITION = auto()
    SET_SPEED = auto()
    CHANGE_SPEED = auto()
    SET_TEMPERATURE = auto()
    CHANGE_TEMPERATURE = auto()
    SET_MODE = auto()
    SET_HUMIDITY = auto()
    SET_VOLUME = auto()
    CHANGE_VOLUME = auto()
    MUTE = auto()
    UNMUTE = auto()
    PAUSE = auto()
    RESUME = auto()
    NEXT = auto()
    PREVIOUS = auto()


@dataclass(frozen=True)
class _Recipe:
    order: str  # as the user would say it, of `{what}` and `{value}`
    done: str  # its verb, once Home Assistant has taken the call
    # For each domain, the service and the features that it needs, of which any one will do.
    services: dict[str, tuple[str, int]]
    field: str = ""  # the service's field for the value


def _switching(service: str, fan: int, climate: int, player: int) -> dict[str, tuple[str, int]]:
    always = dict.fromkeys(("light", "switch", "input_boolean", "humidifier", "automation"), 0)
    needs = always | {"fan": fan, "climate": climate, "media_player": player, "water_heater": 8}
    return {domain: (service, feature) for domain, feature in needs.items()}


def _player(service: str, feature: int) -> dict[str, tuple[str, int]]:
    return {"media_player": (service, feature)}


# The numbers are the bits of each domain's `supported_features`.
VOLUME_SET, VOLUME_STEP = 4, 1024
_STARTING = {
    "scene": ("turn_on", 0),
    "script": ("turn_on", 0),
    "button": ("press", 0),
    "input_button": ("press", 0),
    "vacuum": ("start", 8192),
    "lawn_mower": ("start_mowing", 1),
    "valve": ("open_valve", 1),
}
_STOPPING = {"script": ("turn_off", 0), "vacuum": ("stop", 8), "lawn_mower": ("pause", 2)}
_THERMOSTATS = {"climate": ("set_temperature", 1 | 2), "water_heater": ("set_temperature", 1)}
_DIMMERS = {"light": ("turn_on", DIMS)}
_FANS = {"fan": ("set_percentage", 1)}
_A = HomeAction
RECIPES = {
    _A.TURN_ON: _Recipe("Turn on {what}", "Turned", _switching("turn_on", 32, 256, 128) | _STARTING),
    _A.TURN_OFF: _Recipe(
        "Turn off {what}",
        "Turned",
        _switching("turn_off", 16, 128, 256) | _STOPPING | {"valve": ("close_valve", 2)},
    ),
    # Turning an automation on only enables it.
    _A.RUN: _Recipe("Start {what}", "Started", {"automation": ("trigger", 0)}),
    _A.OPEN: _Recipe("Open {what}", "Opening", {"cover": ("open_cover", 1), "valve": ("open_valve", 1)}),
    _A.CLOSE: _Recipe("Close {what}", "Closing", {"cover": ("close_cover", 2), "valve": ("close_valve", 2)}),
    _A.STOP: _Recipe(
        "Stop {what}", "Stopped", _STOPPING | {"cover": ("stop_cover", 8), "valve": ("stop_valve", 8)}
    ),
    _A.LOCK: _Recipe("Lock {what}", "Locking", {"lock": ("lock", 0)}),
    _A.UNLOCK: _Recipe("Unlock {what}", "Unlocking", {"lock": ("unlock", 0)}),
    _A.ARM: _Recipe(
        "Arm {what} in {value} mode", "Arming", {"alarm_control_panel": ("alarm_arm_{value}", 0)}
    ),
    _A.DISARM: _Recipe("Disarm {what}", "Disarmed", {"alarm_control_panel": ("alarm_disarm", 0)}),
    _A.DOCK: _Recipe("Dock {what}", "Docking", {"vacuum": ("return_to_base", 16), "lawn_mower": ("dock", 4)}),
    _A.SET_BRIGHTNESS: _Recipe("Set {what} to {value}%", "Set", _DIMMERS, "brightness_pct"),
    _A.CHANGE_BRIGHTNESS: _Recipe("Turn {what} {direction}", "Turned", _DIMMERS, "brightness_pct"),
    _A.SET_COLOR: _Recipe("Set {what} to {value}", "Set", {"light": ("turn_on", HAS_COLOR)}, "rgb_color"),
    _A.SET_KELVIN: _Recipe(
        "Set {what} to {value} kelvin", "Set", {"light": ("turn_on", HAS_WARMTH)}, "color_temp_kelvin"
    ),
    _A.SET_POSITION: _Recipe(
        "Move {what} to {value}% open",
        "Moving",
        {"cover": ("set_cover_position", 4), "valve": ("set_valve_position", 4)},
        "position",
    ),
    _A.SET_SPEED: _Recipe("Set {what} to {value}%", "Set", _FANS, "percentage"),
    _A.CHANGE_SPEED: _Recipe("Turn {what} {direction}", "Turned", _FANS, "percentage"),
    _A.SET_TEMPERATURE: _Recipe("Set {what} to {value} degrees", "Set", _THERMOSTATS, "temperature"),
    _A.CHANGE_TEMPERATURE: _Recipe(
        "Turn {what} {direction} by {value}°", "Turned", _THERMOSTATS, "temperature"
    ),
    _A.SET_MODE: _Recipe("Set {what} to {value}", "Set", {"climate": ("set_hvac_mode", 0)}, "hvac_mode"),
    _A.SET_HUMIDITY: _Recipe(
        "Set {what} to {value}%", "Set", {"humidifier": ("set_humidity", 0)}, "humidity"
    ),
    _A.SET_VOLUME: _Recipe(
        "Set the volume of {what} to {value}%", "Set", _player("volume_set", VOLUME_SET), "volume_level"
    ),
    _A.CHANGE_VOLUME: _Recipe(
        "Turn {what} {direction}", "Turned", _player("volume_set", VOLUME_SET | VOLUME_STEP), "volume_level"
    ),
    _A.MUTE: _Recipe("Mute {what}", "Muted", _player("volume_mute", 8)),
    _A.UNMUTE: _Recipe("Unmute {what}", "Unmuted", _player("volume_mute", 8)),
    _A.PAUSE: _Recipe("Pause {what}", "Paused", _player("media_pause", 1) | {"vacuum": ("pause", 4)}),
    _A.RESUME: _Recipe("Resume {what}", "Resumed", _player("media_play", 16384)),
    _A.NEXT: _Recipe("Skip ahead on {what}", "Skipped", _player("media_next_track", 32)),
    _A.PREVIOUS: _Recipe("Go back on {what}", "Went", _player("media_previous_track", 16)),
}
# For a blind whose slats turn, but which does not travel.
_TILTING = {
    _A.OPEN: ("open_cover_tilt", 16),
    _A.CLOSE: ("close_cover_tilt", 32),
    _A.STOP: ("stop_cover_tilt", 64),
    _A.SET_POSITION: ("set_cover_tilt_position", 128),
}
_TRAVELS = 1 | 2 | 4
# These go to whichever of their players is in use, so there is no need to ask which is meant.
FOLLOW_THE_MUSIC = {
    _A.SET_VOLUME,
    _A.CHANGE_VOLUME,
    _A.MUTE,
    _A.UNMUTE,
    _A.PAUSE,
    _A.RESUME,
    _A.NEXT,
    _A.PREVIOUS,
}
# How far "up" or "down" goes when no amount is said: plain to notice, in percent or degrees.
STEPS = {_A.CHANGE_BRIGHTNESS: 25, _A.CHANGE_SPEED: 33, _A.CHANGE_VOLUME: 10, _A.CHANGE_TEMPERATURE: 1}

_WHITES: dict[Value, str] = {2700: "warm white", 5000: "cool white", 6500: "daylight"}
SHADING = {"awning", "blind", "curtain", "shade", "shutter"}
MOST_NAMED = 3  # a longer list of names is tiring to hear


def service_for(entity: Entity, action: HomeAction) -> str:
    """Empty if the entity cannot do it."""
    service, features = RECIPES[action].services.get(entity.domain, ("", 0))
    if not features or entity.features & features:
        return service
    if entity.domain == "cover" and not entity.features & _TRAVELS:
        service, features = _TILTING[action]
        return service if entity.features & features else ""
    return ""


def can_do(entity: Entity, action: HomeAction) -> bool:
    return bool(service_for(entity, action))


def describe(action: HomeAction, entities: Sequence[Entity], value: Value, is_done: bool = False) -> str:
    """ "Turn on the Bed Light", or once it is done, "Turned on the Bed Light"."""
    recipe = RECIPES[action]
    order, done = recipe.order, recipe.done
    if action is _A.TURN_ON and all(entity.domain in _STARTING.keys() - {"valve"} for entity in entities):
        order, done = "Start {what}", "Started"
    if is_done:
        order = f"{done} {order.partition(' ')[2]}"
    if action is _A.SET_KELVIN and value in _WHITES:
        return order.replace(" kelvin", "").format(what=named(entities), value=_WHITES[value])
    if isinstance(value, str) or value is None:
        return order.format(what=named(entities), value=value)
    shown = abs(value) if action in STEPS else value
    return order.format(what=named(entities), value=f"{shown:g}", direction="up" if value > 0 else "down")


def named(entities: Sequence[Entity], most: int = MOST_NAMED) -> str:
    """ "the Bed Light", or "5 lights in the Office"."""
    if len(entities) <= most:
        return listed([e.name if e.domain in ("scene", "script") else with_article(e.name) for e in entities])
    nouns = {"light": "lights", "fan": "fans", "lock": "locks", "media_player": "players"}
    domains = {"light" if "light" in entity.words else entity.domain for entity in entities}
    counted = f"{len(entities)} {nouns.get(domains.pop(), 'devices') if len(domains) == 1 else 'devices'}"
    for place in entities[0].places:
        if all(place in entity.places for entity in entities):
            name = place.names[0]
            if name.lower() in ("upstairs", "downstairs", "outside"):
                return f"{counted} {name.lower()}"
            return f"{counted} {'on' if place.is_floor else 'in'} {with_article(name)}"
    return counted


def with_article(name: str) -> str:
    """ "Plug 3" and "Emma's Room" take none."""
    return name if re.search(r"\d$|^\w+['\u2019]s\b|^[Tt]he ", name) else f"the {name}"


def is_or_are(entities: Sequence[Entity]) -> str:
    return "are" if len(entities) > 1 or entities[0].name.endswith("s") else "is"
