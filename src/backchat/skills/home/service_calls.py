"""Turns an action on one entity into calls of Home Assistant's services, given the entity's state."""

import math
from typing import Any

from PIL import ImageColor

from backchat.errors import BackchatError
from backchat.skills.home.actions import RECIPES, HomeAction, service_for
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.home.players import volume_calls

_A = HomeAction
ServiceCall = tuple[str, dict[str, Any]]  # The service's name within the entity's domain, and its data.


def service_calls(action: HomeAction, entity: Entity, state: EntityState, value: Any) -> list[ServiceCall]:
    """Raises `BackchatError` where Home Assistant would take the call and not do what was asked."""
    if action is _A.CHANGE_VOLUME:
        return volume_calls(entity, state, value)
    service = service_for(entity, action).format(value=value)
    if service == "set_cover_tilt_position":
        return [(service, {"tilt_position": value})]
    return [(service, _service_data(action, state, value))]


def _service_data(action: HomeAction, state: EntityState, value: Any) -> dict[str, Any]:
    attributes = state.attributes
    match action:
        case _A.MUTE | _A.UNMUTE:
            return {"is_volume_muted": action is _A.MUTE}
        case _A.SET_TEMPERATURE | _A.CHANGE_TEMPERATURE:
            return _thermostat_data(action, state, value)
        case _A.CHANGE_BRIGHTNESS:
            # Down never goes as far as off.
            value = min(100, max(1, round((attributes.get("brightness") or 0) / 2.55 + value)))
        case _A.SET_SPEED:
            value = nearest_fan_percent(state, value)
        case _A.CHANGE_SPEED:
            value = _changed_fan_percent(state, value)
        case _A.SET_VOLUME:
            value = value / 100
        case _A.SET_COLOR:
            value = _rgb(value)
        case _A.SET_MODE:
            modes = attributes.get("hvac_modes", ())
            if value not in modes:
                raise BackchatError(f"The {state.name} has no {value} mode.")
    field = RECIPES[action].field
    return {field: value} if field else {}


def _rgb(color: str) -> list[int]:
    """Home Assistant would show white for a name that it does not know. Its names are those of CSS."""
    try:
        return list(ImageColor.getrgb(color.lower().replace(" ", "").replace("navyblue", "navy"))[:3])
    except ValueError:
        raise BackchatError(f"I don't know the colour {color}.") from None


def nearest_fan_percent(fan: EntityState, percent: float) -> int:
    """Home Assistant rounds a percentage up to the fan's next speed, so 67% of three speeds is the top."""
    speeds = _speed_count(fan)
    speed = max(1, round(percent * speeds / 100)) if percent else 0
    return speed * 100 // speeds


def _changed_fan_percent(fan: EntityState, change_percent: float) -> int:
    """It moves by at least one speed, and down never goes as far as off."""
    percent = fan.attributes.get("percentage") if fan.state == "on" else 0
    if percent is None:
        raise BackchatError(f"The {fan.name} doesn't say how fast it is going.")
    speeds = _speed_count(fan)
    speed = round(percent * speeds / 100)
    steps = max(1, round(abs(change_percent) * speeds / 100))
    if change_percent > 0:
        if speed >= speeds:
            raise BackchatError(f"The {fan.name} is at its highest speed already.")
        return min(speeds, speed + steps) * 100 // speeds
    if speed <= 1:
        raise BackchatError(f"The {fan.name} is {'at its lowest speed' if percent else 'off'} already.")
    return max(1, speed - steps) * 100 // speeds


def _speed_count(fan: EntityState) -> int:
    return min(100, round(100 / float(fan.attributes.get("percentage_step") or 1)))


def _thermostat_data(action: HomeAction, state: EntityState, value: float) -> dict[str, Any]:
    """One that holds a range has the range moved, so that its middle is the temperature."""
    attributes = state.attributes
    low, high = attributes.get("target_temp_low"), attributes.get("target_temp_high")
    has_range = attributes.get("temperature") is None and low is not None and high is not None
    target: Any = attributes.get("temperature")
    if has_range:
        target = (attributes["target_temp_low"] + attributes["target_temp_high"]) / 2
    if action is _A.CHANGE_TEMPERATURE:
        if target is None:
            raise BackchatError(f"The {state.name} has no temperature set.")
        value += target
    least, most = attributes.get("min_temp", -math.inf), attributes.get("max_temp", math.inf)
    if not least <= value <= most:
        raise BackchatError(f"The {state.name} only goes from {least:g} to {most:g} degrees.")
    if has_range:
        return {key: attributes[key] + value - target for key in ("target_temp_low", "target_temp_high")}
    return {"temperature": value}
