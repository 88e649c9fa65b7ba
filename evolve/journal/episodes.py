"""Queries on what the evaluations of a data-generating agent hold in their summaries."""

from collections.abc import Iterator, Sequence
from typing import Any

from evolve.journal.database import Queries, placeholders
from evolve.journal.records import Evaluation

GENERATE, SAMPLE = "generate", "sample"  # the purposes of a data set's evaluations
# Of an accepted episode in a data set: why its example is left out, or "" if it is kept.
_REMOVED = "json_extract(summary, '$.removed')"
_KEPT = f"purpose = '{GENERATE}' AND {_REMOVED} = ''"


class Episodes(Queries):
    def count_by_verdict(self, purpose: str) -> dict[str, int]:
        """Of rounds, the commonest first."""
        query = """SELECT value, count(*) FROM evaluations, json_each(summary, '$.verdicts')
            WHERE purpose = ? GROUP BY 1 ORDER BY 2 DESC"""
        return dict(self._db.rows(query, purpose))

    def any_accepted(self) -> bool:
        query = "SELECT 1 FROM evaluations WHERE json_extract(summary, '$.accepted') LIMIT 1"
        return bool(self._db.rows(query))

    def trace_without_draft(self) -> str | None:
        """Of one episode in which the agent submitted nothing."""
        found = self._db.find(Evaluation, "json_extract(summary, '$.verdicts') = '[]'")
        return found.trace if found else None

    def scored_summary(self, key: str) -> dict[str, Any]:
        """Empty unless that evaluation has a score."""
        query = "SELECT summary FROM evaluations WHERE key = ? AND status = 'scored'"
        return self._db.value(query, key) or {}

    def kept(self, key: str) -> Evaluation | None:
        """The episode with this key, if the data set keeps its example."""
        return self._db.find(Evaluation, f"key = ? AND {_KEPT}", key)

    def kept_items(self) -> Iterator[str]:
        return self._db.column(f"SELECT item FROM evaluations WHERE {_KEPT}")

    def kept_summaries(self) -> Iterator[dict[str, Any]]:
        return self._db.column(f"SELECT summary FROM evaluations WHERE {_KEPT}")

    def count_kept(self) -> int:
        return int(self._db.value(f"SELECT count(*) FROM evaluations WHERE {_KEPT}"))

    def count_kept_by_split(self) -> dict[str, int]:
        joined = "evaluations JOIN items ON items.id = item"
        return dict(self._db.rows(f"SELECT split, count(*) FROM {joined} WHERE {_KEPT} GROUP BY 1"))

    def accepted_ids(self, removed_as: Sequence[str]) -> list[int]:
        """By why their examples are left out. Those that are kept have an empty cause."""
        query = f"SELECT id FROM evaluations WHERE purpose = ? AND {_REMOVED} IN ({placeholders(removed_as)})"
        return list(self._db.column(query, GENERATE, *removed_as))

    def unresolved(self, purpose: str) -> Iterator[Evaluation]:
        """The trace of each says why."""
        ids = "SELECT id FROM evaluations WHERE purpose = ? AND status = 'unresolved'"
        return self._db.select(Evaluation, f"id IN ({ids})", purpose)

    def count_by_outcome(self) -> dict[str, int]:
        """Of a data set's documents: accepted, refused, crashed, unresolved or unfinished."""
        return self._tally(
            """CASE WHEN status = 'started' THEN 'unfinished' WHEN status != 'scored' THEN status
            WHEN json_extract(summary, '$.accepted') THEN 'accepted' ELSE 'refused' END"""
        )

    def count_removed_by_cause(self) -> dict[str, int]:
        return self._tally(f"nullif({_REMOVED}, '')")

    def count_cut(self) -> int:
        """Documents of which only the opening was read."""
        return self._tally("iif(json_extract(summary, '$.cut'), 'cut', NULL)").get("cut", 0)

    def _tally(self, label: str) -> dict[str, int]:
        query = f"""SELECT {label} AS label, count(*) FROM evaluations
            WHERE purpose = ? AND label NOT NULL GROUP BY 1 ORDER BY 2 DESC"""
        return dict(self._db.rows(query, GENERATE))
