"""The readable text of an HTML page, without its menus, footnotes and pronunciations."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from backchat.library.documents import Passage

_NEVER_READ = (
    "script, style, noscript, template, nav, svg, math, figure, button, select, [hidden], [role=navigation], "
    "[style*='display:none'], [style*='display: none'], sup:has(a)"
)
# MediaWiki's names for what is no part of an article.
_WIKI_CLUTTER = (
    ".reference, .references, .reflist, .mw-ref, .mw-editsection, .navbox, .vertical-navbox, .sidebar, "
    ".hatnote, .dablink, .rellink, .metadata, .noprint, .thumb, .toc, .IPA, .shortdescription, .zim-footer, "
    ".mbox-small, .side-box, .haudio, "
    "#coordinates, [style*='border-top: dashed'], [style*='border-top:dashed']"
)
_BLOCKS = "p, div, li, dt, dd, blockquote, pre, section, article, header, footer, summary, caption, td, th"
# These mark the page's structure in its plain text, which the parser gathers far faster than Python could.
_BREAK, _HEADING, _ROW = "\ufdd0", "\ufdd1", "\ufdd2"
_MOST_CELL_WORDS = 60  # a longer cell shows that the table only lays out the page


def read_html(html: str, title: str = "") -> tuple[str, list[Passage]]:
    """Its title, unless one is given, and its paragraphs."""
    page = LexborHTMLParser(re.sub(f"[{_BREAK}{_HEADING}{_ROW}]", "", html))
    named = (_text_of(node) for tag in ("h1", "title") if (node := page.css_first(tag)))
    title = title or next(filter(None, named), "")
    if not page.body:
        return title, []
    for node in reversed(page.body.css(f"{_NEVER_READ}, {_WIKI_CLUTTER}")):
        node.decompose(recursive=False)
    for table in reversed(page.body.css("table")):
        _write_out(table)
    for node in page.body.css("br"):
        node.replace_with(" ")
    for tags, mark in ((_BLOCKS, _BREAK), ("h1, h2, h3, h4, h5, h6", _BREAK + _HEADING)):
        for node in page.body.css(tags):
            node.insert_before(mark)
            node.insert_after(_BREAK)
    return title, list(_blocks(page.body.text(), title))


def _blocks(marked: str, title: str) -> Iterator[Passage]:
    heading = ""
    for block in marked.split(_BREAK):
        text = " ".join(block.lstrip(_HEADING + _ROW).split())
        if block.startswith(_HEADING):
            heading = "" if text == title else text
        elif text:
            yield Passage(text, heading, is_table=block.startswith(_ROW))


def _write_out(table: LexborNode) -> None:
    """Puts a line in place of each row, with its labels, so that the row makes sense alone."""
    for node in table.css("br, li"):
        node.insert_before(", ")
    is_infobox = "infobox" in (table.attributes.get("class") or "")  # each of its rows has its own label
    labels: list[str] = []
    lines = []
    for row in table.css("tr"):
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        texts = [re.sub(r"(?: ?,)+ ", ", ", _text_of(cell)).strip(", ") for cell in cells]
        if any(len(text.split()) > _MOST_CELL_WORDS or _BREAK in text for text in texts):
            lines += [_BREAK + text for text in texts]
        elif all(cell.tag == "th" for cell in cells):
            labels = [] if is_infobox else texts
        elif len(texts) == len(labels) > 1:
            pairs = [f"{label}: {text}" for label, text in zip(labels, texts, strict=True) if text]
            lines.append(_BREAK + _ROW + "; ".join(pairs))
        elif len(texts) > 1:
            lines.append(f"{_BREAK}{_ROW}{texts[0]}: {', '.join(filter(None, texts[1:]))}")
        elif not is_infobox:  # where a lone cell is a caption
            lines.append(_BREAK + texts[0])
    table.replace_with("".join(lines) + _BREAK)


def _text_of(node: LexborNode) -> str:
    return " ".join(node.text().split())
