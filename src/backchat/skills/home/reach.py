"""Finds what else an entity may move: a group's members, a scene's entities, a script's steps."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from backchat.errors import BackchatError

_TARGET_KEYS = ("entity_id", "device_id", "area_id", "floor_id", "label_id")
# A step that calls one of these lets nobody in. Device actions use the shorter names.
_SECURING = (
    "lock.lock",
    "cover.close",
    "alarm_control_panel.alarm_arm",
    "alarm_control_panel.arm",
    "light.turn_off",
)


class Reach:
    """`ask` sends a WebSocket command. `attributes` and `entries` hold every entity, exposed or not."""

    def __init__(
        self, ask: Callable[..., Any], attributes: Mapping[str, Any], entries: Mapping[str, Any]
    ) -> None:
        self._ask, self._attributes, self._entries = ask, attributes, entries
        self._by_registry_id = {entry["id"]: entity_id for entity_id, entry in entries.items() if entry}
        self._closures_by_device: dict[str, list[str]] = defaultdict(list)
        for entity_id, entry in entries.items():
            if entry and entry.get("device_id") and entity_id.startswith(("lock.", "cover.")):
                self._closures_by_device[entry["device_id"]].append(entity_id)
        self._known: dict[str, set[str]] = {}

    def of(self, entity_id: str) -> list[str]:
        """The ids of entities and the names of services, however deeply they are nested."""
        found, seen = [entity_id], {entity_id}
        for each in found:
            if each not in self._known:
                self._known[each] = set(self._directly(each)) if each in self._attributes else set()
            found += sorted(self._known[each] - seen)
            seen |= self._known[each]
        return found[1:]

    def _directly(self, entity_id: str) -> Iterator[str]:
        domain = entity_id.partition(".")[0]
        entry = self._entries.get(entity_id) or {}
        for key in ("entity_id", "group_entities"):
            yield from _strings(self._attributes[entity_id].get(key))
        yield from _strings(entry.get("options", {}).get("switch_as_x", {}).get("entity_id"))
        if domain in ("switch", "button"):
            # A lock's "unlatch" button, or a garage opener's relay, is on the same device.
            yield from self._closures_by_device.get(entry.get("device_id", ""), ())
        if domain in ("script", "automation"):
            try:
                config = self._ask(f"{domain}/config", entity_id=entity_id)["config"] or {}
            except BackchatError:
                yield from self._attributes  # Steps that cannot be read might do anything.
                return
            for step in _mappings([config.get(key) for key in ("sequence", "actions", "action")]):
                yield from self._of_step(step)

    def _of_step(self, step: Mapping[str, Any]) -> Iterator[str]:
        yield from _strings(step.get("scene"))
        service = step.get("action") or step.get("service") or step.get("service_template")
        if {"device_id", "domain", "type"} <= step.keys() and "condition" not in step:
            service = f"{step['domain']}.{step['type']}"
        if not isinstance(service, str) or (service.startswith(_SECURING) and "{" not in service):
            return
        domain = service.partition(".")[0]
        if domain != "cover":  # Only its targets say whether a cover's service is for a gate or a blind.
            yield service
        takes_any_domain = domain == "homeassistant" or service == "scene.apply" or "{" in domain
        prefixes = ("",) if takes_any_domain else (f"{domain}.", "group.")
        yield from (each for each in self._targets(step) if each.startswith(prefixes))

    def _targets(self, step: Mapping[str, Any]) -> list[str]:
        """Where a template chooses the target, it could be any entity."""
        everything = list(self._attributes)
        target: dict[str, list[str]] = defaultdict(list)
        for holder in (step, step.get("target"), step.get("data"), step.get("data_template")):
            if isinstance(holder, str):
                return everything
            if isinstance(holder, dict):
                for key in _TARGET_KEYS:
                    target[key] += _strings(holder.get(key))
                target["entity_id"] += _strings(holder.get("entities"))  # This is the field of scene.apply.
        if any("{" in name or name == "all" for names in target.values() for name in names):
            return everything
        names = [name.strip().lower() for names in target.pop("entity_id") for name in names.split(",")]
        named = [self._by_registry_id.get(name, name) for name in names]
        if not any(target.values()):
            return named
        try:
            return [*named, *self._ask("extract_from_target", target=target)["referenced_entities"]]
        except BackchatError:
            return everything


def _strings(value: Any) -> list[str]:
    """Home Assistant takes one name wherever it takes several."""
    several = value if isinstance(value, list | dict) else [value]
    return [each for each in several if isinstance(each, str)]


def _mappings(value: Any) -> Iterator[Mapping[str, Any]]:
    """Every mapping at any depth, since steps nest inside choices, loops and parallel blocks."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _mappings(each)
