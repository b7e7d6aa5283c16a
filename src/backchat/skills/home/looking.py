"""Puts the state of the home into English."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from backchat.skills.home.actions import MOST_NAMED, is_or_are, named
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.home.request import Aspect, Look
from backchat.skills.wording import listed, sentence

_MOST_READINGS = 4  # more is tiring to hear
_MOST_LISTED = 8  # names, when it is the names that were asked for
# What "on" and "off" mean for each class of binary sensor.
_SENSED = {
    **dict.fromkeys(("door", "garage_door", "window", "opening"), ("open", "closed")),
    **dict.fromkeys(("motion", "occupancy", "presence"), ("detecting someone", "clear")),
    "lock": ("unlocked", "locked"),
    "moisture": ("wet", "dry"),
}
_STATES = {
    "heat": "set to heat",
    "cool": "set to cool",
    "heat_cool": "set to heat or cool",
    "not_home": "away",
    "unknown": "in an unknown state",
    "unavailable": "out of reach",
}
# The states to which "yes" or "no" is a true answer, as pairs of opposites.
_OPPOSITES = ({"on", "off"}, {"open", "closed"}, {"locked", "unlocked"})


def report(home: HomeConnection, entities: Sequence[Entity], look: Look) -> str:
    asked = look.state
    by_reading: dict[str, list[Entity]] = defaultdict(list)
    for entity, state in zip(entities, home.states(entities), strict=True):
        by_reading[_reading(_in_scale(state, look.scale, home), look.about, asked)].append(entity)
    if look.wants_names and asked in by_reading:
        # Those that are known to be otherwise go unsaid, but not those that are out of reach.
        unsure = [
            reading for reading in by_reading if reading != asked and {reading, asked} not in _OPPOSITES
        ]
        parts = [_statement(by_reading[reading], reading) for reading in unsure[:_MOST_READINGS]]
        return " ".join([_statement(by_reading[asked], asked, _MOST_LISTED), *parts])
    readings = sorted(by_reading, key=lambda reading: reading != asked)[:_MOST_READINGS]
    told = " ".join(_statement(by_reading[reading], reading) for reading in readings)
    if untold := len(entities) - sum(len(by_reading[reading]) for reading in readings):
        return f"{told} I left out {untold} more."
    if len(readings) > 1:
        return told
    told = f"All {told}" if told[0].isdigit() else told
    if readings[0] == asked:
        return f"Yes. {told}"
    return f"No. {told}" if {readings[0], asked} in _OPPOSITES and not look.wants_names else told


def _in_scale(state: EntityState, scale: str, home: HomeConnection) -> EntityState:
    """With its temperatures converted, if another scale was asked for."""
    home_scale = home.house.temperature_unit if home.house else ""
    own = home_scale if state.domain == "climate" else state.attributes.get("unit_of_measurement")
    if {own, scale} != {"°C", "°F"}:
        return state

    def converted(value: Any) -> Any:
        with suppress(TypeError, ValueError):
            return float(value) * 1.8 + 32 if scale == "°F" else (float(value) - 32) / 1.8
        return value

    changed = {name: converted(state.attributes.get(name)) for name in ("current_temperature", "temperature")}
    return replace(state, state=str(converted(state.state)), attributes=state.attributes | changed)


def _statement(entities: list[Entity], reading: str, most_named: int = MOST_NAMED) -> str:
    return sentence(f"{named(entities, most_named)} {is_or_are(entities)} {reading}")


def _reading(state: EntityState, about: Aspect, asked: str) -> str:
    attributes = state.attributes
    if state.state in ("unavailable", "unknown"):
        return _STATES[state.state]
    if unit := attributes.get("unit_of_measurement"):
        return _measure(state.state, unit)
    if about == "temperature" or (about == "state" and not asked and state.domain == "climate"):
        now, target = attributes.get("current_temperature"), attributes.get("temperature")
        parts = [] if now is None else [f"at {_number(now)} degrees"]
        parts += ["off"] if state.state == "off" else [] if target is None else [f"set to {_number(target)}"]
        if parts:
            return listed(parts)
    if about == "humidity" and attributes.get("current_humidity") is not None:
        return f"at {_number(attributes['current_humidity'])}% humidity"
    if about == "brightness" and attributes.get("brightness") is not None:
        return f"at {round(attributes['brightness'] / 2.55)}%"
    if about == "volume" and attributes.get("volume_level") is not None:
        return f"at {round(attributes['volume_level'] * 100)}%"
    if state.domain == "binary_sensor":
        on, off = _SENSED.get(attributes.get("device_class", ""), ("on", "off"))
        return on if state.state == "on" else off
    return _STATES.get(state.state, state.state.replace("_", " "))


def _measure(value: str, unit: str) -> str:
    if unit.startswith("°"):
        return f"{_number(value)} degrees"
    return f"{_number(value)}%" if unit == "%" else f"{_number(value)} {unit}"


def _number(value: Any) -> str:
    try:
        return f"{float(value):.1f}".removesuffix(".0") if abs(float(value)) >= 1 else f"{float(value):.3g}"
    except ValueError:
        return str(value)
