"""Any number of agents on the same items, row by row."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evolve.errors import BudgetExhausted
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.statistics import Observation
from evolve.journal import Evaluation
from evolve.population.repository import Files


@dataclass(frozen=True)
class Arm:
    """One agent of a comparison."""

    name: str  # for the journal's `agent` column
    files: Callable[[], Files]
    label: str = ""  # for its evaluations' keys, if not its name
    incumbent: bool = False  # the others are challengers, and are measured against it


@dataclass
class Comparison:
    """A row is every arm's run on one item, all with the same seed. Arms are named by their position.

    `key` is a template for the evaluations' keys, such as `gate/3/{agent}/{row}`. It may also use `{item}`
    and `{repeat}`, the number of earlier passes through the items.
    """

    evaluator: Evaluator
    arms: Sequence[Arm]
    items: Sequence[str]  # gone through in order from `start`, again and again
    purpose: str
    key: str
    start: int = 0

    def __post_init__(self) -> None:
        self.rows: list[list[Evaluation]] = []
        self._launched: list[list[asyncio.Future[Evaluation]]] = []

    def launch(self, rows: int) -> None:
        """Queue the first `rows` rows."""
        for row in range(len(self._launched), rows):
            self._launched.append([self._submit(arm, row) for arm in self.arms])

    async def reach(self, rows: int) -> bool:
        """Collect rows in launch order, since quick failures finish first. False if the budget ran out."""
        self.launch(rows)
        try:
            for jobs in self._launched[len(self.rows) : rows]:
                self.rows.append([await job for job in jobs])
        except BudgetExhausted:
            self.stop()
            return False
        return True

    def stop(self) -> None:
        """Withdraw whatever has not started."""
        for jobs in self._launched:
            for job in jobs:
                self.evaluator.withdraw(job)

    def runs(self, arm: int) -> list[Evaluation]:
        return [row[arm] for row in self.rows]

    def scores(self, arm: int) -> list[Observation]:
        """An unresolved run counts as the worst score for a challenger, and the best for the incumbent."""
        scale = self.evaluator.scale
        score = scale.at_best if self.arms[arm].incumbent else scale.at_worst
        return [(run.item, score(run)) for run in self.runs(arm)]

    def differences(self, arm: int = 0) -> list[Observation]:
        """A challenger's scores less the incumbent's."""
        [incumbent] = (position for position, each in enumerate(self.arms) if each.incumbent)
        pairs = zip(self.scores(arm), self.scores(incumbent), strict=True)
        return [(item, score - reference) for (item, score), (_, reference) in pairs]

    @property
    def unresolved(self) -> int:
        return sum(run.status == "unresolved" for row in self.rows for run in row)

    def _submit(self, arm: Arm, row: int) -> "asyncio.Future[Evaluation]":
        repeat, position = divmod(self.start + row, len(self.items))
        item = self.items[position]
        place = {"row": row, "item": item, "repeat": repeat}
        key = self.key.format(agent=arm.label or arm.name, **place)
        plan = Evaluation(key=key, purpose=self.purpose, agent=arm.name, item=item)
        return self.evaluator.submit(plan, arm.files, self.key.replace("/{agent}", "").format(**place))
