"""The library: how often it quotes the answer, what adding to it costs, and how soon it is heard.

    python -m benchmarks.library accuracy FOLDER OTHER_QUESTIONS [--talk SENTENCES]
    python -m benchmarks.library adding FOLDER WORK [--articles N]
    python -m benchmarks.library quoting FOLDER WORK
    python -m benchmarks.library passing FOLDER WORK OTHER_QUESTIONS

FOLDER is as `library_corpus.py` describes it. `adding` leaves a library in WORK, which the last two speak to.
`passing` times the questions that go on to the brain, with that library and with none. Every question is
held out.
"""

import argparse
import os
import shutil
import sys
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.child import in_a_process, measured
from scripts.corpora import is_held_out, rows_of

_QUESTION_WORDS = ("who", "what", "when", "where", "which", "how")


def held_out(path: Path, key: str = "question") -> list[dict]:
    return [row for row in rows_of(path) if is_held_out(row[key])]


def as_asked(row: dict) -> str:
    """Some are only search phrases, which the question mark makes into questions."""
    return row["question"].capitalize().rstrip("?") + "?"


def quotations(library, questions: Sequence[str]) -> list[str]:
    """Each is typed into a new conversation with all the built-in skills. Empty where nothing is quoted."""
    from tests.library.talking import talk_with

    tester = talk_with(library)
    replies = []
    for question in questions:
        tester.dialogue.forget()
        reply = tester.say(question)
        replies.append(reply if tester.decision.by == "library" else "")
    return replies


def accuracy(args: argparse.Namespace) -> None:
    from backchat.language.en.sources import without_source
    from benchmarks.library_corpus import articles_in, holds, library_of, without_answers

    def print_row(name: str, library, rows: list[dict]) -> None:
        replies = quotations(library, [row.get("text") or as_asked(row) for row in rows])
        quoted = [(row, reply) for row, reply in zip(rows, replies, strict=True) if reply]
        verdicts = [holds(without_source(reply), row.get("answers", ())) for row, reply in quoted]
        shares = [f"{verdicts.count(verdict) / len(rows):.1%}" for verdict in (True, False)]
        words = f"{np.median([len(reply.split()) for _, reply in quoted]):.0f}" if quoted else ""
        print(f"| {name} | {len(rows)} | {' | '.join(shares)} | {words} |", flush=True)
        for (row, reply), is_right in zip(quoted, verdicts, strict=True):
            print(name, "RIGHT" if is_right else "WRONG", *row.values(), reply, sep=" | ", file=sys.stderr)

    articles, own = articles_in(args.folder), held_out(args.folder / "questions.jsonl")
    print("| questions | asked | quoted with the answer | quoted without | words p50 |\n" + "|---" * 5 + "|")
    with library_of(articles) as library:
        print_row("It holds the answer", library, own)
        print_row("It was not made for them", library, held_out(args.others))
        if args.talk:
            sentences = held_out(args.talk, "text")
            print_row("Requests and small talk", library, sentences[:: max(1, len(sentences) // 1000)])
    with library_of(without_answers(articles, own)) as library:
        print_row("It holds the subject, but not the answer", library, own)


def _write_padded(folder: Path, zim: Path, count: int) -> None:
    """Uncompressed, since libzim takes many minutes to compress what it unpacks in under a second."""
    from libzim.writer import Compression

    from benchmarks.library_corpus import articles_in, padded_pages
    from tests.library.zims import write_zim

    write_zim(zim, padded_pages(articles_in(folder), count), compression=Compression.none)


def adding(args: argparse.Namespace) -> None:
    args.work.mkdir(parents=True, exist_ok=True)
    zim = args.work / f"{args.articles}.zim"
    if not zim.exists():
        in_a_process(_write_padded, args.folder, zim, args.articles)
    shutil.rmtree(args.work / "backchat" / "library", ignore_errors=True)
    cost = measured(["library", "add", str(zim)], env=os.environ | {"XDG_DATA_HOME": str(args.work)})
    size_mb = _library_in(args.work).stat().st_size / 1e6
    print(f"{args.articles:,} articles, wall, CPU and memory: {cost}; {size_mb:.0f} MB on disk")


def _library_in(work: Path) -> Path:
    if not (path := work / "backchat" / "library" / "library.sqlite").exists():
        sys.exit(f"there is no library in {work}; run `adding` first")
    return path


def _chosen(work: Path, rows: list[dict], is_quoted: bool, count: int) -> list[str]:
    """The first whole questions that are quoted, or that are not. It prints what their lookups cost."""
    from backchat.hearing.embedding import Embedder
    from backchat.library.library import Library
    from backchat.models.store import Store

    questions = [as_asked(row) for row in rows]
    chosen, times_ms = [], []
    with closing(Library(_library_in(work), Store(), Embedder(Store().fetch("minilm")))) as library:
        for question in [each for each in questions if each.lower().startswith(_QUESTION_WORDS)][:120]:
            started = time.thread_time()
            if bool(library.quote(question)) == is_quoted:
                times_ms.append(1000 * (time.thread_time() - started))
                chosen.append(question)
    p50, p95 = np.percentile(times_ms, [50, 95])
    print(f"The lookup alone, {len(chosen)} questions: {p50:.0f} ms p50 and {p95:.0f} p95 of one core's time")
    return chosen[:count]


def _first_sounds_ms(questions: list[str], data: Path, flags: list[str]) -> list[tuple[float, str]]:
    """And each reply. A synthesised caller asks, by the meter's own code."""
    from backchat.meter.caller import Caller, SocketLine, Surroundings
    from backchat.meter.caller.clips import RATE, make_clip
    from benchmarks.latency import answer_ms
    from benchmarks.server import talk_server
    from tests.speech import spoken

    clips = [make_clip(question, spoken(0.1, question, 0.1, rate=RATE)) for question in questions]
    os.environ["XDG_DATA_HOME"] = str(data)
    results = []
    with talk_server([*flags, "--nod-off"]) as server, SocketLine(server.url, Surroundings()) as line:
        caller = Caller(line, rest_s=0.3)
        for clip in clips:
            row = caller.ask(clip)
            results.append((answer_ms(row), row.reply or ""))
            print(f"{answer_ms(row):.0f} ms | {row.heard} | {row.reply}", file=sys.stderr, flush=True)
        print(f"The server holds {server.resident_mb:.0f} MB.")
    return results


def quoting(args: argparse.Namespace) -> None:
    questions = _chosen(args.work, held_out(args.folder / "questions.jsonl"), True, args.turns)
    results = _first_sounds_ms(questions, args.work, ["--profile", args.profile])
    quoted_ms = [ms for ms, reply in results if reply.startswith("According to")]
    print(f"{len(quoted_ms)} of {len(results)} were quoted; first sound {np.median(quoted_ms):.0f} ms p50")


def passing(args: argparse.Namespace) -> None:
    questions = _chosen(args.work, held_out(args.others), False, args.turns)
    flags = ["--profile", args.profile, "--llm-predict", "8"]  # only the reply's start matters
    with_it, without = (
        np.array([ms for ms, _ in _first_sounds_ms(questions, data, flags)])
        for data in (args.work, args.work / "empty")
    )
    print(f"First sound p50: {np.median(with_it):.0f} ms with the library, {np.median(without):.0f} without")
    print(f"The median question is {np.median(with_it - without):.0f} ms later")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run, paths in {
        accuracy: ("folder", "others"),
        adding: ("folder", "work"),
        quoting: ("folder", "work"),
        passing: ("folder", "work", "others"),
    }.items():
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        for name in paths:
            command.add_argument(name, type=lambda text: Path(text).absolute())
        if run is accuracy:
            command.add_argument("--talk", type=Path, help="JSON lines with a `text` that asks for no fact")
        elif run is adding:
            command.add_argument("--articles", type=int, default=50_000)
        else:
            command.add_argument("--profile", default="small")
            command.add_argument("--turns", type=int, default=10)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
