"""The household's lists and notes. These fields are the stored format, so a change needs a migration."""

import secrets
import threading
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import msgspec

from backchat.household.store import EntryStore

_VERSION = 1
_REFRESH_S = 1.0  # how soon another process's change is seen

Text = Annotated[str, msgspec.Meta(pattern=r"\S")]


def new_id() -> str:
    return secrets.token_hex(6)


class NamedList(msgspec.Struct, frozen=True):
    id: Text  # its name, such as "shopping"


class ListItem(msgspec.Struct, frozen=True):
    id: str
    list: Text  # the list's name
    text: Text


class Lists(msgspec.Struct, frozen=True):
    """Each item is an entry of its own, so damage to the file costs an item and not a whole list."""

    lists: tuple[NamedList, ...] = ()
    items: tuple[ListItem, ...] = ()

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(each.id for each in self.lists), *(item.list for item in self.items)]))

    def on(self, name: str) -> list[ListItem]:
        return [item for item in self.items if item.list == name]


class Note(msgspec.Struct, frozen=True):
    id: str
    text: Text  # in the user's own words
    at: Annotated[float, msgspec.Meta(ge=0, le=1e11)]  # seconds since the epoch; more would overflow a date


class Notes(msgspec.Struct, frozen=True):
    notes: tuple[Note, ...] = ()


def open_lists(folder: Path | None) -> EntryStore[Lists]:
    return EntryStore(Lists, folder and folder / "lists.json", _VERSION)


def open_notes(folder: Path | None) -> EntryStore[Notes]:
    return EntryStore(Notes, folder and folder / "notes.json", _VERSION)


class Records:
    """Any thread may use it. With no folder they are kept in memory, for one conversation."""

    def __init__(self, folder: Path | None = None) -> None:
        self.are_saved = folder is not None
        with ExitStack() as opened:
            self.lists = opened.enter_context(closing(open_lists(folder)))
            self.notes = opened.enter_context(closing(open_notes(folder)))
            self._opened = opened.pop_all()
        self._closed = threading.Event()
        if folder:
            threading.Thread(target=self._follow, name="records", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._opened.close()

    def _follow(self) -> None:
        while not self._closed.wait(_REFRESH_S):
            self.lists.refresh()
            self.notes.refresh()
