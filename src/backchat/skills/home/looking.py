"""Puts the state of the home into English."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from backchat.skills.home.actions import named
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.home.request import Aspect
from backchat.skills.wording import listed, sentence

_MOST_READINGS = 4  # more is tiring to hear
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


def report(home: HomeConnection, entities: Sequence[Entity], about: Aspect, asked: str = "") -> str:
    """`asked` is the state in a question such as "is it open?"."""
    states = home.states(entities)
    by_reading: dict[str, list[Entity]] = defaultdict(list)
    for entity, state in zip(entities, states, strict=True):
        by_reading[_reading(state, about, asked)].append(entity)
    readings = sorted(by_reading, key=lambda reading: reading != asked)[:_MOST_READINGS]
    told = " ".join(_statement(by_reading[reading], reading) for reading in readings)
    if untold := len(entities) - sum(len(by_reading[reading]) for reading in readings):
        return f"{told} I left out {untold} more."
    if len(readings) == 1 and readings[0] == asked:
        return f"Yes. {told}"
    if len(readings) == 1 and {readings[0], asked} in _OPPOSITES:
        return f"No. {told}"
    return told


def _statement(entities: list[Entity], reading: str) -> str:
    is_plural = len(entities) > 1 or entities[0].name.endswith("s")
    return sentence(f"{named(entities)} {'are' if is_plural else 'is'} {reading}")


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
