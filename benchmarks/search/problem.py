"""What a method is given, and how it is marked. An evaluation and a proposal each cost one unit."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Protocol

Files = Mapping[str, str]


class Problem(Protocol):
    """One seeded search problem, which counts what is spent on it."""

    seed: int
    evaluations: int
    proposals: int
    perfect_score: float
    train: range
    validation: range

    def baseline(self) -> dict[str, str]: ...
    def evaluate(self, files: Files, item: int, /) -> tuple[float | None, str]: ...
    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]: ...
    def true_quality(self, files: Files) -> float: ...


Problems = Mapping[str, Callable[[int], Problem]]  # by name; each is made from a seed
# A maker of fresh problems, budgets and overrides give the true gain at each budget.
Method = Callable[[Callable[[], Problem], Sequence[int], Sequence[str]], list[float]]


def spent(problem: Problem) -> int:
    return problem.evaluations + problem.proposals


def true_gain(problem: Problem, files: Files) -> float:
    """In points: hundredths of the score's range."""
    return 100 * (problem.true_quality(files) - problem.true_quality(problem.baseline()))
