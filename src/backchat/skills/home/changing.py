"""Carries out an action, and reports only what Home Assistant took."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.home.actions import FOLLOW_THE_MUSIC, RECIPES, STEPS, HomeAction, Value, describe, named
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.wording import sentence

_A = HomeAction
_TAKE_WORDS = {_A.SET_COLOR, _A.SET_MODE, _A.ARM, _A.PLAY}
_RANGES = {_A.SET_KELVIN: (1000, 12000), _A.SET_TEMPERATURE: (-100, 1000)} | dict.fromkeys(STEPS, (-100, 100))
_PAUSED_TOGETHER = timedelta(seconds=5)


def checked_value(action: HomeAction, value: Value) -> Value:
    if action is _A.ARM:
        if value not in (None, "away", "home", "night"):
            raise BackchatError("The alarm's modes are away, home and night.")
        return value or "away"
    if action in _TAKE_WORDS:
        if not isinstance(value, str) or not value.strip():
            raise BackchatError("That needs a word for its value.")
        return value
    if not RECIPES[action].field:
        return None
    low, high = _RANGES.get(action, (0, 100))
    try:
        number = math.nan if value is None else float(value)
    except ValueError:
        number = math.nan
    if not low <= number <= high:
        raise BackchatError(f"That needs a number from {low} to {high}.")
    return number


def carry_out(home: HomeConnection, action: HomeAction, entities: Sequence[Entity], value: Value) -> str:
    """`value` has been through `checked_value`."""
    by_id = {entity.id: entity for entity in entities}
    states = home.states(entities)
    # Home Assistant skips an unavailable entity, and still reports success.
    available = [state for state in states if state.is_available]
    if not available:
        raise BackchatError(sentence(f"{named(entities)} can't be reached"))
    chosen = _in_use(action, available)
    if action is _A.PLAY:
        return _play(home, by_id[chosen[0].entity_id], str(value))
    _call_services(home, action, chosen, value, by_id)
    changed = [by_id[state.entity_id] for state in chosen]
    if action in (_A.LOCK, _A.UNLOCK):
        _require_unjammed(home, action, changed)
    report = describe(action, changed, value, is_done=True) + "."
    missed = [by_id[state.entity_id] for state in states if not state.is_available]
    if missed and action not in FOLLOW_THE_MUSIC:
        return f"{report} I couldn't reach {named(missed)}."
    return report


def _require_unjammed(home: HomeConnection, action: HomeAction, locks: list[Entity]) -> None:
    """A lock that jams does not make its call fail."""
    jammed = [lock for lock, state in zip(locks, home.states(locks), strict=True) if state.state == "jammed"]
    if jammed:
        others = [lock for lock in locks if lock not in jammed]
        so_far = f"{describe(action, others, None, is_done=True)}, but " if others else ""
        raise BackchatError(sentence(f"{so_far}{named(jammed)} jammed"))


def _in_use(action: HomeAction, states: list[EntityState]) -> list[EntityState]:
    """Of several, "pause" means those that are playing, and "dim" those that are lit."""
    paused = {s.entity_id: datetime.fromisoformat(s.last_changed) for s in states if s.state == "paused"}
    if action is _A.RESUME and paused:
        since = max(paused.values()) - _PAUSED_TOGETHER  # not last night's film as well
        return [state for state in states if state.entity_id in paused and paused[state.entity_id] >= since]
    if action in FOLLOW_THE_MUSIC:
        if playing := [state for state in states if state.state in ("playing", "buffering")]:
            return playing
        if len(states) > 1 or states[0].state == "off":
            raise BackchatError("Nothing is playing.")
    if action is _A.CHANGE_BRIGHTNESS:
        return [state for state in states if state.state == "on"] or states
    return states


def _call_services(
    home: HomeConnection,
    action: HomeAction,
    states: list[EntityState],
    value: Value,
    by_id: dict[str, Entity],
) -> None:
    """One call for all the entities that need the same service and data."""
    calls: dict[tuple[str, str], list[str]] = defaultdict(list)
    for state in states:
        service = RECIPES[action].services[state.domain][0].format(value=value)
        data = json.dumps(_service_data(action, state, value))
        calls[f"{state.domain}.{service}", data].append(state.entity_id)
    done: list[Entity] = []
    for (service, data), entity_ids in calls.items():
        try:
            home.call(service, {"entity_id": entity_ids, **json.loads(data)})
        except BackchatError as error:
            so_far = f"{describe(action, done, value, is_done=True)}, but not the rest. " if done else ""
            wants_code = any(state.attributes.get("code_format") for state in states)
            advice = " It may need a code, which I don't take." if wants_code else ""
            raise type(error)(f"{so_far}{error}{advice}") from None
        done += [by_id[entity_id] for entity_id in entity_ids]


def _service_data(action: HomeAction, state: EntityState, value: Any) -> dict[str, Any]:
    attributes = state.attributes
    match action:
        case _A.MUTE | _A.UNMUTE:
            return {"is_volume_muted": action is _A.MUTE}
        case _A.SET_TEMPERATURE | _A.CHANGE_TEMPERATURE:
            return _thermostat_data(action, state, value)
        case _A.CHANGE_BRIGHTNESS:
            if value < 0 and state.state != "on":
                raise BackchatError(f"The {state.name} is off already.")
            # Down never goes as far as off.
            value = max(1, _percent((attributes.get("brightness") or 0) / 2.55 + value))
        case _A.CHANGE_SPEED:
            value = _percent((attributes.get("percentage") or 0) + value)
        case _A.CHANGE_VOLUME:
            value = _percent((attributes.get("volume_level") or 0) * 100 + value) / 100
        case _A.SET_VOLUME:
            value = value / 100
        case _A.SET_COLOR:
            value = value.replace(" ", "")
        case _A.SET_MODE:
            modes = attributes.get("hvac_modes", ())
            if value not in modes:
                raise BackchatError(f"The {state.name} has no {value} mode.")
    field = RECIPES[action].field
    return {field: value} if field else {}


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


def _play(home: HomeConnection, player: Entity, wanted: str) -> str:
    found = home.query("media_player.search_media", player, search_query=wanted).get("result")
    if not found:
        raise BackchatError(f"I found nothing for {wanted} on {named([player])}.")
    media = {key: found[0][key] for key in ("media_content_id", "media_content_type")}
    home.call("media_player.play_media", {"entity_id": player.id, **media})
    return describe(_A.PLAY, [player], str(found[0]["title"]), is_done=True) + "."


def _percent(number: float) -> int:
    return min(100, max(0, round(number)))
