"""Queries on a search's iterations, edits and mutants, and on the refs that name them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evolve.journal.database import Queries
from evolve.journal.records import Edit, Iteration, Mutant


class Iterations(Queries):
    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM iterations"))

    def rewritten(self) -> set[int]:
        """The edits that went back to the implementer."""
        return set(self._db.column("SELECT rewrite FROM iterations WHERE rewrite NOT NULL"))

    def unfinished(self) -> list[Iteration]:
        return list(self._db.select(Iteration, "NOT done"))

    def count_with_choice(self) -> int:
        return int(self._db.value("SELECT count(*) FROM iterations WHERE had_choice"))

    def count_items_drawn(self) -> int:
        return int(self._db.value("SELECT total(json_array_length(minibatch)) FROM iterations"))


class Edits(Queries):
    def __iter__(self) -> Iterator[Edit]:
        return self._db.select(Edit)

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM edits"))

    def count_paid(self) -> int:
        return sum(edit.origin != "step" for edit in self)

    def last(self) -> Edit | None:
        return self._db.find(Edit, "1 ORDER BY id DESC")

    def count_by_status(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT status, count(*) FROM edits GROUP BY 1"))

    def any_tried(self) -> bool:
        """In screening or at a gate."""
        query = "SELECT 1 FROM edits WHERE runs UNION ALL SELECT 1 FROM mutants WHERE id LIMIT 1"
        return bool(self._db.rows(query))


class Mutants(Queries):
    def __iter__(self) -> Iterator[Mutant]:
        return self._db.select(Mutant)

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM mutants"))

    def baseline(self) -> Mutant | None:
        return self._db.find(Mutant, "id = 0")

    def count_merged(self) -> int:
        return sum(mutant.confirmed for mutant in self if mutant.id)


class RefTarget(NamedTuple):
    name: str
    target: str | None  # where it belongs; None if it should not exist
    published: str | None  # where git was last told to put it


class RefTargets(Queries):
    def __iter__(self) -> Iterator[RefTarget]:
        return map(RefTarget._make, self._db.rows("SELECT * FROM refs"))

    def unpublished(self) -> list[RefTarget]:
        return [RefTarget(*row) for row in self._db.rows("SELECT * FROM refs WHERE target IS NOT published")]

    def target(self, name: str) -> str:
        return str(self._db.value("SELECT target FROM refs WHERE name = ?", name))

    def set(self, name: str, target: str | None) -> None:
        query = "INSERT INTO refs VALUES (?, ?, NULL) ON CONFLICT DO UPDATE SET target = excluded.target"
        self._db.execute(query, (name, target))

    def mark_published(self, names: Iterable[str]) -> None:
        self._db.executemany("UPDATE refs SET published = target WHERE name = ?", [(name,) for name in names])
