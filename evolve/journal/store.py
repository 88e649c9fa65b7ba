"""The journal: saves records, facts and texts, and holds the queries of each table."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from evolve.journal.calls import Calls
from evolve.journal.compression import compress, compress_row, decompress
from evolve.journal.database import R, connect, placeholders
from evolve.journal.episodes import Episodes
from evolve.journal.evaluations import Evaluations
from evolve.journal.items import Claims, Items
from evolve.journal.lineage import Edits, Iterations, Mutants, RefTargets


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def _storable(value: object) -> Any:
    if isinstance(value, list | dict):
        return json.dumps(value)
    if isinstance(value, str) and not value.isascii():
        return value.encode(errors="replace").decode()  # SQLite refuses half a surrogate pair
    return value


class Journal:
    """Each write is committed at once, unless it is inside `transaction()`."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self._db = db = connect(path, writable=writable)
        self.calls, self.evaluations, self.episodes = Calls(db), Evaluations(db), Episodes(db)
        self.items, self.claims = Items(db), Claims(db)
        self.iterations, self.edits, self.mutants = Iterations(db), Edits(db), Mutants(db)
        self.refs = RefTargets(db)

    @classmethod
    @contextmanager
    def snapshot(cls, path: Path) -> Iterator["Journal"]:
        """One consistent, read-only view of a run that may be going on."""
        with closing(cls(path)) as journal:
            journal._db.execute("BEGIN")
            yield journal

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Never await inside one: other tasks share the connection."""
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def save(self, record: R) -> R:
        """Insert or update a record. One without an id is given the next."""
        columns = vars(record)
        row = compress_row({name: _storable(value) for name, value in columns.items()})
        cursor = self._db.execute(
            f"REPLACE INTO {record.table} ({', '.join(row)}) VALUES ({placeholders(row)})", [*row.values()]
        )
        if columns["id"] is None:
            columns["id"] = cursor.lastrowid
        return record

    def fact(self, key: str, default: Any = None) -> Any:
        """A JSON value that the run has noted under a name."""
        found = self._db.value("SELECT value FROM facts WHERE key = ?", key)
        return default if found is None else found

    def note(self, key: str, value: object) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (key, json.dumps(value)))

    def keep_text(self, text: str) -> str:
        """Store a text once, however many calls send it, and return its digest."""
        key = digest(text)
        if not self._db.rows("SELECT 1 FROM texts WHERE digest = ?", key):
            self._db.execute("INSERT INTO texts VALUES (?, ?)", (key, compress(_storable(text))))
        return key

    def text(self, key: str) -> str:
        return decompress(self._db.value("SELECT text FROM texts WHERE digest = ?", key))
