"""The connection to SQLite, for this package's queries alone."""

import os
import sqlite3
from collections.abc import Iterator, Sized
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

import psutil

from evolve.errors import EvolveError
from evolve.journal.compression import compress, decompress_row, read_json
from evolve.journal.records import Record

FORMAT = 2
StorageError = sqlite3.OperationalError  # such as a full disk
_NETWORK_DISKS = (
    "nfs",
    "cifs",
    "smb",
    "lustre",
    "gpfs",
    "beegfs",
    "ceph",
    "gluster",
    "weka",
    "panfs",
    "sshfs",
    "9p",
)
R = TypeVar("R", bound=Record)

sqlite3.register_converter("JSON", read_json)
sqlite3.register_converter("BOOLEAN", lambda stored: stored == b"1")


class Database(sqlite3.Connection):
    def rows(self, query: str, *parameters: object) -> list[Any]:
        return self.execute(query, parameters).fetchall()

    def column(self, query: str, *parameters: object) -> Iterator[Any]:
        return (value for (value,) in self.execute(query, parameters))

    def value(self, query: str, *parameters: object) -> Any:
        rows = self.rows(query, *parameters)
        return rows[0][0] if rows else None

    def select(self, kind: type[R], where: str = "1", *parameters: object) -> Iterator[R]:
        cursor = self.execute(f"SELECT * FROM {kind.table} WHERE {where}", parameters)
        # A reader migrates nothing, so an earlier format may have other columns.
        known = {field.name for field in fields(kind)}
        places = {name: at for at, (name, *_) in enumerate(cursor.description) if name in known}
        return (kind(**decompress_row({name: row[at] for name, at in places.items()})) for row in cursor)

    def find(self, kind: type[R], where: str, *parameters: object) -> R | None:
        return next(self.select(kind, f"{where} LIMIT 1", *parameters), None)


class Queries:
    def __init__(self, db: Database) -> None:
        self._db = db


def placeholders(values: Sized) -> str:
    return ", ".join("?" * len(values))


def connect(path: Path, *, writable: bool) -> Database:
    """A writer creates a new journal's tables, or migrates an earlier format. A later one is refused."""
    uri = f"{path.resolve().as_uri()}?mode={'rwc' if writable else 'ro'}"
    if not writable and _read_only_and_at_rest(path):
        uri += "&immutable=1"  # a reader of WAL would have to create files beside it
    try:
        db = Database(uri, uri=True, isolation_level=None, detect_types=sqlite3.PARSE_DECLTYPES, timeout=30)
        version = db.value("PRAGMA user_version")
    except sqlite3.DatabaseError as error:
        raise EvolveError(f"cannot open the journal {path}: {error}") from error
    if version > FORMAT:
        raise EvolveError(f"{path} has format {version}, and this evolve reads {FORMAT}: upgrade evolve")
    if writable:
        # WAL needs memory that all readers share, which machines on a network disk do not have.
        mode = "DELETE" if _on_network_disk(path) else "WAL"
        db.executescript(f"PRAGMA journal_mode = {mode}; PRAGMA synchronous = NORMAL")
    if version == 0 and not writable:
        raise EvolveError(f"{path} is empty: its run has not started")
    if writable and version < FORMAT:
        _upgrade(db, version)
    return db


def _upgrade(db: Database, version: int) -> None:
    """In one transaction, so that an interrupted migration leaves the earlier format whole."""
    names = [f"migrations/{later + 1}.sql" for later in range(version, FORMAT)] if version else ["schema.sql"]
    script = "".join((Path(__file__).parent / name).read_text() for name in names)
    # It is given bytes, since a text would reach Python only up to its first NUL.
    db.create_function("compress", -1, lambda text, *details: compress(text.decode(), *details))
    db.executescript(f"BEGIN; {script} PRAGMA user_version = {FORMAT}; COMMIT")
    if version:
        with suppress(StorageError):  # without room for a copy, the file keeps its size
            db.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")


def _read_only_and_at_rest(path: Path) -> bool:
    """A writer keeps a -wal file for as long as it runs, and a -journal file while it writes."""
    locked = not os.access(path.parent, os.W_OK, effective_ids=True)
    return locked and not any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))


def _on_network_disk(path: Path) -> bool:
    mounts = [
        each for each in psutil.disk_partitions(all=True) if path.resolve().is_relative_to(each.mountpoint)
    ]
    nearest = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    return bool(nearest and nearest.fstype.removeprefix("fuse.").startswith(_NETWORK_DISKS))
