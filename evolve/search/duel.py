"""Two scaffolds on the same items, pair by pair."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from evolve.errors import BudgetExhausted
from evolve.journal import Evaluation, Mutant
from evolve.population.lineage import Population
from evolve.search.evaluator import Evaluator
from evolve.search.statistics import Observation


@dataclass
class Duel:
    evaluator: Evaluator
    population: Population
    key: str
    split: str
    challenger: Mutant
    holder: Mutant
    items: Sequence[str]  # gone through in order from `start`, again and again
    start: int = 0

    def __post_init__(self) -> None:
        self.pairs: list[tuple[Evaluation, Evaluation]] = []
        self._launched: list[list[asyncio.Future[Evaluation]]] = []

    def launch(self, pairs: int) -> None:
        for index in range(len(self._launched), pairs):
            self._launched.append([self._submit(side, index) for side in (self.challenger, self.holder)])

    async def reach(self, pairs: int) -> bool:
        """Collect pairs in launch order, since quick failures finish first. False if the budget ran out."""
        self.launch(pairs)
        try:
            for challenger, holder in self._launched[len(self.pairs) : pairs]:
                self.pairs.append((await challenger, await holder))
        except BudgetExhausted:
            self.stop()
            return False
        return True

    def stop(self) -> None:
        for pair in self._launched:
            for job in pair:
                self.evaluator.withdraw(job)

    @property
    def scores(self) -> tuple[list[Observation], list[Observation]]:
        """The challenger's and the holder's. Whatever is unresolved counts against the challenger."""
        scale = self.evaluator.scale
        return (
            [(run.item, scale.at_worst(run)) for run, _ in self.pairs],
            [(run.item, scale.at_best(run)) for _, run in self.pairs],
        )

    @property
    def differences(self) -> list[Observation]:
        return [(item, mine - theirs) for (item, mine), (_, theirs) in zip(*self.scores, strict=True)]

    def _submit(self, side: Mutant, index: int) -> "asyncio.Future[Evaluation]":
        item = self.items[(self.start + index) % len(self.items)]
        plan = Evaluation(key=f"{self.key}/{side.id}/{index}", purpose=self.split, agent=side.sha, item=item)
        return self.evaluator.submit(plan, partial(self.population.files, side), luck=f"{self.key}/{index}")
