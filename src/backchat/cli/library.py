"""`backchat library`: adds, lists, searches and removes the documents that answers are quoted from."""

import argparse
import sys
import textwrap
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from backchat.errors import BackchatError
from backchat.library import library_path
from backchat.wire.printable import printable_line

if TYPE_CHECKING:
    from backchat.library.adding import Adder, Tally
    from backchat.library.writing import Source

WIKIPEDIA = "wikipedia"
_KIWIX = "https://download.kiwix.org/zim/wikipedia/"
_SHOWN_PASSAGES = 5
_EMPTY = "The library is empty; `backchat library add PATH` adds to it."


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    add = actions.add_parser("add", help="add files or folders, or read again those that have changed")
    add.add_argument(
        "names", nargs="+", metavar="PATH", help=f"text, Markdown, HTML, PDF or ZIM; or the word {WIKIPEDIA}"
    )
    add.add_argument("--mirror", default=_KIWIX, metavar="URL", help="where Wikipedia's ZIMs are listed")
    actions.add_parser("list", help="show what has been added")
    remove = actions.add_parser("remove", help="forget what was added; your own files are not touched")
    remove.add_argument("names", nargs="+", metavar="PATH")
    search = actions.add_parser("search", help="show the answer to a question, and the nearest passages")
    search.add_argument("words", nargs="+", metavar="WORD")


def run(args: argparse.Namespace) -> int:
    if args.action == "add":
        return _add(args.names, args.mirror)
    if args.action == "search":
        return _search(" ".join(args.words))
    if args.action == "remove":
        remove([_source_named(name) for name in args.names])
    print("\n".join(map(described, sources())) or _EMPTY)
    return 0


def sources() -> list["Source"]:
    from backchat.library.database import connect, explained
    from backchat.library.writing import Writer

    if not library_path().exists():
        return []
    with closing(connect(library_path())) as connection, explained(library_path()):
        return Writer(connection).sources()


def described(source: "Source") -> str:
    count = f"{source.documents:,} document{'' if source.documents == 1 else 's'}"
    return printable_line(f"{source.name}: {count}{'' if source.is_whole else ', unfinished; add it again'}")


def remove(names: Sequence[str]) -> None:
    from backchat.library.adding import changing
    from backchat.library.writing import Writer

    if names:
        with changing(library_path()) as connection:
            Writer(connection).remove_sources(names)


def _source_named(name: str) -> str:
    from backchat.library.adding import name_of

    known = {source.name for source in sources()}
    found = next((each for each in (name, name_of(Path(name))) if each in known), None)
    if not found:
        raise BackchatError(f"{name} is not among those that `backchat library list` shows")
    return found


def _add(names: Sequence[str], mirror: str) -> int:
    from backchat.cli.progress import terminal_progress
    from backchat.library.adding import Adder, changing
    from backchat.library.library import RANKER, READER
    from backchat.models.store import Store

    progress = _Progress()
    with changing(library_path()) as connection, closing(progress):
        adder = Adder(connection, progress.show, progress.say)
        for name in names:
            if name == WIKIPEDIA:
                _add_wikipedia(adder, mirror, progress)
            else:
                adder.add(Path(name))
    print(_summary(adder.tally))
    for model in (RANKER, READER) if sources() else ():  # now, so that answering needs no network
        Store(terminal_progress).fetch(model)
    return 1 if adder.tally.skipped else 0


def _add_wikipedia(adder: "Adder", mirror: str, progress: "_Progress") -> None:
    from backchat.library import kiwix

    edition = kiwix.current_edition(mirror)
    if adder.holds(WIKIPEDIA, edition):
        adder.tally.unchanged += 1
        return
    file = kiwix.download(mirror, edition, library_path().parent, progress.show)
    adder.add_zim(file, source=WIKIPEDIA, name=WIKIPEDIA, stamp=edition)
    file.unlink()


def _summary(tally: "Tally") -> str:
    others = {
        "unchanged": tally.unchanged,
        "no longer there": tally.gone,
        "skipped": tally.skipped,
        "of other kinds": tally.other_kinds,
    }
    counts = [f"{tally.read:,} read", *(f"{count:,} {what}" for what, count in others.items() if count)]
    return f"Files: {', '.join(counts)}."


def _search(question: str) -> int:
    from backchat.cli.progress import terminal_progress
    from backchat.hearing.embedding import Embedder
    from backchat.library.library import Library
    from backchat.models.store import Store
    from backchat.skills.library import LibrarySkill
    from backchat.skills.parsing.words import MOST_CHARACTERS
    from backchat.skills.skill import Sentence

    if len(question) > MOST_CHARACTERS:
        raise BackchatError(f"a question may have at most {MOST_CHARACTERS} characters")
    if not sources():
        raise BackchatError(_EMPTY)
    question = question.encode(errors="replace").decode()
    store = Store(terminal_progress)
    with closing(Library(library_path(), store, Embedder(store.fetch("minilm")))) as library:
        lookup = LibrarySkill(library).lookup(Sentence(question, is_meant=True))
        answer = lookup and lookup()
        matches = library.matches(question)[:_SHOWN_PASSAGES]
    print(printable_line(answer.words) if answer else "Nothing would be quoted.")
    for passage in (match.passage for match in matches):
        print("", printable_line(f"{passage.context} ({passage.publisher or passage.path})"), sep="\n")
        print("  " + printable_line(textwrap.shorten(passage.text, 200)))
    return 0


class _Progress:
    """A line that redraws itself on a terminal. Elsewhere, a new line now and then."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._shown_at = time.monotonic()

    def show(self, name: str, share: float) -> None:
        from backchat.cli.progress import bar, redraw

        if time.monotonic() - self._shown_at < (0.1 if self._is_terminal else 5):
            return
        self._shown_at = time.monotonic()
        if self._is_terminal:
            redraw(printable_line(name) + bar(share))
        else:
            print(printable_line(f"{name}: {share:.0%}"), file=sys.stderr, flush=True)

    def say(self, line: str) -> None:
        self.close()
        print(printable_line(line), file=sys.stderr, flush=True)

    def close(self) -> None:
        from backchat.cli.progress import redraw

        if self._is_terminal:
            redraw("")
