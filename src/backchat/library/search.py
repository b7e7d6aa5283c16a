"""Finds passages by their words, and documents by their names. It runs no model."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate

import lemminflect
from rapidfuzz import fuzz

from backchat.library.database import TOKENIZER
from backchat.library.names import (
    EMPTY_WORDS,
    content_words,
    plain_words,
    sound_of,
    sounds_near,
    spelling_of,
    without_qualifier,
)

_CANDIDATES = 12
_MOST_MATCHES = 4000  # ranking costs a few microseconds for each passage that matches
_FROM_SUBJECT = 2
_MOST_LISTED = 3
_NAME_WORDS = 5
_LEAST_NAME_LETTERS = 7  # shorter words that sound alike are usually different words: "bat" and "bait"
_LEAST_LIKENESS = 75  # in percent, of a misheard name's spelling to the true one
_LEAST_LIKENESS_OF_SEVERAL = 65  # words seldom all sound alike by chance: "Mary Curry" and "Marie Curie"
_LEAST_LIKENESS_OF_NEAR = 80
_LEAST_NEAR_SOUNDS = 6  # with fewer, one sound more or less makes some other name

_SCORE = "bm25(search, 3.0, 2.0, 1.0)"  # a word counts for more in a title or a heading
_OWN = """AND +rowid IN (SELECT passages.id FROM files CROSS JOIN documents ON file = files.id
CROSS JOIN passages ON document = documents.id WHERE publisher = '')"""
_SELECT = """SELECT passages.id, document, passages.title, heading, text, is_table, publisher, path
FROM passages JOIN documents ON document = documents.id JOIN files ON file = files.id"""


@dataclass(frozen=True)
class StoredPassage:
    id: int
    document: int
    title: str
    heading: str
    text: str
    is_table: bool
    publisher: str  # empty for the user's own files
    path: str

    @property
    def context(self) -> str:
        """What a reader would have seen above it."""
        return ": ".join(dict.fromkeys(filter(None, [self.title, self.heading])))


@dataclass(frozen=True)
class Match:
    passage: StoredPassage
    coverage: float  # the share of the question's words that it holds, with rare words counting for more
    is_of_subject: bool  # the question names its document


class _Leeway(Enum):
    """How far a name may have been misheard."""

    NONE = auto()
    SAME_SOUND = auto()
    NEAR_SOUND = auto()


@dataclass(frozen=True)
class _Term:
    """One word of a question, in all its forms."""

    stems: frozenset[str]
    query: str
    passages: int  # about how many hold it
    weight: float


class Search:
    """For one thread at a time."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute
        self._last_terms: tuple[str, list[_Term]] = "", []  # one question is asked about many times over
        # SQLite's stemmer can be reached only by giving it text to index.
        self._scratch = sqlite3.connect(":memory:", check_same_thread=False)
        self._scratch.executescript(
            f"""CREATE VIRTUAL TABLE texts USING fts5 (text, tokenize = '{TOKENIZER}', detail = none);
            CREATE VIRTUAL TABLE stems USING fts5vocab (texts, instance);"""
        )

    def close(self) -> None:
        self._scratch.close()

    def forget(self) -> None:
        """The library may have changed."""
        self._last_terms = "", []

    def matches(self, question: str, own_only: bool = False) -> list[Match]:
        """The best first. `own_only` leaves out encyclopedias."""
        if own_only and not self._has_own_files():
            return []
        terms = self._terms(question)
        known = sorted((term for term in terms if term.passages), key=lambda term: term.passages)
        if not known:
            return []
        within = [] if own_only else self._within_subject(question, known)
        found = self._ranked(_query(known), _OWN if own_only else "", _CANDIDATES)
        passages = list(dict.fromkeys([*within, *found]))
        held = self._stems([f"{each.context} {each.text}" for each in passages])
        return [
            Match(passage, _coverage(terms, stems), bool(within) and passage.document == within[0].document)
            for passage, stems in zip(passages, held, strict=True)
        ]

    def listed_questions(self, question: str) -> list[StoredPassage]:
        """The shortest in the user's own documents that hold all its words. Each is its answer's heading."""
        every_term = " AND ".join(f"({term.query})" for term in self._terms(question))
        if not every_term or not self._has_own_files():
            return []
        query = f"""SELECT min(id) FROM passages WHERE heading LIKE '%?'
        AND id IN (SELECT rowid FROM search WHERE search MATCH ? {_OWN})
        GROUP BY document, heading ORDER BY length(heading) LIMIT {_MOST_LISTED}"""
        rows = self._sql(query, [f"heading : ({every_term})"]).fetchall()
        return [each for (row,) in rows for each in self._passages("passages.id = ?", row)]

    def _has_own_files(self) -> bool:
        return bool(self._sql("SELECT 1 FROM files WHERE publisher = '' LIMIT 1").fetchone())

    def _within_subject(self, question: str, terms: Sequence[_Term]) -> list[StoredPassage]:
        """From the document that the question names. Many others may mention its subject more often."""
        names = (name for _, _, name in _runs_of(question.split()) if self._named(name, _Leeway.NONE))
        name = max(names, key=lambda name: self.coverage(question, name), default="")
        opening = next((passage for passage, _ in self.openings_of(name)), None) if name else None
        if not opening:
            return []
        named = self._stems([name])[0]
        rest = " OR ".join(term.query for term in terms if not term.stems & named)
        if not rest:
            return [opening]
        (last,) = self._sql("SELECT max(id) FROM passages WHERE document = ?", [opening.document]).fetchone()
        found = self._ranked(rest, f"AND rowid BETWEEN {opening.id} AND {last}", _CANDIDATES)
        # A table's row says in two words what prose may never say: "Born: 1930".
        table = [passage for passage in found if passage.is_table][:1]
        prose = [passage for passage in found if not passage.is_table][:_FROM_SUBJECT]
        return [*table, *prose[:1], opening, *prose[1:]]

    def nearest_rows(self, question: str, table: StoredPassage, rows: Sequence[str]) -> list[int]:
        """The numbers of the rows that hold most of the question."""
        held = self._stems([f"{table.context} {row}" for row in rows])
        coverages = [_coverage(self._terms(question), stems) for stems in held]
        return [number for number, coverage in enumerate(coverages) if coverage == max(coverages)]

    def coverage(self, question: str, text: str) -> float:
        return _coverage(self._terms(question), self._stems([text])[0])

    def _terms(self, question: str) -> list[_Term]:
        if question != self._last_terms[0]:
            total = self._sql("SELECT max(id) FROM passages").fetchone()[0] or 0
            terms = {
                term.stems: term for word in content_words(question) if (term := self._term(word, total))
            }
            self._last_terms = question, list(terms.values())
        return self._last_terms[1]

    def _term(self, word: str, total: int) -> _Term | None:
        forms = _forms_of(word)
        by_stem = {min(stems): form for form, stems in zip(forms, self._stems(forms), strict=True) if stems}
        passages = min(total, sum(map(self._passages_with, by_stem)))
        query = " OR ".join(f'"{form}"' for form in by_stem.values())
        weight = math.log(2 + total / max(passages, 1))
        return _Term(frozenset(by_stem), query, passages, weight) if by_stem else None

    def _stems(self, texts: Sequence[str]) -> list[set[str]]:
        found: list[set[str]] = [set() for _ in texts]
        self._scratch.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", enumerate(texts))
        for stem, index in self._scratch.execute("SELECT term, doc FROM stems"):
            found[index].add(stem)
        self._scratch.rollback()
        return found

    def openings_of(self, name: str) -> Iterator[tuple[StoredPassage, str]]:
        """The first passage of each document that is called this, or nearly, and the name that it matched."""
        for file, title, matched in self._named(spelling_of(name), _Leeway.NEAR_SOUND):
            condition = "file = ? AND documents.title = ? ORDER BY passages.id LIMIT 1"
            yield from ((passage, matched) for passage in self._passages(condition, file, title))

    def with_names_mended(self, question: str) -> str:
        """With a name's true spelling in place of words that only sound like it."""
        words = question.split()
        for start, end, heard in _runs_of(words):
            # A transcriber gives capitals to what it takes for a name.
            is_a_name = start > 0 and end - start > 1 and all(word[0].isupper() for word in words[start:end])
            named = self._named(heard, _Leeway.NEAR_SOUND if is_a_name else _Leeway.SAME_SOUND)
            if named and spelling_of(name := without_qualifier(named[0][2])) != heard:
                ending = "'s" if plain_words(words[end - 1])[-1:] == ["s"] else ""
                return " ".join([*words[:start], name + ending, *words[end:]])
        return question

    def first_of(self, passage: StoredPassage) -> StoredPassage:
        """The one that opens its document."""
        return self._passages("document = ? ORDER BY passages.id LIMIT 1", passage.document)[0]

    def after(self, passage: StoredPassage, most: int) -> list[StoredPassage]:
        """Those that follow it in its document."""
        condition = "document = ? AND passages.id > ? ORDER BY passages.id LIMIT ?"
        return self._passages(condition, passage.document, passage.id, most)

    def opening_of_section(self, passage: StoredPassage) -> StoredPassage:
        condition = "document = ? AND heading = ? ORDER BY passages.id LIMIT 1"
        return self._passages(condition, passage.document, passage.heading)[0]

    def _named(self, spelling: str, leeway: _Leeway) -> list[tuple[int, str, str]]:
        """Each one's file, title and name, the likeliest first."""
        sound = sound_of(spelling)
        least = _LEAST_LIKENESS_OF_SEVERAL if " " in spelling else _LEAST_LIKENESS
        rows = self._spelt_most_like(spelling, [sound], 100 if leeway is _Leeway.NONE else least)
        if not rows and leeway is _Leeway.NEAR_SOUND and len(sound) >= _LEAST_NEAR_SOUNDS:
            rows = self._spelt_most_like(spelling, sounds_near(sound), _LEAST_LIKENESS_OF_NEAR)
        if (
            rows
            and spelling_of(without_qualifier(rows[0][2])) != spelling
            and not self._may_be_misheard(spelling)
        ):
            return []
        # "Ray Charles" comes before "Ray Charles (album)", and a title before an alias.
        return sorted(rows, key=lambda row: (row[2] != without_qualifier(row[2]), row[1] != row[2]))

    def _spelt_most_like(self, spelling: str, sounds: list[str], least: int) -> list[tuple[int, str, str]]:
        query = "SELECT file, title, name FROM names WHERE sound IN (SELECT value FROM json_each(?))"
        rows = self._sql(query, [json.dumps(sounds)]).fetchall()
        likeness = {name: fuzz.ratio(spelling, spelling_of(without_qualifier(name))) for *_, name in rows}
        best = max([least, *likeness.values()])
        return [(file, title, name) for file, title, name in rows if likeness[name] == best]

    def _may_be_misheard(self, spelling: str) -> bool:
        """Words that the library itself uses are taken to be meant."""
        if len(spelling) < _LEAST_NAME_LETTERS:
            return False
        # The index ignores endings, and would find "Charles" for "Charls".
        rows = self._sql("SELECT title, text FROM search(?) LIMIT 20", [f'"{spelling}"']).fetchall()
        return not any(f" {spelling} " in f" {' '.join(plain_words(' '.join(row)))} " for row in rows)

    def _passages_with(self, stem: str) -> int:
        row = self._sql("SELECT doc FROM vocabulary WHERE term = ?", [stem]).fetchone()
        return int(row[0]) if row else 0

    def _ranked(self, query: str, condition: str, most: int) -> list[StoredPassage]:
        ranked = self._sql(
            f"SELECT rowid FROM search WHERE search MATCH ? {condition} ORDER BY {_SCORE} LIMIT ?",
            [query, most],
        )
        return [each for (row,) in ranked.fetchall() for each in self._passages("passages.id = ?", row)]

    def _passages(self, condition: str, *values: object) -> list[StoredPassage]:
        return [StoredPassage(*row) for row in self._sql(f"{_SELECT} WHERE {condition}", values)]


def _runs_of(words: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """The start, end and plain spelling of each run of words that could be a name. The longest are first."""
    for length in range(_NAME_WORDS, 0, -1):
        for start in range(len(words) - length + 1):
            plain = plain_words(" ".join(words[start : start + length]))
            plain = plain[:-1] if plain[-1:] == ["s"] else plain
            if plain and not {plain[0], plain[-1]} & EMPTY_WORDS:
                yield start, start + length, " ".join(plain)


def _forms_of(word: str) -> list[str]:
    """The index's stemmer does not join "wrote" to "written", or "die" to "died"."""
    verbs = lemminflect.getAllLemmas(word, upos="VERB").get("VERB", ())
    inflections = (
        forms for verb in verbs[:1] for forms in lemminflect.getAllInflections(verb, "VERB").values()
    )
    return [word, *(form for forms in inflections for form in forms if form.isalpha())]


def _coverage(terms: Sequence[_Term], stems: set[str]) -> float:
    held = sum(term.weight for term in terms if term.stems & stems)
    return held / sum(term.weight for term in terms) if held else 0.0


def _query(terms: Sequence[_Term]) -> str:
    """`terms` are the rarest first. Where too many passages hold a common one, they must hold a rare one."""
    matching = accumulate(term.passages for term in terms)
    rare = max(1, sum(count <= _MOST_MATCHES for count in matching))
    any_term = " OR ".join(term.query for term in terms)
    if rare == len(terms):
        return any_term
    return f"({' OR '.join(term.query for term in terms[:rare])}) AND ({any_term})"
