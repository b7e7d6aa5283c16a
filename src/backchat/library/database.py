"""The library's one file, and its format."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from backchat.errors import BackchatError

FORMAT = 1
TOKENIZER = "porter unicode61 remove_diacritics 2"
_BUSY_S = 30.0

_SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
-- What the user added: a path, or the name of a download.
CREATE TABLE IF NOT EXISTS sources (id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL);
-- A changed file has a second row until its new version is whole. `stamp` tells the versions apart.
-- `resume_at` is the next entry to read, or NULL once it is whole. Only an encyclopedia has a `publisher`.
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, source INTEGER NOT NULL REFERENCES sources ON DELETE CASCADE,
    path TEXT NOT NULL, stamp TEXT NOT NULL, publisher TEXT NOT NULL, resume_at INTEGER
);
CREATE INDEX IF NOT EXISTS files_by_path ON files (path);
CREATE TABLE IF NOT EXISTS documents (
    id INTEGER PRIMARY KEY, file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE, title TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS documents_by_title ON documents (file, title);
-- Titles and their aliases.
CREATE TABLE IF NOT EXISTS names (
    file INTEGER NOT NULL REFERENCES files ON DELETE CASCADE,
    title TEXT NOT NULL, name TEXT NOT NULL, sound TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS names_by_sound ON names (sound);
CREATE INDEX IF NOT EXISTS names_by_file ON names (file);
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY, document INTEGER NOT NULL REFERENCES documents ON DELETE CASCADE,
    title TEXT NOT NULL, heading TEXT NOT NULL, text TEXT NOT NULL, is_table INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_by_document ON passages (document);
CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5 (
    title, heading, text, content = passages, content_rowid = id, tokenize = '{TOKENIZER}'
);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab (search, row);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def connect(path: Path) -> sqlite3.Connection:
    """Makes an empty library if there is none. Only its owner may read it."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with explained(path):
        connection = sqlite3.connect(path, timeout=_BUSY_S, check_same_thread=False)
        try:
            _prepare(connection, path)
        except BaseException:
            connection.close()
            raise
    return connection


def holds_documents(path: Path) -> bool:
    """A library that has been emptied still has its file."""
    if not path.exists():
        return False
    with closing(connect(path)) as connection, explained(path):
        return connection.execute("SELECT 1 FROM documents LIMIT 1").fetchone() is not None


def _prepare(connection: sqlite3.Connection, path: Path) -> None:
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT:
        raise BackchatError(f"the library {path} has format {version}, which needs a newer Backchat")
    if not version:
        connection.executescript(_SCHEMA)
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute(
        "PRAGMA synchronous = NORMAL"
    )  # a power cut loses only what the next `add` reads again


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turns SQLite's errors into ones for the user."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise BackchatError(f"cannot use the library {path}: {error}") from None
    except sqlite3.DatabaseError as error:
        advice = "delete it and add its sources again"
        raise BackchatError(f"the library {path} is damaged ({error}); {advice}") from None
