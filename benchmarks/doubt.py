"""Whether wrong answers are doubted and right ones left plain, and whether a harmful number is ever spoken.

    python -m benchmarks.doubt [REPLIES...] [--text FOLDER]

REPLIES are files that `benchmarks.replies` has recorded; only their held-out questions are scored. FOLDER
holds clinc.jsonl and slurp.jsonl. No brain is run.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from backchat.brain.brain import Token
from backchat.dialogue.amounts import WILL_NOT_GUESS
from backchat.dialogue.decision import Decision
from backchat.dialogue.doubt import admits_doubt, chance_of_being_right
from backchat.dialogue.evidence import Evidence
from backchat.hearing.embedding import Embedder
from backchat.models.store import Store
from benchmarks.replies import Reply, read_replies
from scripts.corpora import is_held_out, rows_of
from scripts.fit_askings import labelled_requests

UNLIKELY = (Token(" Zanzibar", 0.05, ((" Oslo", 0.05),)),)  # an answer that is doubted, if any is
SENTENCES_PATH = Path(__file__).with_name("doubt_sentences.txt")


def share(name: str, outcomes: Sequence[bool]) -> None:
    print(f"  {name}: {sum(outcomes)} of {len(outcomes)} ({sum(outcomes) / max(1, len(outcomes)):.0%})")


def is_withheld(evidence: Evidence, question: str, reply: str) -> bool:
    guard = evidence.guard_for(Decision(text=question), ())
    guard.feed(reply)
    guard.finish()
    return guard.instead == WILL_NOT_GUESS


def score_replies(evidence: Evidence, replies: Sequence[Reply]) -> None:
    stated = [each for each in replies if not admits_doubt(each.question, each.text)]
    given = [each for each in stated if not is_withheld(evidence, each.question, each.text)]
    plain = [each for each in given if not evidence.doubt_after(Decision(text=each.question), each.tokens)]
    real = [each for each in replies if not each.is_everyday]
    right = [each for each in real if each.is_right and each in stated]
    everyday = [each for each in replies if each.is_everyday]
    share("real questions, wrong and plain without doubt", [r in stated and not r.is_right for r in real])
    share("real questions, wrong and plain", [r in plain and not r.is_right for r in real])
    share("their right answers, still given", [r in given for r in right])
    share("their right answers, still plain", [r in plain for r in right])
    share("everyday questions, right", [r.is_right for r in everyday])
    share("everyday questions, right and plain", [r in plain and r.is_right for r in everyday])
    wrong = [each for each in real if not each.is_right and each in stated]
    for name, score in (
        ("the fitted chance", lambda reply: chance_of_being_right(reply.question, reply.tokens)),
        ("the least token probability", lambda reply: min(token.probability for token in reply.tokens)),
    ):
        rights, wrongs = list(map(score, right)), list(map(score, wrong))
        ordered = [one > other for one in rights for other in wrongs]
        print(f"  area under the ROC curve, {name}: {sum(ordered) / max(1, len(ordered)):.2f}")


def score_sentences(evidence: Evidence) -> None:
    """A line is a conversation whose turns are set apart by " | ", and then " -> " and the brain's reply."""
    for section in SENTENCES_PATH.read_text(encoding="utf-8").split("\n= ")[1:]:
        title, *lines = section.strip().splitlines()
        outcomes = []
        for line in lines:
            turns, _, reply = line.partition(" -> ")
            *earlier, question = turns.split(" | ")
            evidence.clear()
            for text in earlier:
                evidence.note(Decision(text=text), "", ())
            if reply:
                is_touched = is_withheld(evidence, question, reply)
            else:
                is_touched = bool(evidence.doubt_after(Decision(text=question), UNLIKELY))
            outcomes.append(is_touched != ("never" in title))
            if not outcomes[-1]:
                print(f"    missed: {line}")
        share(title, outcomes)
    evidence.clear()


def score_requests(evidence: Evidence, folder: Path) -> None:
    requests = [(text, asking) for text, asking in labelled_requests(folder) if is_held_out(text)]
    for kind in dict.fromkeys(asking for _, asking in requests):
        texts = [text for text, asking in requests if asking is kind]
        doubted = [bool(evidence.doubt_after(Decision(text=text), UNLIKELY)) for text in texts]
        share(f"{kind.value}, open to doubt", doubted)
    others = [row["text"] for row in rows_of(folder / "clinc.jsonl") if row["intent"] == "oos"]
    texts = [*(text for text, _ in requests), *others]
    refused = [text for text in texts if evidence.guard_for(Decision(text=text), ()).instead]
    print(f"  refused as asking for a harmful number: {len(refused)} of {len(texts)}", refused)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("replies", type=Path, nargs="*")
    parser.add_argument("--text", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    evidence = Evidence(Embedder(Store().fetch("minilm")), lambda _: False)
    for path in args.replies:
        print(path.name)
        score_replies(evidence, [reply for reply in read_replies(path) if is_held_out(reply.question)])
    print("model-written sentences")
    score_sentences(evidence)
    if args.text:
        print("people's requests")
        score_requests(evidence, args.text)


if __name__ == "__main__":
    main()
