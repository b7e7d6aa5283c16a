"""Carries out an action, and reports only what Home Assistant took."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from backchat.errors import BackchatError
from backchat.skills.home.actions import (
    FOLLOW_THE_MUSIC,
    RECIPES,
    STEPS,
    HomeAction,
    Value,
    describe,
    is_or_are,
    named,
)
from backchat.skills.home.connection import ANSWER_S, HomeConnection
from backchat.skills.home.house import Entity, EntityState
from backchat.skills.home.players import players_in_use
from backchat.skills.home.service_calls import nearest_fan_percent, service_calls
from backchat.skills.wording import sentence
from backchat.tools.tool import OutcomeUnknown

_A = HomeAction
_TAKE_WORDS = {_A.SET_COLOR, _A.SET_MODE, _A.ARM}
_RANGES = {_A.SET_KELVIN: (1000, 12000), _A.SET_TEMPERATURE: (-100, 1000)} | dict.fromkeys(STEPS, (-100, 100))
_MOST_CALLS_AT_ONCE = 32  # Enough for a floor's lights to change together.
_MOST_REASONS = 2  # More are tiring to hear.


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


def carry_out(
    home: HomeConnection, action: HomeAction, before: Mapping[Entity, EntityState], value: Value
) -> str:
    """`before` holds each entity to change, with its state. `value` has been through `checked_value`."""
    entities, states = list(before), list(before.values())
    by_id = {entity.id: entity for entity in entities}
    # Home Assistant skips an unavailable entity, and still reports success.
    available = [state for state in states if state.is_available]
    if not available:
        raise BackchatError(sentence(f"{named(entities)} can't be reached"))
    is_dimming = action is _A.CHANGE_BRIGHTNESS and isinstance(value, float) and value < 0
    if (is_dimming or action in FOLLOW_THE_MUSIC) and all(state.state == "off" for state in available):
        unlit = [by_id[state.entity_id] for state in available]
        raise BackchatError(sentence(f"{named(unlit)} {is_or_are(unlit)} off"))
    chosen = {by_id[state.entity_id]: state for state in _in_use(action, available)}
    # One call for several entities would report only the first error, and not whose it was.
    with ThreadPoolExecutor(_MOST_CALLS_AT_ONCE) as pool:
        errors = pool.map(partial(_attempt, home, action, value), chosen, chosen.values())
        failures = {entity: error for entity, error in zip(chosen, errors, strict=True) if error}
    changed = [entity for entity in chosen if entity not in failures]
    if action is _A.SET_SPEED and isinstance(value, float):
        speeds = {nearest_fan_percent(state, value) for state in chosen.values()}
        value = speeds.pop() if len(speeds) == 1 else value
    done = describe(action, changed, value, is_done=True) if changed else ""
    missed = [by_id[state.entity_id] for state in states if not state.is_available]
    unreached = f" I couldn't reach {named(missed)}." if missed and action not in FOLLOW_THE_MUSIC else ""
    if failures:
        raise _failure(done, failures, unreached)
    return f"{done}.{unreached}"


def _in_use(action: HomeAction, states: list[EntityState]) -> list[EntityState]:
    """Of several, "dim" means those that are lit."""
    if action in FOLLOW_THE_MUSIC:
        return players_in_use(action, states)
    if action is _A.CHANGE_BRIGHTNESS:
        return [state for state in states if state.state == "on"] or states
    return states


def _attempt(
    home: HomeConnection, action: HomeAction, value: Value, entity: Entity, state: EntityState
) -> BackchatError | None:
    """Change one entity, and return what went wrong."""
    try:
        calls = service_calls(action, entity, state, value)
    except BackchatError as error:
        return error
    try:
        for service, data in calls:
            home.call(f"{entity.domain}.{service}", {"entity_id": entity.id, **data})
    except BackchatError as error:
        if action is _A.RUN and isinstance(error, OutcomeUnknown) and _has_started(home, entity, state):
            return None
        if state.attributes.get("code_format"):
            return type(error)(f"{error} It may need a code, which I don't take.")
        has_parts = entity.domain == "automation" or state.attributes.keys() & {"entity_id", "group_entities"}
        if has_parts:
            return OutcomeUnknown(f"{error} Part of {named([entity])} may have changed.")
        return error
    return _jam(home, entity) if entity.domain == "lock" else None


def _has_started(home: HomeConnection, automation: Entity, before: EntityState) -> bool:
    """Home Assistant answers only when an automation ends, and one with a delay outlasts the wait."""
    with suppress(BackchatError):
        (now,) = home.states([automation], ANSWER_S)
        return now.attributes.get("last_triggered") not in (None, before.attributes.get("last_triggered"))
    return False


def _jam(home: HomeConnection, lock: Entity) -> BackchatError | None:
    """A lock that jams does not make its call fail."""
    try:
        (state,) = home.states([lock], ANSWER_S)
    except BackchatError:
        return OutcomeUnknown(f"I couldn't check whether {named([lock])} turned.")
    return BackchatError(sentence(f"{named([lock])} jammed")) if state.state == "jammed" else None


def _failure(done: str, failures: Mapping[Entity, BackchatError], unreached: str) -> BackchatError:
    """It is a plain failure only if nothing has changed."""
    reasons = " ".join(list(dict.fromkeys(map(str, failures.values())))[:_MOST_REASONS]) + unreached
    is_unsure = any(isinstance(error, OutcomeUnknown) for error in failures.values())
    if done:
        return OutcomeUnknown(f"{done}, but {'maybe ' * is_unsure}not {named(list(failures))}. {reasons}")
    return OutcomeUnknown(reasons) if is_unsure else BackchatError(reasons)
