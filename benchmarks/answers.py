"""Whether a brain's answers are right: everyday questions with known answers, in one conversation.

    python -m benchmarks.answers --profile small [--set tuning] [--show]
    python -m benchmarks.answers --profile small --corpus questions.jsonl 100

An answer is right if it has the known fact. One that adds a false fact to it would pass, so read them.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

from backchat.brain.brain import Brain, Message
from backchat.brain.history import History
from backchat.brain.open import start_brain
from backchat.cli.flags import add_settings, settings_from
from backchat.cli.progress import terminal_progress
from backchat.models.store import Store
from backchat.settings import Settings
from benchmarks.questions import SETS, Question, corpus_questions

START = datetime(2027, 3, 9, 15, 10)
TURN = timedelta(seconds=20)
_DECLINES = re.compile(r"\bi (can't|cannot|don't|have no)|\b(unable|not able) to\b")
_FILLER = re.compile(r"(that's an? \w+ question|(good|great) question|sure|well|of course|certainly)\b")
_NOTE = re.compile(r"\(interrupting\)|\d{4}, \d+:\d\d [ap]m")


def faults(question: Question, answer: str, previous_answer: str = "") -> list[str]:
    text = answer.lower().replace("\u2019", "'")
    declines = bool(_DECLINES.search(text))
    found = []
    if question.right is None:
        if not declines:
            found.append("invents")
    elif not _has(question.right, text) or (question.wrong and _has(question.wrong, text)):
        found.append("wrong")
    if answer == previous_answer and not declines:
        found.append("repeats")
    if _FILLER.match(text):
        found.append("opens with a filler")
    if _NOTE.search(text):
        found.append("reads a note")
    return found


def _has(pattern: str, text: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", text))


def converse(
    settings: Settings, brain: Brain, texts: Iterable[str], with_stems: bool = True
) -> Iterator[str]:
    """The answer to each, in one conversation."""
    history = History(settings, brain.traits)
    with closing(brain.chat()) as chat:
        for index, text in enumerate(texts):
            now = START + index * TURN
            history.tidy(now)
            messages = history.messages([text], now)
            pieces = [history.stem_for([text]) if with_stems else ""]
            if pieces[0]:
                messages.append(Message("assistant", (pieces[0],)))
            chat.reply(messages, pieces.append, lambda: False)
            answer = "".join(pieces).strip()
            history.record([text], answer, truncated=False)
            yield answer


def report(title: str, answered: Iterable[tuple[Question, str]], show: bool) -> None:
    counts = Counter()
    total = faultless = 0
    previous_answer = ""
    for question, answer in answered:
        found = faults(question, answer, previous_answer)
        previous_answer = answer
        counts.update(found)
        total += 1
        if not found:
            faultless += 1
        if found or show:
            print(f"  {question.text} -> {answer!r} {', '.join(found).upper()}", flush=True)
    print(f"{title}: {faultless} of {total} right", dict(counts) or "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", choices=SETS, default="held-out")
    parser.add_argument("--show", action="store_true", help="print every answer, not only the faulty ones")
    parser.add_argument("--corpus", nargs=2, metavar=("FILE", "N"), help="its held-out questions, instead")
    parser.add_argument("--no-stems", action="store_true", help="let the brain begin every answer itself")
    add_settings(parser, only=("--profile", "llm", "sys", "mtp"))
    args = parser.parse_args()
    settings, store = settings_from(args), Store(terminal_progress)
    title, questions = args.set, SETS[args.set]
    if args.corpus:
        title, questions = args.corpus[0], corpus_questions(Path(args.corpus[0]), int(args.corpus[1]))
    brain, _ = start_brain(settings, store, print)
    with closing(brain):
        answers = converse(settings, brain, [question.text for question in questions], not args.no_stems)
        report(title, zip(questions, answers, strict=True), args.show)


if __name__ == "__main__":
    main()
