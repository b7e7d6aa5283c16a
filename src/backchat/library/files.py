"""Reads one of the user's own files: text, Markdown, HTML or PDF."""

import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from charset_normalizer import from_bytes
from markdown_it import MarkdownIt

from backchat.errors import BackchatError
from backchat.language.punctuation import MARKS, without_closers
from backchat.library.documents import (
    Document,
    Passage,
    passages_from,
    under_their_questions,
    unnumbered,
    word_count,
)
from backchat.library.html import read_html
from backchat.library.layout import from_pages, without_contents

_MOST_TEXT_MB = 20  # several long books; more is a log or a dump, and would take minutes
_MOST_PDF_MB = 200
_HEADING_WORDS = 8
_WRAPPED_CHARACTERS = 50  # a shorter line was ended on purpose, and not by the margin
_NUMBERED_HEADING_WORDS = 25
_NUMBERED_HEADING = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? [A-Z].*(?<![.,;:])")  # "2.1 Filling the kettle"
_BULLET = re.compile(r"(?:[-*\u2022\u2013]|\d{1,2}[.)])\s+")

_Text = tuple[str, list[Passage]]  # its own title, if it has one, and its paragraphs


def read_file(path: Path) -> Document:
    """Raises `BackchatError` or `OSError` if there is nothing in it to read."""
    kind = path.suffix.lower()
    most_mb = _MOST_PDF_MB if kind == ".pdf" else _MOST_TEXT_MB
    if path.stat().st_size > most_mb * 10**6:
        raise BackchatError(f"it is larger than {most_mb} MB")
    title, blocks = READERS[kind](path)
    name = " ".join(re.split(r"[-_\s]+", path.stem.encode(errors="replace").decode()))
    document = Document(unnumbered(title) or name, passages_from(under_their_questions(blocks)))
    if not document.passages:
        raise BackchatError("it holds no text" + ("; a scan needs OCR first" if kind == ".pdf" else ""))
    return document


def _decoded(path: Path) -> str:
    # Given every encoding to choose from, it takes a short English text for Baltic or Turkish.
    readings = from_bytes(path.read_bytes(), threshold=1.0, cp_isolation=["utf_8", "utf_16", "cp1252"])
    text = min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)
    if text is None or "\0" in str(text):
        raise BackchatError("it is not text; save it as UTF-8")
    return str(text).removeprefix("\ufeff").replace("\u00a0", " ")


def _read_page(path: Path) -> _Text:
    return read_html(_decoded(path))


def _read_markdown(path: Path) -> _Text:
    text = re.sub(r"(?s)\A\s*---\s*\n\w+:.*?\n---\s*\n", "", _decoded(path))  # a site generator's settings
    return read_html(MarkdownIt("commonmark").enable("table").render(text))


def _read_text(path: Path) -> _Text:
    return _from_lines(_decoded(path))


def _read_pdf(path: Path) -> _Text:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = [page.extract_text() for page in pypdf.PdfReader(path).pages]
    except pypdf.errors.FileNotDecryptedError:
        raise BackchatError("it needs a password") from None
    except OSError:
        raise
    except Exception as error:  # a damaged PDF can break any part of its parser
        raise BackchatError(f"it is damaged, or not a PDF ({error})") from None
    return _from_lines(from_pages(pages).encode(errors="replace").decode())


def _from_lines(text: str) -> _Text:
    """A heading has a section's number, or is a short line with no closing mark just above a sentence."""
    paragraphs = list(_paragraphs(without_contents(text)))
    heading, blocks = "", []
    for paragraph, following in zip(paragraphs, [*paragraphs[1:], ""], strict=False):
        is_label = word_count(paragraph) <= _HEADING_WORDS and paragraph[0].isupper() and ":" not in paragraph
        if _is_numbered_heading(paragraph) or (
            is_label and not _is_closed(paragraph) and _is_closed(following)
        ):
            heading = paragraph
        else:
            blocks.append(
                Passage(_BULLET.sub("", paragraph, 1) if _BULLET.match(paragraph) else paragraph, heading)
            )
    return "", blocks


def _paragraphs(text: str) -> Iterator[str]:
    """Joins the lines that only a margin has broken."""
    lines: list[str] = []
    for line in (" ".join(each.split()) for each in text.splitlines()):
        if not re.search(r"[^\W\d_]", line):
            line = ""  # a page number or a rule
        is_wrapped = lines and len(lines[-1]) >= _WRAPPED_CHARACTERS and not _is_closed(lines[-1])
        is_wrapped = is_wrapped and not any(map(_is_numbered_heading, (line, lines[0])))
        if lines and not (line and (line[0].islower() or is_wrapped) and not _BULLET.match(line)):
            yield " ".join(lines)
            lines = []
        if line:
            lines.append(line)
    if lines:
        yield " ".join(lines)


def _is_numbered_heading(line: str) -> bool:
    return bool(_NUMBERED_HEADING.fullmatch(line)) and word_count(line) <= _NUMBERED_HEADING_WORDS


def _is_closed(line: str) -> bool:
    return without_closers(line).endswith(tuple(MARKS.replace(",", "")))


READERS: dict[str, Callable[[Path], _Text]] = {
    ".txt": _read_text,
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".html": _read_page,
    ".htm": _read_page,
    ".pdf": _read_pdf,
}
