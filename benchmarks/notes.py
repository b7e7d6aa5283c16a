"""How often the right note is found among 200, and how often one is offered when none fits.

    python -m benchmarks.notes [FOLDER] [--tuning] [--show]

A model wrote the notes and the questions of notes.tsv. All the notes are kept, by saying them. The odd rows'
questions were used for tuning, so the even rows' are asked, unless `--tuning` is given. Each is asked again
with its own note taken away. If FOLDER is given, the held-out questions of fact in its questions.jsonl are
asked too. `--show` prints each miss.
"""

import argparse
from pathlib import Path

from backchat.hearing.embedding import Embedder
from backchat.household.records import Notes, Records
from backchat.models.store import Store
from scripts.corpora import is_held_out, rows_of
from tests.skills.household import Household


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--show", action="store_true")
    args = parser.parse_args()
    lines = Path(__file__).with_name("notes.tsv").read_text(encoding="utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    records = Records()
    house = Household(Embedder(Store().fetch("minilm")), records=records)

    def note_offered(question: str) -> str:
        house.dialogue.forget()
        reply = house.say(question)
        return reply if house.by == "notes" else ""

    def report(name: str, misses: list[str], total: int) -> None:
        print(f"{name:48}{len(misses):4} of {total:<5}{len(misses) / total:6.1%}")
        if args.show:
            print(*(f"  {miss}" for miss in misses), sep="\n")

    for note, _ in rows:
        note_offered(f"Remember that {note}.")
    everything = records.notes.contents
    kept = [note.text for note in everything.notes]
    report("not kept word for word", [note for note, _ in rows if note not in kept], len(rows))

    asked = rows[0 if args.tuning else 1 :: 2]
    replies = [(note, question, note_offered(question), house.by) for note, question in asked]
    missed = [f"{question} -> {by}" for note, question, reply, by in replies if note not in reply]
    wrong = [f"{question} -> {reply}" for note, question, reply, _ in replies if reply and note not in reply]
    report("the right note is not given", missed, len(asked))
    report("  and another is given in its place", wrong, len(asked))

    offered = []
    for note, question in asked:
        others = Notes(tuple(each for each in everything.notes if each.text != note))
        records.notes.change(lambda _, others=others: others)
        if reply := note_offered(question):
            offered.append(f"{question} -> {reply}")
    report("a note is offered, with the right one taken away", offered, len(asked))

    if args.folder:
        records.notes.change(lambda _: everything)
        texts = [row["question"] for row in rows_of(args.folder / "questions.jsonl")]
        facts = [text for text in texts if is_held_out(text) != args.tuning][:1000]
        offered = [f"{text} -> {reply}" for text in facts if (reply := note_offered(text))]
        report("a note is offered for a question of fact", offered, len(facts))


if __name__ == "__main__":
    main()
