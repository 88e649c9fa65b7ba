"""The loop that autoresearch users run today: keep an edit if it scores higher on the same items."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

from benchmarks.search.problem import Files, Problem, spent, true_gain


@dataclass(frozen=True)
class KeepOrDiscard:
    """It does not plan by its budget, so one run gives its result at every smaller budget too.

    It has no use for a validation split, and so may draw on those items as well.
    """

    items: int = 1
    edits: int = 1
    resample: bool = False  # new items every round, and the incumbent run again, so that no luck lasts

    def __call__(
        self, make: Callable[[], Problem], budgets: Sequence[int], overrides: Sequence[str]
    ) -> list[float]:
        problem = make()
        kept = [(0, problem.baseline()), *self._improvements(problem, max(budgets))]
        best = [next(files for needed, files in reversed(kept) if needed <= budget) for budget in budgets]
        return [true_gain(problem, files) for files in best]

    def _improvements(self, problem: Problem, budget: int) -> Iterator[tuple[int, Files]]:
        """Each kept candidate, with the least budget that would have reached it."""
        available, rng = [*problem.train, *problem.validation], Random(problem.seed)
        items, best = available[: self.items], problem.baseline()
        known: tuple[float, list[str]] | None = None  # the incumbent's total and traces on `items`
        while (needed := spent(problem) + self.edits + self.items * (1 if known else 2)) <= budget:
            if self.resample:
                items = rng.sample(available, self.items)
            known = known or _score(problem, best, items)
            total, traces = known
            candidate = best
            for _ in range(self.edits):
                candidate = problem.propose(candidate, traces)
            # An unchanged candidate could win only by luck.
            if candidate != best and (new := _score(problem, candidate, items, to_beat=total))[0] > total:
                best, known = candidate, new
                yield needed, best
            if self.resample:
                known = None


def _score(
    problem: Problem, files: Files, items: Sequence[int], to_beat: float = -math.inf
) -> tuple[float, list[str]]:
    """The total and the traces. Stops at a crash, or once even perfect scores could not win."""
    total, traces = 0.0, []
    for done, item in enumerate(items):
        if total + (len(items) - done) * problem.perfect_score <= to_beat:
            return -math.inf, traces
        score, trace = problem.evaluate(files, item)
        traces.append(trace)
        if score is None:
            return -math.inf, traces
        total += score
    return total, traces
