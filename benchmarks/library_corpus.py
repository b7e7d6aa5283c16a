"""Libraries to measure with, built as ZIMs from a folder with `passages.jsonl` and `questions.jsonl`.

A passage has a `title` and a `text`. A question has `question`, `answers` and its passage's `title`.
"""

import html
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from libzim.writer import Compression

from backchat.hearing.embedding import Embedder
from backchat.library.adding import Adder, changing
from backchat.library.documents import sentences_of
from backchat.library.library import Library
from backchat.library.names import plain_words
from backchat.models.store import Store
from scripts.corpora import rows_of
from tests.library.zims import write_zim

Articles = dict[str, list[str]]  # each one's paragraphs, under its title


def holds(text: str, answers: Sequence[str]) -> bool:
    """A strict match, but for case, punctuation and articles."""
    return any(_plain(answer) in _plain(text) for answer in answers if _plain(answer).strip())


def _plain(text: str) -> str:
    return f" {' '.join(word for word in plain_words(text) if word not in ('a', 'an', 'the'))} "


def articles_in(folder: Path) -> Articles:
    articles = defaultdict(list)
    for row in rows_of(folder / "passages.jsonl"):
        articles[row["title"]].append(row["text"])
    return articles


def without_answers(articles: Articles, questions: Iterable[dict]) -> Articles:
    """Each question's article is still there, but not the sentences that answer it."""
    answers = defaultdict(list)
    for row in questions:
        answers[row["title"]] += row["answers"]
    return {
        title: [
            " ".join(each for each in sentences_of(text) if not holds(each, answers[title])) for text in texts
        ]
        for title, texts in articles.items()
    }


def pages_of(articles: Articles) -> Iterator[tuple[str, str]]:
    for title, texts in articles.items():
        yield title, "".join(f"<p>{html.escape(text)}</p>" for text in texts)


def padded_pages(articles: Articles, count: int) -> Iterator[tuple[str, str]]:
    """The real articles, and others of about a "mini" Wikipedia's size, with links, footnotes and an infobox.

    Those are random runs of the real ones' words, so that each word is as common as it is in real text.
    """
    yield from pages_of(articles)
    chance = random.Random(0)
    words = re.findall(r"\w+", " ".join(text for texts in articles.values() for text in texts))
    names = sorted({word for word in words if word.istitle()})

    def run(length: int) -> str:
        start = chance.randrange(len(words) - length)
        return " ".join(words[start : start + length])

    def sentence() -> str:
        link = f'<a href="./{chance.choice(names)}" title="{run(2)}">{run(2)}</a>'
        note = '<sup class="mw-ref reference"><a href="#cite_note-1"><span>[1]</span></a></sup>'
        return f"The {run(3)} {run(3)} {link} {run(3)} {run(3)} {run(3)} {run(3)}.{note} "

    for number in range(count - len(articles)):
        rows = "".join(f'<tr><th scope="row">{run(1)}</th><td>{run(3)}</td></tr>' for _ in range(12))
        prose = "".join(f"<p>{''.join(sentence() for _ in range(4))}</p>" for _ in range(3))
        title = f"{chance.choice(names)} {chance.choice(names)} ({number})"
        yield title, f'<table class="infobox">{rows}</table>{prose}'


@contextmanager
def library_of(articles: Articles) -> Iterator[Library]:
    with TemporaryDirectory() as folder:
        zim, path = Path(folder, "articles.zim"), Path(folder, "library.sqlite")
        write_zim(zim, pages_of(articles), compression=Compression.none)
        with changing(path) as connection:
            Adder(connection).add(zim)
        with closing(Library(path, Store(), Embedder(Store().fetch("minilm")))) as library:
            yield library
