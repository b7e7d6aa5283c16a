"""A document as the library holds it: a title, and passages short enough for a model to read."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from backchat.language import language_for
from backchat.language.punctuation import sentences

_PASSAGE_WORDS = 120  # a paragraph; the time to read a passage grows with its length
_SCRAP_WORDS = 30  # a shorter paragraph makes little sense alone, so the next is joined to it
_HEADING_WORDS = 25
_WORD_CHARACTERS = 100  # anything longer is data, such as an embedded picture
_NUMBERING = re.compile(
    r"^(?:(?:Chapter|Section|Appendix) \w{1,4}[.:]|\d\d?(?:\.\d\d?)+\.?|\d\d?\.) (?=[A-Z])"
)
_ENGLISH = language_for("en")


@dataclass(frozen=True)
class Passage:
    text: str  # a line for each paragraph, list item or table row
    heading: str = ""
    is_table: bool = False


@dataclass(frozen=True)
class Document:
    title: str
    passages: Sequence[Passage]


@dataclass(frozen=True)
class Alias:
    """Another name for a document, as an encyclopedia's redirect is."""

    name: str
    title: str


def sentences_of(text: str) -> list[str]:
    return [each for line in text.splitlines() for each in sentences(line, _ENGLISH) if each]


def passages_from(blocks: Iterable[Passage]) -> list[Passage]:
    """Joins and divides paragraphs of any length. Tables go last, so that a document opens with prose."""
    passages: list[Passage] = []
    for block in sorted(blocks, key=lambda block: block.is_table):
        for text in _pieces(block.text):
            last = passages[-1] if passages else None
            if last and (last.heading, last.is_table) == (block.heading, block.is_table):
                counts = word_count(last.text), word_count(text)
                if min(counts) < _SCRAP_WORDS and sum(counts) <= _PASSAGE_WORDS:
                    passages[-1] = replace(last, text=f"{last.text}\n{text}")
                    continue
            passages.append(Passage(text, block.heading, block.is_table))
    return passages


def word_count(text: str) -> int:
    return len(text.split())


def unnumbered(heading: str) -> str:
    """A listener has no use for "Chapter 7." or "7.12"."""
    return _NUMBERING.sub("", heading)


def under_their_questions(blocks: Iterable[Passage]) -> Iterator[Passage]:
    """In a list of questions and answers, each question is a heading, however it is marked."""
    section = heading = ""
    for block in blocks:
        if block.heading != section:
            section, heading = block.heading, unnumbered(block.heading)
        text = block.text
        asked = re.match(r"(?:Q(?:uestion)?[:.] )?([^.?!]+\?)(?: |$)", text)
        if asked and not block.is_table and word_count(asked[1]) <= _HEADING_WORDS:
            heading, text = asked[1], text[asked.end() :]
        if heading.endswith("?"):
            text = re.sub(r"^A(?:nswer)?: ", "", text)
        yield Passage(text, heading, block.is_table)


def _pieces(paragraph: str) -> Iterator[str]:
    words = [word for word in paragraph.split() if len(word) <= _WORD_CHARACTERS]
    if not any(character.isalnum() for word in words for character in word):
        return
    if len(words) <= _PASSAGE_WORDS:
        yield " ".join(words)
        return
    piece: list[str] = []
    for sentence in sentences_of(" ".join(words)):
        if piece and len(piece) + word_count(sentence) > _PASSAGE_WORDS:
            yield " ".join(piece)
            piece = []
        piece += sentence.split()
        while len(piece) > _PASSAGE_WORDS:
            yield " ".join(piece[:_PASSAGE_WORDS])
            piece = piece[_PASSAGE_WORDS:]
    if piece:
        yield " ".join(piece)
