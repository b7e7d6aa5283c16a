"""How many requests for timers, alarms and reminders are made or asked about, with no brain.

    python -m benchmarks.schedule_requests FOLDER [--tuning] [--show [OUTCOME ...]]

FOLDER holds top.jsonl (TOPv2) and dialogues.jsonl (Schema-Guided Dialogue). The held-out quarter is scored,
or with `--tuning` the rest. TOPv2 gives no values, so whether what was made is right must be read: `--show`
prints the requests with their replies.
"""

import argparse
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from backchat.dialogue.decision import Move
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from backchat.skills.parsing.when import read_when
from backchat.skills.parsing.words import tidy
from scripts.corpora import is_held_out, rows_of
from tests.skills.household import Household

MORNING = datetime(2027, 3, 10, 5, 5)  # so that few times of "today" have passed
Scored = tuple[str, str, str]  # the group, the outcome, and what was said


def outcome_without_change(house: Household) -> str:
    if house.by not in ("timer", "alarm"):
        return "missed"
    return {Move.QUESTION: "asked", Move.REFUSAL: "refused"}.get(house.decision.move, "missed")


def score_request(house: Household, row: dict) -> Scored:
    intent = re.match(r"\[IN:(\w+)", row["parse"])[1]
    reply = house.say(row["text"])
    entries, said = house.schedule.entries, f"{row['text']} -> {house.by}: {reply}"
    is_made = bool(entries.pending or entries.errands)
    if intent in ("CREATE_TIMER", "CREATE_ALARM", "CREATE_REMINDER"):
        return intent.lower(), "made" if is_made else outcome_without_change(house), said
    return "other requests", "made" if is_made else "nothing made", said


def has_wanted_alarm(house: Household, slots: dict) -> bool:
    """The corpus gives its times in words, so they are read with the skill's own parser."""
    when, _ = read_when(tidy(slots["new_alarm_time"][0]), MORNING.date())
    clocks = [clock for spoken in when.times for clock in spoken.during(when.part).readings()]
    name = tidy(slots.get("new_alarm_name", [""])[0])
    newest = house.schedule.entries.alarms[-1:]
    return any(each.local.time() in clocks and name in (each.label, "", "new alarm") for each in newest)


def score_dialogue(house: Household, turns: list[dict]) -> Iterator[Scored]:
    """A turn that says a new time or name must bring the newest alarm into line. No other may change one."""
    known, earlier = set(), ""
    for turn in (turn for turn in turns if turn["speaker"] == "user"):
        text, slots = turn["text"], turn["slots"]
        values = {value for key, each in slots.items() if key.startswith("new_") for value in each}
        gives_details = any(value in text for value in values - known)
        known = values
        before = house.schedule.entries.alarms
        reply = house.say(text)
        has_changed = house.schedule.entries.alarms != before
        said = f"{earlier} / {text} -> {reply}"
        earlier = f"{text} -> {reply}"
        is_right = "new_alarm_time" in slots and has_wanted_alarm(house, slots)
        if not gives_details:
            yield "other turns", "wrong" if has_changed and not is_right else "right", said
        elif is_right or has_changed:
            yield "turns with details", "right" if is_right else "wrong", said
        else:
            yield "turns with details", outcome_without_change(house), said


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", nargs="*", metavar="OUTCOME")
    options = parser.parse_args()
    embedder = Embedder(Store().fetch("minilm"))
    scored: list[Scored] = []
    for row in rows_of(options.folder / "top.jsonl"):
        if row["domain"] in ("timer", "alarm", "reminder") and is_held_out(row["text"]) != options.tuning:
            scored.append(score_request(Household(embedder, start=MORNING), row))
    for row in rows_of(options.folder / "dialogues.jsonl"):
        if row["service"].startswith("Alarm") and is_held_out(row["turns"][0]["text"]) != options.tuning:
            scored += score_dialogue(Household(embedder, start=MORNING), row["turns"])
    counts: dict[str, Counter] = defaultdict(Counter)
    for group, outcome, said in sorted(scored):
        counts[group][outcome] += 1
        if options.show is not None and (outcome in options.show or not options.show):
            print(f"{group}, {outcome}: {said}")
    for group, outcomes in counts.items():
        print(f"{group}: {dict(outcomes)}")
    creating = sum((outcomes for group, outcomes in counts.items() if group.startswith("create")), Counter())
    handled = creating["made"] + creating["asked"]
    print(f"made or asked about: {handled} of {creating.total()}, {handled / creating.total():.1%}")


if __name__ == "__main__":
    main()
