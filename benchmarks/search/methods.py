"""The methods under comparison, and our own searches as methods."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import evolve
from benchmarks.search.gepa_peer import Gepa
from benchmarks.search.keep_or_discard import KeepOrDiscard
from benchmarks.search.problem import Files, Method, Problem, spent, true_gain

SHORT_MEDIAN_SECONDS = 0.005  # enough to fill the slots and shuffle the order in which calls finish


def callbacks(problem: Problem) -> dict[str, Callable[..., Any]]:
    """The problem as the ``evaluate`` and ``propose`` of ``evolve.optimize``."""
    return {
        "evaluate": lambda files, item: evolve.Outcome(*problem.evaluate(files, item)),
        "propose": lambda files, outcomes: problem.propose(files, [each.trace for each in outcomes]),
    }


def slow_callbacks(
    problem: Problem, median: float, on_evaluation: Callable[[float], None] = lambda seconds: None
) -> dict[str, Callable[..., Any]]:
    """The same as async functions that take a log-normal time (σ = 1), so that calls overlap."""
    rng = np.random.default_rng(problem.seed)

    def slowed(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        async def slow_call(*arguments: Any) -> Any:
            answer, seconds = call(*arguments), median * rng.lognormal(sigma=1)
            if name == "evaluate":
                on_evaluation(seconds)
            await asyncio.sleep(seconds)
            return answer

        return slow_call

    return {name: slowed(name, call) for name, call in callbacks(problem).items()}


def optimize(problem: Problem, budget: int, overrides: Sequence[str], **arguments: Any) -> "evolve.Result":
    """Run ``evolve.optimize`` with real git and journal, serially unless the overrides say otherwise."""
    settings = [f"budget.evaluations={budget}", f"seed={problem.seed}", "concurrency=1", *overrides]
    last_of_each = {setting.partition("=")[0]: setting for setting in settings}
    with TemporaryDirectory() as folder:
        result = evolve.optimize(
            problem.baseline(),
            train=list(problem.train),
            validation=list(problem.validation),
            population=Path(folder, "population"),
            overrides=list(last_of_each.values()),
            **(callbacks(problem) | arguments),
        )
    assert spent(problem) <= budget, f"spent {spent(problem)} of {budget}"
    return result


@dataclass(frozen=True)
class Evolve:
    """Our searches plan by their budget, so each budget takes a run of its own."""

    search: str
    slots: int = 1

    def __call__(
        self, make: Callable[[], Problem], budgets: Sequence[int], overrides: Sequence[str]
    ) -> list[float]:
        runs = [(make(), budget) for budget in budgets]
        return [true_gain(problem, self._best(problem, budget, overrides)) for problem, budget in runs]

    def _best(self, problem: Problem, budget: int, overrides: Sequence[str]) -> Files:
        settings = [f"search={self.search}", f"concurrency={self.slots}", *overrides]
        slow = slow_callbacks(problem, SHORT_MEDIAN_SECONDS) if self.slots > 1 else {}
        return optimize(problem, budget, settings, **slow).files


# The peers' settings are those that `tune` found best at the budget in their name.
METHODS: dict[str, Method] = {
    "pooled": Evolve("pooled"),
    "paper": Evolve("paper"),
    "gepa": Gepa(),
    "gepa-1000": Gepa(edits=8, minibatch=10, selection="current_best"),
    "gepa-3000": Gepa(edits=6, minibatch=10, selection="current_best", validation=75),
    "keep-1000": KeepOrDiscard(items=50, edits=6),
    "keep-3000": KeepOrDiscard(items=50, edits=4),
}
REAL_METHODS: dict[str, Method] = {
    "pooled": METHODS["pooled"],
    "paper": METHODS["paper"],
    "gepa-400": Gepa(edits=4, minibatch=5, selection="current_best", proposals=3, sampling="same_minibatch"),
    "keep-400": KeepOrDiscard(items=25, edits=4),
}
