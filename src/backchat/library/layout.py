"""Takes out of a text what only its layout on paper put there."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

_LEAST_PAGES = 2  # that have the same line at an edge, but for a page number
_CONTENTS_LINE = re.compile(r"(?m)^.*(?:\. ?){4}[ \t]*(?:\d+|[ivx]+)[ \t]*$")
_BROKEN_WORD = re.compile(r"\b([^\W\d_]+)-\n([a-z]+)")
_LIGATURE = re.compile("[\ufb00-\ufb06]")


def from_pages(pages: Sequence[str]) -> str:
    """One text, without running heads and feet, and with its words whole."""
    lines = [page.strip().splitlines() for page in pages]
    edges = Counter(edge for page in lines for edge in {_unnumbered(line) for line in page[:1] + page[-1:]})

    def is_running(line: str) -> bool:
        return edges[_unnumbered(line)] >= _LEAST_PAGES and not line.rstrip().endswith((".", "!"))

    kept = [
        line
        for page in lines
        for at, line in enumerate(page)
        if not (at in (0, len(page) - 1) and is_running(line))
    ]
    text = _LIGATURE.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), "\n".join(kept))
    hyphenated = set(re.findall(r"\b\w+-\w+", text))

    def whole(broken: re.Match[str]) -> str:
        return own if (own := f"{broken[1]}-{broken[2]}") in hyphenated else broken[1] + broken[2]

    return _BROKEN_WORD.sub(whole, text)


def without_contents(text: str) -> str:
    """A table of contents names every subject and answers nothing. Dots lead to each page number."""
    return _CONTENTS_LINE.sub("", text)


def _unnumbered(line: str) -> str:
    return re.sub(r"^\W*\d+|\d+(?: ?(?:/|of) ?\d+)?\W*$", "", line).strip()
