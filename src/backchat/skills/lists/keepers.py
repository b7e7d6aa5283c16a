"""Where lists are kept: in Backchat's own store, or in Home Assistant. Both look the same from outside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from backchat.errors import BackchatError
from backchat.household.records import ListItem, Lists, NamedList, new_id
from backchat.household.store import EntryStore

if TYPE_CHECKING:
    from backchat.skills.home.connection import HomeConnection
    from backchat.skills.home.house import Entity


@dataclass(frozen=True)
class Change:
    added: Sequence[str] = ()
    removed: Sequence[str] = ()
    is_done: bool = False  # the removed items were bought or finished, so a list with tick boxes keeps them
    ends_list: bool = False


# It is given the list's latest items. It may raise `BackchatError`, and then nothing changes.
Edit = Callable[[Sequence[str]], Change]


class KeptList:
    id: str
    names: Sequence[str]  # its name, then its aliases
    exists: bool = True

    @property
    def title(self) -> str:
        name = self.names[0]
        return f"the {name}" if name.lower().endswith("list") else f"the {name} list"

    def known_items(self) -> Sequence[str] | None:
        """None if finding out would mean waiting."""
        return None

    def items(self) -> Sequence[str]:
        raise NotImplementedError

    def change(self, edit: Edit) -> Change:
        raise NotImplementedError


class OwnList(KeptList):
    """It need not exist yet. Any change makes it."""

    def __init__(self, store: EntryStore[Lists], name: str) -> None:
        self.id, self.names, self._store = name, (name,), store
        self.exists = name in store.contents.names

    def known_items(self) -> Sequence[str]:
        return self.items()

    def items(self) -> Sequence[str]:
        return [item.text for item in self._store.contents.on(self.id)]

    def change(self, edit: Edit) -> Change:
        change = Change()

        def changed(stored: Lists) -> Lists:
            nonlocal change
            change = edit([item.text for item in stored.on(self.id)])
            kept = [item for item in stored.items if item.list != self.id or item.text not in change.removed]
            added = [ListItem(new_id(), self.id, text) for text in change.added]
            names = dict.fromkeys([*stored.names, self.id])
            if change.ends_list:
                del names[self.id]
            return Lists(tuple(map(NamedList, names)), (*kept, *added))

        self._store.change(changed)
        return change


class HomeList(KeptList):
    def __init__(self, home: "HomeConnection", todo: "Entity") -> None:
        self.id, self.names, self._home, self._todo = todo.id, todo.names, home, todo

    def items(self) -> Sequence[str]:
        return [text for _, text in self._open_items()]

    def change(self, edit: Edit) -> Change:
        items = self._open_items()  # it fails if the list is unavailable, which a change would not
        change = edit([text for _, text in items])
        leaving = [(uid, text) for uid, text in items if text in change.removed]
        steps: list[tuple[str, dict[str, Any], str]] = []
        if change.is_done:
            steps += [("update_item", {"item": uid, "status": "completed"}, text) for uid, text in leaving]
        elif leaving:
            steps.append(("remove_item", {"item": [uid for uid, _ in leaving]}, leaving[-1][1]))
        steps += [("add_item", {"item": text}, text) for text in change.added]
        so_far = ""
        for service, data, text in steps:
            try:
                self._home.call(f"todo.{service}", {"entity_id": self.id, **data})
            except BackchatError as error:
                raise type(error)(f"{so_far}{error}") from None
            so_far = f"I got as far as {text}. "
        return Change(change.added, change.removed, change.is_done)  # only Home Assistant can end its lists

    def _open_items(self) -> list[tuple[str, str]]:
        answer = self._home.query("todo.get_items", self._todo, status="needs_action")
        try:
            return [(str(item["uid"]), str(item["summary"])) for item in answer["items"]]
        except (TypeError, LookupError):
            raise BackchatError("I couldn't make sense of Home Assistant's answer.") from None


@dataclass(frozen=True)
class Keepers:
    store: EntryStore[Lists]
    home: "HomeConnection | None"

    def lists(self) -> list[KeptList]:
        """Home Assistant's come first, so one of them is chosen over an own list of the same name."""
        home = self.home
        shared = (
            [HomeList(home, todo) for todo in home.house.of_domain("todo")] if home and home.house else []
        )
        return [*shared, *(OwnList(self.store, name) for name in self.store.contents.names)]

    @property
    def trouble(self) -> str:
        """Why it is not known which lists there are. A list that was started now might have a twin."""
        return self.home.trouble if self.home and not self.home.house else ""
