"""Any number of agents on the same items, row by row."""

import asyncio
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from evolve.errors import BudgetExhausted
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.statistics import Observation
from evolve.journal import Evaluation, Mutant
from evolve.population.lineage import Population
from evolve.population.repository import Files


@dataclass(frozen=True)
class Arm:
    """One agent of a comparison."""

    name: str  # for the journal's `agent` column
    files: Callable[[], Files]
    label: str = ""  # for its evaluations' keys, if not its name
    incumbent: bool = False  # the others are challengers, and are measured against it

    @classmethod
    def of(cls, population: Population, mutant: Mutant, label: str = "", incumbent: bool = False) -> "Arm":
        return cls(mutant.sha, partial(population.files, mutant), label or str(mutant.id), incumbent)


@dataclass
class Comparison:
    """A row is every arm's run on one item, all with the same seed. Arms are named by their position.

    `key` is a template for the evaluations' keys, such as `gate/3/{agent}/{row}`. It may also use `{item}`
    and `{repeat}`, the number of earlier passes through the items.
    """

    evaluator: Evaluator
    arms: Sequence[Arm]
    items: Sequence[str]  # gone through in order, again and again
    purpose: str
    key: str
    always_repeat: bool = False  # otherwise a deterministic task stops after one pass

    def __post_init__(self) -> None:
        self.rows: list[list[Evaluation]] = []
        self._launched: list[list[asyncio.Future[Evaluation]]] = []

    def launch(self, rows: int) -> None:
        """Queue the first `rows` rows, or as many as are known to be of use."""
        for row in range(len(self._launched), min(rows, self._useful)):
            self._launched.append([self._submit(arm, row) for arm in self.arms])

    async def reach(self, rows: int) -> bool:
        """Collect rows in launch order, since quick failures finish first. False if the budget ran out."""
        try:
            while len(self.rows) < min(rows, self._useful):
                self.launch(rows)
                self.rows.append([await job for job in self._launched[len(self.rows)]])
        except BudgetExhausted:
            self.stop()
            return False
        return True

    @property
    def _useful(self) -> int:
        """Until repeats have shown whether they differ, they are made one row at a time."""
        deterministic = self.evaluator.repeats.deterministic
        if self.always_repeat or deterministic is False:
            return sys.maxsize
        return max(len(self.items), 0 if deterministic else len(self.rows) + 1)

    def stop(self) -> None:
        """Withdraw whatever has not started."""
        for jobs in self._launched:
            for job in jobs:
                self.evaluator.withdraw(job)

    def runs(self, arm: int) -> list[Evaluation]:
        return [row[arm] for row in self.rows]

    def scores(self, arm: int) -> list[Observation]:
        """A crash counts as the worst score. So does an unresolved run, but for the incumbent as the best."""
        worst = self.evaluator.scale.worst if any(row[arm].score is None for row in self.rows) else 0.0

        def score(run: Evaluation, row: Sequence[Evaluation]) -> float:
            if run.status == "unresolved" and self.arms[arm].incumbent:
                return self.evaluator.scale.highest
            others = (other.score for other in row if other.score is not None)
            return min([worst, *others]) if run.score is None else run.score

        return [(row[arm].item, score(row[arm], row)) for row in self.rows]

    def pairs(self, arm: int = 0) -> tuple[list[Observation], list[Observation]]:
        """A challenger's scores, and the incumbent's."""
        [incumbent] = (position for position, each in enumerate(self.arms) if each.incumbent)
        return self.scores(arm), self.scores(incumbent)

    @property
    def span(self) -> float:
        """How far apart the task's scores can be."""
        return self.evaluator.scale.highest - self.evaluator.scale.worst

    @property
    def unresolved(self) -> int:
        return sum(run.status == "unresolved" for row in self.rows for run in row)

    def _submit(self, arm: Arm, row: int) -> "asyncio.Future[Evaluation]":
        repeat, position = divmod(row, len(self.items))
        item = self.items[position]
        place = {"row": row, "item": item, "repeat": repeat}
        key = self.key.format(agent=arm.label or arm.name, **place)
        plan = Evaluation(key=key, purpose=self.purpose, agent=arm.name, item=item)
        return self.evaluator.submit(plan, arm.files, self.key.replace("/{agent}", "").format(**place))
