"""`backchat stored`: shows, exports and erases the household's lists, notes, timers and alarms."""

import argparse
import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Any

from backchat.errors import BackchatError

if TYPE_CHECKING:
    from backchat.household.records import Lists, Notes
    from backchat.household.store import EntryStore
    from backchat.skills.schedule.entries import Entries

KINDS = ("lists", "notes", "timers")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("show", "export", "erase"), default="show", help="export prints JSON"
    )
    parser.add_argument(
        "kind", nargs="?", choices=KINDS, help="only these; timers includes alarms and reminders"
    )
    parser.add_argument("--yes", action="store_true", help="erase without asking")


def run(args: argparse.Namespace) -> int:
    kinds = [args.kind] if args.kind else KINDS
    if args.action == "export":
        print(json.dumps({kind: _exported(kind) for kind in kinds}, indent=1))
    elif args.action == "show":
        for kind in kinds:
            _show(kind)
    elif args.yes or _is_agreed(args.kind or "lists, notes, timers and alarms"):
        for kind in kinds:
            with closing(_open(kind)) as store:
                store.erase()
            print(f"Erased the {kind}.")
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
    from backchat.skills.schedule.schedule import open_entries, schedule_path

    if kind == "timers":
        return open_entries(schedule_path())
    return (records.open_lists if kind == "lists" else records.open_notes)(state_path(""))


def _exported(kind: str) -> Any:
    with closing(_open(kind)) as store:
        return json.loads(store.encoded())


def _show(kind: str) -> None:
    describe: dict[str, Callable[[Any], Iterator[str]]] = {
        "lists": _lists,
        "notes": _notes,
        "timers": _timers,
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
