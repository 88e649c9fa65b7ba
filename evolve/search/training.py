"""Runs scaffolds on training items, and keeps what they scored. A restart finds all of it in the journal."""

import math
from asyncio import Future
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from evolve.errors import EvolveError
from evolve.evaluation.evaluator import Evaluator
from evolve.journal import Evaluation, Iteration, Journal, Mutant, Run, digest
from evolve.population.lineage import Population
from evolve.population.weave import Edits
from evolve.prompts import shorten


class Result(NamedTuple):
    id: int
    edits: Edits  # the whole scaffold
    item: str
    score: float | None
    crashed: bool
    is_training: bool  # or else a gate's


class Training:
    def __init__(
        self, evaluator: Evaluator, journal: Journal, population: Population, items: Sequence[str], tries: int
    ) -> None:
        """`tries` is how many runs a baseline gets to show that it can score."""
        self.evaluator, self.items = evaluator, items
        self._journal, self._population, self._tries = journal, population, min(tries, len(items))
        self.iterations, self.open_iterations = len(journal.iterations), 0
        self.results: list[Result] = []
        self.known: dict[tuple[Edits, str], Result] = {}  # the latest of each scaffold on each item
        self.in_flight: dict[str, tuple[Edits, str]] = {}
        self.scored: set[int] = set()  # the edits that have been in a run that did not crash
        self.unresolved: Counter[int] = Counter()  # for each edit, its runs that got no result
        self._by_id: dict[int | None, Result] = {}
        self.recall(journal.evaluations.runs())

    @property
    def iterations_left(self) -> float:
        return (self.evaluator.allowance.budget.caps.iterations or math.inf) - self.iterations

    def start(self, iteration: Iteration) -> list[Future[Evaluation]]:
        self._journal.save(iteration)
        self.iterations, self.open_iterations = max(self.iterations, iteration.id), self.open_iterations + 1
        parent = self._population.mutants[iteration.parent]
        return [
            self._submit(
                f"train/{iteration.id}/{index}", parent, self._population.resolve(parent, edits), item
            )
            for index, (item, edits) in enumerate(iteration.minibatch)
        ]

    def finish(self, iteration: Iteration, *, done: bool) -> None:
        """One that is not done could not pay for its edits, and a larger budget takes it up."""
        iteration.done, self.open_iterations = done, self.open_iterations - 1
        self._journal.save(iteration)

    async def probe(self, parent: Mutant, edits: Edits, item: str, *, afresh: bool = False) -> Result | None:
        """One scaffold on one item, outside any minibatch. None if that is unresolved."""
        if afresh or (edits, item) not in self.known:
            await self._submit(f"probe/{digest(f'{sorted(edits)} {item}')}", parent, edits, item)
        return self.known.get((edits, item))

    def result(self, evaluation: int | None) -> Result:
        return self._by_id[evaluation]

    def recall(self, runs: Iterable[Run]) -> None:
        agents = {mutant.sha: mutant for mutant in self._population.mutants.values()}
        for run in runs:
            if run.split != "test":
                self._note(run, self._population.resolve(agents[run.agent], run.edits), run.split == "train")

    def refuse_broken_baseline(self) -> None:
        """Nothing but crashes at the start is a mistake in the set-up, not something to evolve."""
        if len(self.results) >= self._tries and all(result.crashed for result in self.results):
            trace = self._journal.evaluations[self.results[0].id].trace
            self._journal.evaluations.reopen("crashed")
            raise EvolveError(f"the baseline crashes on every item so far:\n{shorten(trace, 1500)}")

    def _submit(self, key: str, parent: Mutant, edits: Edits, item: str) -> Future[Evaluation]:
        changes = self._population.changes(parent, edits)
        plan = Evaluation(key=key, purpose="train", agent=parent.sha, item=item, edits=changes)
        job = self.evaluator.submit(plan, partial(self._population.weave.files, edits))
        self.in_flight[key] = edits, item

        def finished(_: object = None) -> None:
            if self.in_flight.pop(key, None) and not job.cancelled() and not job.exception():
                self._note(job.result(), edits, True)
                self.unresolved.update(edits if job.result().status == "unresolved" else ())

        finished() if job.done() else job.add_done_callback(finished)
        return job

    def _note(self, run: Evaluation | Run, edits: Edits, is_training: bool) -> None:
        if run.status != "unresolved" and run.id and run.id not in self._by_id:
            result = Result(run.id, edits, run.item, run.score, run.status == "crashed", is_training)
            self._by_id[run.id] = result
            self.results.append(result)
            self.known[edits, run.item] = result
            self.scored.update(() if result.crashed else edits)
