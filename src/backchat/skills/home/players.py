"""Home Assistant's media players: which are meant, and their volume."""

from datetime import datetime, timedelta
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.home.actions import STEPS, VOLUME_SET, VOLUME_STEP, HomeAction
from backchat.skills.home.house import Entity, EntityState

_PAUSED_TOGETHER = timedelta(seconds=5)


def players_in_use(action: HomeAction, states: list[EntityState]) -> list[EntityState]:
    """Of several, "pause" means those that are playing, and "resume" those that were paused last."""
    paused = {s.entity_id: datetime.fromisoformat(s.last_changed) for s in states if s.state == "paused"}
    if action is HomeAction.RESUME and paused:
        since = max(paused.values()) - _PAUSED_TOGETHER  # not last night's film as well
        return [state for state in states if state.entity_id in paused and paused[state.entity_id] >= since]
    if playing := [state for state in states if state.state in ("playing", "buffering")]:
        return playing
    if len(states) > 1 or states[0].state == "off":
        raise BackchatError("Nothing is playing.")
    return states


def volume_calls(
    player: Entity, state: EntityState, change_percent: float
) -> list[tuple[str, dict[str, Any]]]:
    """Many televisions have only the remote's two buttons, and do not report their level."""
    level = state.attributes.get("volume_level")
    if player.features & VOLUME_SET and level is not None:
        return [("volume_set", {"volume_level": min(1, max(0, round(level + change_percent / 100, 2)))})]
    if not player.features & VOLUME_STEP:
        raise BackchatError(f"The {state.name} doesn't say how loud it is, so tell me a level.")
    # A press has no known size, so each stands for one plain "up" or "down".
    presses = max(1, round(abs(change_percent) / STEPS[HomeAction.CHANGE_VOLUME]))
    return [("volume_up" if change_percent > 0 else "volume_down", {})] * presses
