"""The decisions that differ between searches, and the things that every part works with."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

from evolve.evaluation.allowance import Allowance
from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.statistics import estimate_gain
from evolve.journal import Edit, Evaluation, Iteration, Journal, Mutant
from evolve.population.lineage import Population
from evolve.population.variants import Variants
from evolve.search.sampler import ItemSampler
from evolve.search.settings import SearchSettings

if TYPE_CHECKING:
    from asyncio import Future

Minibatch = list[tuple[str, list[int]]]  # each run's item, and the edits that it carries


class Screening(Protocol):
    """Decides what is run on training items, and which mutants are worth a gate."""

    def has_room(self) -> bool:
        """Whether another iteration is worth starting now."""

    def minibatch(self, parent: Mutant, rng: random.Random) -> Minibatch: ...

    async def learn(self, iteration: Iteration, runs: Sequence[Evaluation]) -> int:
        """Take in a finished minibatch. Returns how many new edits are wanted."""

    def mutant(self, parent: Mutant, new_edits: Sequence[Edit]) -> Mutant | None: ...

    def last_mutant(self) -> Mutant | None:
        """Asked when no iteration can start: what is still worth a gate?"""

    def hear(self, mutant: Mutant) -> None:
        """Take in a gate's verdict."""


class Gate(Protocol):
    """Decides which mutants join the population, and what each candidate's score is."""

    async def judge(self, mutant: Mutant) -> None:
        """Compare a mutant with its parent on validation items, and write the verdict on it."""

    def champion(self, judged: Mutant) -> Mutant:
        """The best candidate, given the latest verdict."""


@dataclass
class Lab:
    settings: SearchSettings
    journal: Journal
    population: Population
    evaluator: Evaluator
    train: Sequence[str]
    validation: Sequence[str]
    test: Sequence[str]
    seed: int

    def __post_init__(self) -> None:
        self.variants = Variants(self.population)
        self.iterations = len(self.journal.iterations)
        self.sampler = ItemSampler(self.train, self.seed, self.journal.iterations.count_items_drawn())
        self.open_iterations = self.open_gates = 0
        self.failed_proposals = 0  # in a row, on the present best
        self.can_afford_ideas = True

    @property
    def allowance(self) -> Allowance:
        return self.evaluator.allowance

    @property
    def iterations_left(self) -> float:
        return (self.allowance.budget.caps.iterations or math.inf) - self.iterations

    @property
    def out_of_ideas(self) -> bool:
        """No more can be paid for, or so many in a row were invalid or repeats that more would be a waste."""
        return not self.can_afford_ideas or self.failed_proposals >= 24

    def run(self, key: str, parent: Mutant, item: str, edits: list[int]) -> "Future[Evaluation]":
        """Evaluate a candidate, with edits, on a training item."""
        plan = Evaluation(key=key, purpose="train", agent=parent.sha, item=item, edits=edits)
        return self.evaluator.submit(plan, partial(self.variants.files, parent.id, edits))

    def arm(self, mutant: Mutant, *, incumbent: bool = False) -> Arm:
        return Arm(mutant.sha, partial(self.population.files, mutant), str(mutant.id), incumbent)

    def against_parent(self, mutant: Mutant, start: int = 0) -> Comparison:
        arms = self.arm(mutant), self.arm(self.population.parent(mutant), incumbent=True)
        key = f"gate/{mutant.id}/{{agent}}/{{row}}"
        return Comparison(self.evaluator, arms, self.validation, "validation", key, start)


def note_gain(mutant: Mutant, comparison: Comparison) -> None:
    mutant.pairs = len(comparison.rows)
    gain = estimate_gain(comparison.differences())
    if math.isfinite(gain.error):
        mutant.gain, mutant.error, mutant.low, mutant.high = gain.mean, gain.error, gain.low, gain.high
