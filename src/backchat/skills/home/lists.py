"""Home Assistant's to-do lists, of which the shopping list is one."""

from collections.abc import Sequence
from typing import Any

from backchat.errors import BackchatError
from backchat.skills.home.connection import HomeConnection
from backchat.skills.home.house import Entity, plain_words, singulars
from backchat.skills.home.meaning import ListChange
from backchat.skills.wording import listed, sentence

_MOST_READ = 20  # a longer list is for a screen


def read_list(home: HomeConnection, todo: Entity, asked: str = "") -> str:
    """`asked` is the item in a question such as "is milk on it?"."""
    items = _open_items(home, todo)
    if asked and (found := _matching(items, asked)):
        return f"Yes, the {todo.name} has {found[0]['summary']}."
    names = [str(item["summary"]) for item in items]
    if not names:
        return f"The {todo.name} is empty."
    if len(names) > _MOST_READ:
        names[_MOST_READ:] = [f"{len(names) - _MOST_READ} more"]
    return f"The {todo.name} has {listed(names)}."


def change_list(home: HomeConnection, todo: Entity, change: ListChange, wanted: Sequence[str]) -> str:
    items = _open_items(home, todo)  # it fails if the list is unavailable, which a change would not
    if change == "add":
        present = {_key(item["summary"]) for item in items}
        new = [name for name in wanted if _key(name) not in present]
        if not new:
            return f"The {todo.name} already has {listed(wanted)}."
        for count, name in enumerate(new):
            _call(home, todo, "add_item", {"item": name}, done=new[:count])
        return f"Added {listed(new)} to the {todo.name}."
    found = [_only_match(items, name, todo) for name in wanted]
    names = [str(item["summary"]) for item in found]
    if change == "remove":
        _call(home, todo, "remove_item", {"item": [item["uid"] for item in found]}, done=())
        return f"Removed {listed(names)} from the {todo.name}."
    for count, item in enumerate(found):
        _call(home, todo, "update_item", {"item": item["uid"], "status": "completed"}, done=names[:count])
    return f"Ticked off {listed(names)}."


def _call(
    home: HomeConnection, todo: Entity, service: str, data: dict[str, Any], done: Sequence[str]
) -> None:
    try:
        home.call(f"todo.{service}", {"entity_id": todo.id, **data})
    except BackchatError as error:
        so_far = f"I got as far as {done[-1]}. " if done else ""
        raise type(error)(f"{so_far}{error}") from None


def _open_items(home: HomeConnection, todo: Entity) -> list[dict[str, Any]]:
    return list(home.query("todo.get_items", todo, status="needs_action")["items"])


def _only_match(items: list[dict[str, Any]], name: str, todo: Entity) -> dict[str, Any]:
    found = _matching(items, name)
    if not found:
        raise BackchatError(f"I don't see {name} on the {todo.name}.")
    if len({_key(item["summary"]) for item in found}) > 1:
        choices = listed([item["summary"] for item in found], "or")
        raise BackchatError(sentence(f"that could be {choices}, so I left the list as it is"))
    return found[0]


def _matching(items: list[dict[str, Any]], name: str) -> list[dict[str, Any]]:
    """Those with that name, or else those whose names hold its words."""
    key = _key(name)
    same = [item for item in items if _key(item["summary"]) == key]
    return same or [item for item in items if key and key <= _key(item["summary"])]


def _key(name: str) -> frozenset[str]:
    return frozenset(singulars(plain_words(name))) - {"the", "a", "some"}
