"""How often a request about a list does the right thing with the right items, and how often a wrong thing.

    python -m benchmarks.lists FOLDER [--fitted]

FOLDER holds clinc.jsonl, slurp.jsonl and questions.jsonl, of which only the held-out quarter is used.
There is no brain. Each request meets one list, with two other items and those that it asks about. A question
about whether to go ahead gets a "yes". `--fitted` prints the reply to each request of the other three
quarters, which have no labels, for working on the skill.
"""

import argparse
import zlib
from collections import Counter
from pathlib import Path

from backchat.dialogue.decision import Move
from backchat.hearing.embedding import Embedder
from backchat.household.records import ListItem, Lists, Records
from backchat.models.store import Store
from backchat.skills.parsing.names import key_of
from scripts.corpora import is_held_out, rows_of
from tests.skills.household import Household

LIST_INTENTS = ("lists_", "shopping_list", "todo_list")
OTHER_ITEMS = ["string", "wax"]


def read_labels() -> dict[int, list[str]]:
    lines = Path(__file__).with_name("list_labels.tsv").read_text(encoding="utf-8").splitlines()
    rows = [[*line.split("\t"), ""][:4] for line in lines if not line.startswith("#")]
    return {int(checksum, 16): label for checksum, *label in rows}


def start_with(house: Household, records: Records, name: str, texts: list[str]) -> None:
    house.dialogue.forget()
    records.lists.change(lambda _: Lists(items=tuple(ListItem(text, name, text) for text in texts)))


def contents(records: Records) -> set[tuple[str, frozenset[str]]]:
    return {(item.list, key_of(item.text)) for item in records.lists.contents.items}


def verdict(house: Household, records: Records, text: str, label: list[str]) -> str:
    kind, name, items = label
    added = [item[1:] for item in items.split(",") if item.startswith("+")]
    removed = [item[1:] for item in items.split(",") if item.startswith("-")]
    start_with(house, records, name, [*OTHER_ITEMS, *removed, *([items] if kind == "find" else [])])
    before = contents(records)
    wanted = before - {(name, key_of(item)) for item in removed} | {(name, key_of(item)) for item in added}
    wanted = set() if kind == "clear" else wanted
    reply = house.say(text) or ""
    is_ours, has_asked = house.by == "lists", house.decision.move is Move.QUESTION
    if contents(records) not in (before, wanted):
        return "a wrong action"
    if is_ours and has_asked and kind in ("change", "clear"):
        house.say("Yes.")
    is_answered = {
        "read": all(item in reply for item in OTHER_ITEMS),
        "find": reply.startswith("Yes") and items in reply,
        "lists": reply.startswith("You have the"),
        "ask": has_asked,
    }.get(kind, True)
    if kind == "none":
        return "left out: no request about a list"
    if is_ours and is_answered and contents(records) == wanted:
        return 'right after a "yes"' if has_asked and kind == "change" else "right"
    if kind == "find" and is_ours and items in reply and OTHER_ITEMS[0] in reply:
        return "missed: the whole list is read, where one item was asked about"
    return "missed: nothing is changed"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--only-requests", action="store_true", help="skip the other sentences, which is quick"
    )
    parser.add_argument("--fitted", action="store_true")
    args = parser.parse_args()
    records, labels = Records(), read_labels()
    house = Household(Embedder(Store().fetch("minilm")), records=records)
    rows = [row for name in ("slurp", "clinc") for row in rows_of(args.folder / f"{name}.jsonl")]
    rows += [{"text": row["question"], "intent": "fact"} for row in rows_of(args.folder / "questions.jsonl")]
    rows = [row for row in rows if is_held_out(row["text"]) != args.fitted]
    requests = [row["text"] for row in rows if row["intent"].startswith(LIST_INTENTS)]
    if args.fitted:
        for text in requests:
            start_with(house, records, "shopping", OTHER_ITEMS)
            reply = house.say(text)
            print(f"{text} -> {house.by}: {reply}")
        return

    labelled = [(text, labels[zlib.crc32(text.encode())]) for text in requests]
    verdicts = Counter(f"{verdict(house, records, *each)} ({each[1][0]})" for each in labelled)
    for result, count in sorted(verdicts.items()):
        print(f"{count:5} {result}")

    if args.only_requests:
        return

    others = [row for row in rows if not row["intent"].startswith(LIST_INTENTS)]
    taken = changed = 0
    for row in others:
        start_with(house, records, "shopping", OTHER_ITEMS)
        before = contents(records)
        decision = house.dialogue.decide(row["text"])
        if decision.by in ("lists", "notes"):
            house.say(row["text"])
            taken += 1
            changed += contents(records) != before
    print(f"Of {len(others)} other sentences, lists or notes took {taken}, and {changed} changed a list.")


if __name__ == "__main__":
    main()
