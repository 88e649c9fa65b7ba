"""The decisions that differ between `search=pooled` and `search=paper`."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from evolve.evaluation.statistics import Estimate
from evolve.journal import Edit, Evaluation, Iteration, Mutant
from evolve.population.weave import Edits

Minibatch = list[tuple[str, list[int]]]  # each run's item, and the edits that it puts in or takes out


@dataclass(frozen=True)
class Request:
    """For new edits."""

    branch: Edits  # the scaffold that they are written for
    evidence: list[int]  # the training runs that the proposer is shown, worst first
    wanted: int
    rewrite: int | None = None  # an edit to write again, instead


@dataclass(frozen=True)
class Verdict:
    status: Literal["candidate", "rejected", "undecided"]
    reason: str
    pairs: int
    gain: Estimate
    score: float | None = None  # what selection goes by
    parent_score: float | None = None
    provisional: bool = False


class Screening(Protocol):
    def minibatch(self, parent: Mutant, rng: random.Random) -> Minibatch | None:
        """None if an iteration on this parent is not worth starting now. An empty one only writes edits."""

    async def learn(self, iteration: Iteration, runs: Sequence[Evaluation]) -> None: ...

    def request(self, parent: Mutant, runs: Sequence[Evaluation]) -> Request | None: ...

    def mutant(self, parent: Mutant, new_edits: Sequence[Edit]) -> Mutant | None:
        """One that is worth a gate now."""

    async def last_mutant(self) -> Mutant | None:
        """Asked when no iteration can start: what is still worth a gate?"""

    def hear(self, mutant: Mutant) -> Mutant:
        """Take in a gate's verdict. Returns the best candidate."""

    def spread(self) -> float | None:
        """The standard deviation of a pair's difference, if it has been measured."""


class Gate(Protocol):
    async def judge(self, mutant: Mutant) -> Verdict: ...
