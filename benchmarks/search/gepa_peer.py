"""The `gepa` package as a method."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import gepa.api
from gepa.core.adapter import EvaluationBatch
from gepa.strategies.proposal_sampling import (
    IndependentSampling,
    ProposalTask,
    SameParentSampling,
    SingleMutationSampling,
)
from gepa.strategies.proposal_selection import TopKImprovements

from benchmarks.search.problem import Files, Problem, spent, true_gain


@dataclass(frozen=True)
class Gepa:
    """GEPA does not plan by its budget, so one run gives its result at every smaller budget too.

    The defaults act as the package's own. Overrides are settings of evolve, and do not reach it.
    """

    edits: int = 1
    minibatch: int = 3
    selection: Literal["pareto", "current_best", "epsilon_greedy", "top_k_pareto"] = "pareto"
    merge: bool = False
    proposals: int = 1  # in one iteration
    sampling: Literal["independent", "same_parent", "same_minibatch"] = "independent"
    top: int = 1  # of those that beat their parent, how many are validated
    accept_ties: bool = False
    validation: int = 25  # items; past the validation split, it draws on the training split

    def __call__(
        self, make: Callable[[], Problem], budgets: Sequence[int], overrides: Sequence[str]
    ) -> list[float]:
        problem = make()
        adapter: Any = _GepaAdapter(problem, max(budgets), self.edits)
        with suppress(_BudgetSpent):
            gepa.api.optimize(
                problem.baseline(),
                list(problem.train),
                [*problem.validation, *problem.train][: self.validation],
                adapter=adapter,
                candidate_selection_strategy=self.selection,
                use_merge=self.merge,
                sampling_strategy=_SAMPLING[self.sampling](self.proposals),
                selection_strategy=TopKImprovements(self.top),
                acceptance_criterion="improvement_or_equal" if self.accept_ties else "strict_improvement",
                reflection_minibatch_size=self.minibatch,
                module_selector="all",  # the proposer chooses the file, as it does for every method
                perfect_score=problem.perfect_score,
                max_metric_calls=max(budgets),
                cache_evaluation=False,  # it would freeze one noisy draw per document
                track_best_outputs=False,
                logger=adapter,
                callbacks=[adapter],
                seed=problem.seed,
            )
        assert spent(problem) <= max(budgets), f"spent {spent(problem)} of {max(budgets)}"
        return [true_gain(problem, adapter.best_within(budget)) for budget in budgets]


@dataclass(frozen=True)
class _SameMinibatchSampling:
    """Not in the package, which then runs the parent once for all the proposals and so saves budget."""

    proposals: int

    def sample_tasks(self, *arguments: Any) -> list[ProposalTask[int, int]]:
        return SingleMutationSampling().sample_tasks(*arguments) * self.proposals


_SAMPLING: dict[str, Callable[[int], Any]] = {
    "independent": IndependentSampling,
    "same_parent": SameParentSampling,
    "same_minibatch": _SameMinibatchSampling,
}


class _BudgetSpent(BaseException):
    """Stops GEPA mid-iteration. It is no ``Exception``, because GEPA retries those."""


class _GepaAdapter:
    """GEPA's adapter, logger and callback for one problem."""

    def __init__(self, problem: Problem, budget: int, edits: int) -> None:
        self._problem, self._budget, self._edits = problem, budget, edits
        self._validated: list[tuple[int, float, Files]] = []

    def evaluate(
        self, batch: list[int], candidate: Files, capture_traces: bool = False
    ) -> EvaluationBatch[str, None]:
        self._afford(len(batch))
        scores, traces = zip(*(self._problem.evaluate(candidate, item) for item in batch), strict=True)
        return EvaluationBatch([None] * len(batch), list(scores), list(traces))

    def make_reflective_dataset(
        self, candidate: Files, batch: EvaluationBatch[str, None], components: list[str]
    ) -> dict[str, list[dict[str, str]]]:
        return {"runs": [{"trace": trace} for trace in batch.trajectories or []]}

    def propose_new_texts(
        self, candidate: Files, dataset: dict[str, list[dict[str, str]]], components: list[str]
    ) -> Files:
        self._afford(self._edits)
        for _ in range(self._edits):
            candidate = self._problem.propose(candidate, [run["trace"] for run in dataset["runs"]])
        return candidate

    def on_valset_evaluated(self, event: Mapping[str, Any]) -> None:
        self._validated.append((spent(self._problem), event["average_score"], event["candidate"]))

    def log(self, message: str) -> None:
        """Drop GEPA's progress lines."""

    def best_within(self, budget: int) -> Files:
        """GEPA's own choice: the first candidate with the highest validation mean."""
        affordable = [(score, files) for cost, score, files in self._validated if cost <= budget]
        return max(affordable, key=lambda pair: pair[0])[1] if affordable else self._problem.baseline()

    def _afford(self, cost: int) -> None:
        if spent(self._problem) + cost > self._budget:
            raise _BudgetSpent
