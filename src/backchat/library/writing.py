"""Changes the library. Whenever it is interrupted, what has been committed is whole."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from backchat.library.documents import Alias, Document
from backchat.library.names import sound_of, spelling_of, without_qualifier


@dataclass(frozen=True)
class Source:
    name: str
    files: int
    documents: int
    is_whole: bool


@dataclass(frozen=True)
class Version:
    """Of a file, as the library holds it."""

    id: int
    resume_at: int | None  # None once it has been read to its end


class Writer:
    """Nothing is kept until the caller commits the connection."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._sql = connection.execute

    def sources(self) -> list[Source]:
        rows = self._sql(
            """SELECT name, count(DISTINCT path), count(documents.id), count(resume_at) = 0 FROM sources
            JOIN files ON source = sources.id LEFT JOIN documents ON file = files.id GROUP BY name"""
        )
        return [Source(name, files, documents, bool(is_whole)) for name, files, documents, is_whole in rows]

    def paths_in(self, source: str) -> set[str]:
        rows = self._sql(
            "SELECT path FROM files JOIN sources ON source = sources.id WHERE name = ?", [source]
        )
        return {path for (path,) in rows}

    def version(self, path: str, stamp: str) -> Version | None:
        row = self._sql(
            "SELECT id, resume_at FROM files WHERE path = ? AND stamp = ?", [path, stamp]
        ).fetchone()
        return Version(*row) if row else None

    def begin_version(self, source: str, path: str, stamp: str, publisher: str) -> Version:
        self._sql("INSERT OR IGNORE INTO sources (name) VALUES (?)", [source])
        (file,) = self._sql(
            """INSERT INTO files (source, path, stamp, publisher, resume_at)
            SELECT id, ?, ?, ?, 0 FROM sources WHERE name = ? RETURNING id""",
            [path, stamp, publisher, source],
        ).fetchone()
        return Version(file, 0)

    def add(self, version: Version, entries: Iterable[Document | Alias], resume_at: int) -> None:
        (last_passage,) = self._sql("SELECT coalesce(max(id), 0) FROM passages").fetchone()
        for entry in entries:
            name = entry.name if isinstance(entry, Alias) else entry.title
            sound = sound_of(spelling_of(without_qualifier(name)))
            self._sql("INSERT INTO names VALUES (?, ?, ?, ?)", [version.id, entry.title, name, sound])
            if isinstance(entry, Document):
                self._add_document(version, entry)
        # In one statement, because FTS5 writes out what it has gathered at the end of each.
        self._sql(
            """INSERT INTO search (rowid, title, heading, text)
            SELECT id, title, heading, text FROM passages WHERE id > ?""",
            [last_passage],
        )
        self._sql("UPDATE files SET resume_at = ? WHERE id = ?", [resume_at, version.id])

    def finish(self, version: Version, path: str) -> None:
        """It takes the place of the file's other versions."""
        self._sql("UPDATE files SET resume_at = NULL WHERE id = ?", [version.id])
        self.remove_file(path, but=version)

    def remove_file(self, path: str, but: Version | None = None) -> None:
        versions = self._sql("SELECT id FROM files WHERE path = ? AND id IS NOT ?", [path, but and but.id])
        for (file,) in versions.fetchall():
            self._sql(
                """INSERT INTO search (search, rowid, title, heading, text)
                SELECT 'delete', id, title, heading, text FROM passages
                WHERE document IN (SELECT id FROM documents WHERE file = ?) ORDER BY id""",
                [file],
            )
            self._sql("DELETE FROM files WHERE id = ?", [file])
            self._sql("DELETE FROM sources WHERE NOT EXISTS (SELECT * FROM files WHERE source = sources.id)")

    def remove_sources(self, names: Iterable[str]) -> None:
        """It commits, and leaves nothing of their text in the library's files."""
        self._sql("PRAGMA secure_delete = ON")
        for name in names:
            for path in self.paths_in(name):
                self.remove_file(path)
        self._sql(
            "INSERT INTO search (search) VALUES ('optimize')"
        )  # until then, the index keeps their words
        self._sql("COMMIT")
        self._sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def _add_document(self, version: Version, document: Document) -> None:
        added = self._sql("INSERT INTO documents (file, title) VALUES (?, ?)", [version.id, document.title])
        for each in document.passages:
            self._sql(
                "INSERT INTO passages (document, title, heading, text, is_table) VALUES (?, ?, ?, ?, ?)",
                [added.lastrowid, document.title, each.heading, each.text, each.is_table],
            )
