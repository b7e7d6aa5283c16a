"""Which change puts a device back as it was."""

from collections.abc import Sequence

from backchat.skills.home.actions import HomeAction, Value, can_do
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.home.ways_in import WaysIn

_A = HomeAction
_PAIRS = (
    (_A.TURN_ON, _A.TURN_OFF),
    (_A.OPEN, _A.CLOSE),
    (_A.LOCK, _A.UNLOCK),
    (_A.ARM, _A.DISARM),
    (_A.MUTE, _A.UNMUTE),
    (_A.PAUSE, _A.RESUME),
)
OPPOSITES = {one: other for pair in _PAIRS for one, other in (pair, pair[::-1])}
# For each change of a setting: the action that sets it, its attribute, and that attribute's size in the
# action's unit.
_SETTINGS = {
    **dict.fromkeys((_A.SET_BRIGHTNESS, _A.CHANGE_BRIGHTNESS), (_A.SET_BRIGHTNESS, "brightness", 100 / 255)),
    **dict.fromkeys((_A.SET_SPEED, _A.CHANGE_SPEED), (_A.SET_SPEED, "percentage", 1)),
    **dict.fromkeys((_A.SET_TEMPERATURE, _A.CHANGE_TEMPERATURE), (_A.SET_TEMPERATURE, "temperature", 1)),
    **dict.fromkeys((_A.SET_VOLUME, _A.CHANGE_VOLUME), (_A.SET_VOLUME, "volume_level", 100)),
    **dict.fromkeys((_A.SET_COLOR, _A.SET_KELVIN), (_A.SET_KELVIN, "color_temp_kelvin", 1)),
    **dict.fromkeys((_A.OPEN, _A.CLOSE, _A.SET_POSITION), (_A.SET_POSITION, "current_position", 1)),
    _A.SET_HUMIDITY: (_A.SET_HUMIDITY, "humidity", 1),
}
# The action that brings a device to each state.
_REACHED_BY = {"off": _A.TURN_OFF, "open": _A.OPEN, "closed": _A.CLOSE, "locked": _A.LOCK}
_REACHED_BY |= {"unlocked": _A.UNLOCK, "docked": _A.DOCK, "cleaning": _A.TURN_ON, "on": _A.TURN_ON}
_ONE_WAY = ("scene", "script", "button", "input_button", "alarm_control_panel")


def can_undo(action: HomeAction, entities: Sequence[Entity], ways_in: WaysIn) -> bool:
    """Taking something back never opens a way in, so "lock the door" stays done."""
    reverse = _A.OPEN if action is _A.SET_POSITION else OPPOSITES.get(action)
    if reverse is None and action not in (*_SETTINGS, _A.SET_MODE):
        return False
    is_way_in = reverse is not None and any(ways_in.opened_by(reverse, entity) for entity in entities)
    return not is_way_in and all(entity.domain not in _ONE_WAY for entity in entities)


def reversal(action: HomeAction, entity: Entity, before: EntityState) -> tuple[HomeAction, Value] | None:
    """What takes back an action on an entity that was in that state. None if the state does not tell."""
    found = _reversal(action, before)
    if found and not can_do(entity, found[0]):
        found = (_REACHED_BY[before.state], None) if before.state in _REACHED_BY else None
    return found if found and can_do(entity, found[0]) else None


def _reversal(action: HomeAction, before: EntityState) -> tuple[HomeAction, Value] | None:
    attributes = before.attributes
    if before.domain == "climate" and action in (_A.TURN_ON, _A.TURN_OFF, _A.SET_MODE):
        return _A.SET_MODE, before.state
    if action in (_A.MUTE, _A.UNMUTE):
        return _A.MUTE if attributes.get("is_volume_muted") else _A.UNMUTE, None
    if action in (_A.PAUSE, _A.RESUME) and before.domain == "media_player":
        return _A.RESUME if before.state == "playing" else _A.PAUSE, None
    is_unlit = before.state == "off" and before.domain in ("light", "fan")
    if action in _SETTINGS and not is_unlit:
        setter, attribute, size = _SETTINGS[action]
        if attributes.get(attribute) is not None:
            return setter, float(attributes[attribute]) * size
        if setter is _A.SET_KELVIN and attributes.get("rgb_color"):
            return _A.SET_COLOR, "#" + bytes(attributes["rgb_color"]).hex()
        if setter is _A.SET_TEMPERATURE and attributes.get("target_temp_low") is not None:
            return setter, (attributes["target_temp_low"] + attributes["target_temp_high"]) / 2
        if setter is not _A.SET_POSITION:
            return None
    if before.state in _REACHED_BY:
        return _REACHED_BY[before.state], None
    return (_A.TURN_ON, None) if before.domain == "media_player" else None
