"""Queries on evaluations. Those that reading commands use stay within the covering index."""

import json
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from evolve.journal.calls import Cost
from evolve.journal.database import Queries, placeholders
from evolve.journal.records import Evaluation

_FINISHED = "FROM evaluations WHERE status != 'started'"


class Run(NamedTuple):
    """A finished evaluation without its trajectory, which is a thousand times larger."""

    id: int
    key: str
    split: str
    agent: str
    item: str
    status: str
    score: float | None
    usd: float
    stored_edits: str  # JSON, left unparsed until it is asked for
    stored_summary: str

    @property
    def edits(self) -> list[int]:
        return list(json.loads(self.stored_edits))


class Evaluations(Queries):
    def __getitem__(self, number: int | None) -> Evaluation:
        if found := self._db.find(Evaluation, "id = ?", number):
            return found
        raise KeyError(number)

    def with_key(self, key: str) -> Evaluation | None:
        return self._db.find(Evaluation, "key = ?", key)

    def with_keys(self, keys: Sequence[str]) -> list[Evaluation]:
        return list(self._db.select(Evaluation, f"key IN ({placeholders(keys)})", *keys))

    def outlines(self, agent: str, purpose: str) -> list[Evaluation]:
        """Finished or not, with only their keys, items, statuses and scores."""
        query = "SELECT key, item, status, score FROM evaluations WHERE agent = ? AND purpose = ?"
        return [
            Evaluation(key=key, purpose=purpose, agent=agent, item=item, status=status, score=score)
            for key, item, status, score in self._db.rows(query, agent, purpose)
        ]

    def runs(self, purpose: str | None = None) -> list[Run]:
        """Like every list of runs, in the order in which they began."""
        return self._runs("purpose = ?", purpose) if purpose else self._runs("1")

    def run(self, number: int) -> Run:
        [found] = self._runs("id = ?", number)
        return found

    def runs_of(self, agent: str) -> list[Run]:
        """A training run that carried pending edits was not a run of this scaffold."""
        return self._runs("agent = ? AND edits = '[]'", agent)

    def runs_carrying(self, edit: int) -> list[Run]:
        return self._runs("purpose = 'train' AND ? IN (SELECT value FROM json_each(edits))", edit)

    def failed_runs(self) -> list[Run]:
        return self._runs("status != 'scored'")

    def last_id(self) -> int:
        """0 if there is none."""
        return int(self._db.value("SELECT max(id) FROM evaluations") or 0)

    def is_finished(self, key: str) -> bool:
        return bool(self._db.rows(f"SELECT 1 {_FINISHED} AND key = ?", key))

    def count_finished(self, purpose: str | None = None) -> int:
        return int(self._db.value(f"SELECT count(*) {_FINISHED} AND purpose = ifnull(?, purpose)", purpose))

    def count_finished_under(self, prefix: str) -> int:
        """Those whose keys begin with `prefix/`."""
        return int(self._db.value(f"SELECT count(*) {_FINISHED} AND key GLOB ?", f"{prefix}/*"))

    def count_by_status(self) -> dict[str, int]:
        return dict(self._db.rows("SELECT status, count(*) FROM evaluations GROUP BY 1"))

    def finished_cost(self) -> Cost:
        """Reads whole rows for their tokens. `finished_usd` does not."""
        [(usd, tokens)] = self._db.rows(f"SELECT total(usd), total(tokens) {_FINISHED}")
        return Cost(usd, int(tokens))

    def finished_usd(self, purpose: str | None = None) -> float:
        query = f"SELECT total(usd) {_FINISHED} AND purpose = ifnull(?, purpose)"
        return float(self._db.value(query, purpose))

    def latest_scores(self, most: int) -> Iterator[float]:
        return self._db.column(
            "SELECT score FROM evaluations WHERE score NOT NULL ORDER BY id DESC LIMIT ?", most
        )

    def edits_changed_nothing(self) -> bool:
        """Whether no item has had two scores, although some ran both with edits and without."""
        [(scores, compared)] = self._db.rows(
            """SELECT max(scores), sum(compared) FROM (
                SELECT count(DISTINCT score) AS scores, max(edits = '[]') AND max(edits != '[]') AS compared
                FROM evaluations WHERE status = 'scored' GROUP BY item)"""
        )
        return bool(scores == 1 and compared)

    def highest_score(self) -> float:
        return float(self._db.value("SELECT max(score) FROM evaluations") or 0)

    def share_scored(self, agent: str, before: int) -> float:
        """Of an agent's evaluations with a lower id than `before`."""
        query = "SELECT avg(status = 'scored') FROM evaluations WHERE agent = ? AND id < ?"
        return float(self._db.value(query, agent, before) or 0)

    def items_seen(self) -> set[str]:
        """Those that a search has trained or validated on."""
        query = "SELECT DISTINCT item FROM evaluations WHERE purpose IN ('train', 'validation')"
        return set(self._db.column(query))

    def reopen(self, status: Literal["crashed", "unresolved"]) -> None:
        """All with this status will run again."""
        self._db.execute("UPDATE evaluations SET status = 'started' WHERE status = ?", (status,))

    def _runs(self, where: str, *parameters: object) -> list[Run]:
        columns = "id, key, purpose, agent, item, status, score, usd, edits || '', summary || ''"
        cursor = self._db.execute(f"SELECT {columns} {_FINISHED} AND ({where})", parameters)
        return sorted(map(Run._make, cursor))
