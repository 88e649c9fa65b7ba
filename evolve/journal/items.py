"""Queries on items, and on the texts that each has claimed."""

from collections.abc import Iterator, Sequence

from evolve.journal.database import Queries, placeholders
from evolve.journal.records import Item


class Items(Queries):
    """Always in the order in which they were saved."""

    def __iter__(self) -> Iterator[Item]:
        return self._db.select(Item, "1 ORDER BY rowid")

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM items"))

    def __contains__(self, item: object) -> bool:
        return bool(self._db.rows("SELECT 1 FROM items WHERE id = ?", item))

    def in_split(self, split: str) -> list[str]:
        return list(self._db.column("SELECT id FROM items WHERE split = ? ORDER BY rowid", split))

    def unfinished(self, purpose: str) -> list[str]:
        """Those with no finished evaluation of this purpose."""
        query = """SELECT id FROM items WHERE id NOT IN
            (SELECT item FROM evaluations WHERE purpose = ? AND status != 'started') ORDER BY rowid"""
        return list(self._db.column(query, purpose))

    def clear(self) -> None:
        self._db.execute("DELETE FROM items")


class Claims(Queries):
    """Accepted examples by their MinHash bands."""

    def in_bands(self, bands: Sequence[int]) -> list[tuple[str, str]]:
        """The item and the text's digest of each claim that shares a band."""
        query = f"SELECT DISTINCT item, digest FROM claims WHERE band IN ({placeholders(bands)})"
        return self._db.rows(query, *bands)

    def add(self, bands: Sequence[int], item: str, digest: str) -> None:
        self._db.executemany("REPLACE INTO claims VALUES (?, ?, ?)", [(band, item, digest) for band in bands])
