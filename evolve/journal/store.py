"""Reads and writes the journal's records."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from evolve.errors import EvolveError
from evolve.journal.records import Record

FORMAT = 1
R = TypeVar("R", bound=Record)

sqlite3.register_converter("JSON", json.loads)
sqlite3.register_converter("BOOLEAN", lambda stored: stored == b"1")


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _storable(value: object) -> object:
    if isinstance(value, list | dict):
        return json.dumps(value)
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()  # SQLite refuses half a surrogate pair
    return value


class Journal:
    """Each write is committed at once, unless it is inside `transaction()`."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
        try:
            self.db = sqlite3.connect(
                uri, uri=True, isolation_level=None, detect_types=sqlite3.PARSE_DECLTYPES, timeout=30
            )
            version = self.value("PRAGMA user_version")
        except sqlite3.DatabaseError as error:
            raise EvolveError(f"cannot open the journal {path}: {error}") from error
        if version > FORMAT:
            raise EvolveError(f"{path} has format {version}, and this evolve reads {FORMAT}: upgrade evolve")
        if writable:
            self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if version == 0 and not writable:
            raise EvolveError(f"{path} is empty: its run has not started")
        if version == 0:
            schema = Path(__file__).with_name("schema.sql").read_text()
            self.db.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT")

    def close(self) -> None:
        self.db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: other tasks share the connection."""
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield

    def save(self, record: R) -> R:
        """Insert or update a record. One without an id is given the next."""
        columns = vars(record)
        marks = ", ".join("?" * len(columns))
        cursor = self.db.execute(
            f"REPLACE INTO {record.table} ({', '.join(columns)}) VALUES ({marks})",
            [_storable(value) for value in columns.values()],
        )
        if columns["id"] is None:
            columns["id"] = cursor.lastrowid
        return record

    def select(self, kind: type[R], where: str = "1", *parameters: object) -> Iterator[R]:
        cursor = self.db.execute(f"SELECT * FROM {kind.table} WHERE {where}", parameters)
        names = [column[0] for column in cursor.description]
        return (kind(**dict(zip(names, row, strict=True))) for row in cursor)

    def find(self, kind: type[R], where: str, *parameters: object) -> R | None:
        return next(self.select(kind, f"{where} LIMIT 1", *parameters), None)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.db.execute(query, parameters).fetchall()

    def value(self, query: str, *parameters: object) -> Any:
        rows = self.rows(query, *parameters)
        return rows[0][0] if rows else None

    def fact(self, key: str, default: Any = None) -> Any:
        """A JSON value that the run has noted under a name."""
        found = self.value("SELECT value FROM facts WHERE key = ?", key)
        return default if found is None else found

    def note(self, key: str, value: object) -> None:
        self.db.execute("REPLACE INTO facts VALUES (?, ?)", (key, json.dumps(value)))

    def keep_text(self, text: str) -> str:
        """Store a text once, however many calls send it, and return its digest."""
        key = digest(text)
        if not self.rows("SELECT 1 FROM texts WHERE digest = ?", key):
            self.db.execute("INSERT INTO texts VALUES (?, ?)", (key, _storable(text)))
        return key

    def text(self, key: str) -> str:
        return str(self.value("SELECT text FROM texts WHERE digest = ?", key))
