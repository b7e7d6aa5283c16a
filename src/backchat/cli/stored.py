"""`backchat stored`: shows, exports and erases the household's lists, notes, timers, rooms and library."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from backchat.cli import library
from backchat.errors import BackchatError
from backchat.library import library_path

if TYPE_CHECKING:
    from backchat.household.records import Lists, Notes
    from backchat.household.rooms import StoredRooms
    from backchat.household.store import EntryStore
    from backchat.skills.schedule.entries import Entries

KINDS = ("lists", "notes", "timers", "rooms", "library")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("show", "export", "erase"), default="show", help="export prints JSON"
    )
    parser.add_argument(
        "kind", nargs="?", choices=KINDS, help="only these; timers and rooms include alarms and reminders"
    )
    parser.add_argument("--yes", action="store_true", help="erase without asking")


def run(args: argparse.Namespace) -> int:
    kinds = [args.kind] if args.kind else KINDS
    if args.action == "export":
        print(json.dumps({kind: _exported(kind) for kind in kinds}, indent=1))
    elif args.action == "show":
        for kind in kinds:
            _show(kind)
    elif args.yes or _is_agreed(args.kind or "lists, notes, timers, alarms and rooms, and the library"):
        for kind in kinds:
            _erase(kind)
    else:
        print("Nothing was erased.")
    return 0


def _is_agreed(what: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise BackchatError("erasing cannot be undone; give --yes to go ahead")
    print(f"Erase all {what}? This cannot be undone. [y/N] ", end="", flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _open(kind: str) -> "EntryStore[Any]":
    from backchat.household import records
    from backchat.household.file import state_path
    from backchat.household.rooms import open_rooms
    from backchat.skills.schedule.schedule import open_entries, schedule_path

    if kind == "rooms":
        return open_rooms(state_path(""))
    if kind == "timers":
        return open_entries(schedule_path())
    return (records.open_lists if kind == "lists" else records.open_notes)(state_path(""))


def _room_schedules() -> "Iterator[tuple[str, EntryStore[Entries]]]":
    """By the room's id. They are found by their files, in case the list of rooms has lost one."""
    from backchat.household.file import state_path
    from backchat.household.rooms import room_schedule_path
    from backchat.skills.schedule.schedule import open_entries

    pattern = room_schedule_path(state_path(""), "*")
    for path in sorted(pattern.parent.glob(pattern.name)):
        with closing(open_entries(path)) as store:
            yield path.stem, store


def _erase(kind: str) -> None:
    if kind == "rooms":
        for _, schedule in _room_schedules():
            schedule.erase()
    if kind == "library":
        library.remove([source.name for source in library.sources()])
    else:
        with closing(_open(kind)) as store:
            store.erase()
    print(f"Erased the {kind}.")


def _exported(kind: str) -> Any:
    if kind == "library":  # its text is only a copy of these
        return [asdict(source) for source in library.sources()]
    with closing(_open(kind)) as store:
        exported = json.loads(store.encoded())
    if kind == "rooms":
        exported["timers"] = {room_id: json.loads(each.encoded()) for room_id, each in _room_schedules()}
    return exported


def _show(kind: str) -> None:
    if kind == "library":
        print(f"Library ({library_path()})")
        print("\n".join(f"  {library.described(source)}" for source in library.sources()) or "  none")
        return
    describe: dict[str, Callable[[Any], Iterator[str]]] = {
        "lists": _lists,
        "notes": _notes,
        "timers": _timers,
        "rooms": _rooms,
    }
    with closing(_open(kind)) as store:
        print(f"{kind.capitalize()} ({store.path})")
        for line in list(describe[kind](store.contents)) or ["none"]:
            print("  " + "".join(letter if letter.isprintable() else " " for letter in line))


def _lists(lists: "Lists") -> Iterator[str]:
    for name in lists.names:
        yield f"{name}:"
        yield from (f"  {item.text}" for item in lists.on(name))


def _notes(notes: "Notes") -> Iterator[str]:
    return (f"{datetime.fromtimestamp(note.at):%Y-%m-%d}  {note.text}" for note in notes.notes)


def _rooms(stored: "StoredRooms") -> Iterator[str]:
    """A browser that has neither a name nor anything set is left out."""
    timers = {room_id: list(_timers(each.contents)) for room_id, each in _room_schedules()}
    for room in stored.rooms:
        lines = timers.pop(room.id, [])
        if room.name or lines:
            details = [room.area and f"area {room.area}", "" if room.is_household else "a stranger's"]
            yield ", ".join(filter(None, [room.name or "a browser", *details])) + ":" * bool(lines)
            yield from (f"  {line}" for line in lines)
    if unlisted := [line for lines in timers.values() for line in lines]:
        yield "unlisted:"
        yield from (f"  {line}" for line in unlisted)


def _timers(entries: "Entries") -> Iterator[str]:
    from backchat.skills.schedule.entries import Errand, Timer
    from backchat.skills.wording import duration_words

    for entry in (*entries.pending, *entries.errands, *entries.missed):
        if isinstance(entry, Timer):
            left = duration_words(entry.left_s(time.time()))
            details = ["timer", entry.label, f"{left} left", "paused" if entry.paused else ""]
        elif isinstance(entry, Errand):
            details = [entry.summary, f"{datetime.fromtimestamp(entry.due_at):%Y-%m-%d %H:%M}"]
        else:
            details = [
                entry.kind,
                entry.label,
                f"{entry.local:%Y-%m-%d %H:%M}",
                "repeats" if entry.repeats else "",
            ]
        yield ", ".join(filter(None, [*details, "missed" if entry in entries.missed else ""]))
