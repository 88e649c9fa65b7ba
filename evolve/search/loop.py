"""The outer loop. Each step is journalled, so an iteration that was cut short runs again for free."""

import math
import random
from asyncio import Future
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from evolve.journal import Evaluation, Iteration, Journal, Mutant
from evolve.population.lineage import Population
from evolve.search import selection
from evolve.search.parts import Gate, Screening
from evolve.search.propose.editor import Editor
from evolve.search.training import Training
from evolve.tasking import gather_all


@dataclass
class Search:
    journal: Journal
    population: Population
    training: Training
    screening: Screening
    editor: Editor
    gate: Gate
    temperature: float
    seed: int
    on_verdict: Callable[[Mutant], None]

    def draw(self) -> Iteration | None:
        """A parent, by Boltzmann sampling among those with something to try, and its minibatch."""
        number = self.training.iterations + 1
        rng, candidates = random.Random(f"{self.seed} iteration {number}"), self.population.candidates
        temperature = self.temperature * self.training.evaluator.scale.range
        while candidates:
            parent, had_choice = selection.draw(candidates, temperature, rng)
            if (minibatch := self.screening.minibatch(parent, rng)) is not None:
                return Iteration(id=number, parent=parent.id, had_choice=had_choice, minibatch=minibatch)
            candidates.remove(parent)
        return None

    async def iterate(self, iteration: Iteration, minibatch: Sequence[Future[Evaluation]]) -> None:
        parent = self.population.mutants[iteration.parent]
        runs = await gather_all(minibatch)
        self.training.refuse_broken_baseline()
        await self.screening.learn(iteration, runs)
        edits = await self.editor.write(iteration, lambda: self.screening.request(parent, runs))
        if mutant := self.screening.mutant(parent, edits):
            await self.settle(mutant)
        self.training.finish(iteration, done=bool(edits) or not iteration.wanted)
        self.population.publish()

    async def settle(self, mutant: Mutant) -> None:
        """The mutant joins the population if it beats its parent. Either way, the history learns of it."""
        population, allowance = self.population, self.training.evaluator.allowance
        with self.journal.transaction():
            population.record(mutant)
        verdict = await self.gate.judge(mutant)
        mutant.status, mutant.reason, mutant.pairs = verdict.status, verdict.reason, verdict.pairs
        mutant.score, mutant.provisional, gain = verdict.score, verdict.provisional, verdict.gain
        if math.isfinite(gain.error):
            mutant.gain, mutant.error, mutant.low, mutant.high = gain.mean, gain.error, gain.low, gain.high
        mutant.spent_evaluations, mutant.spent_usd = allowance.used, allowance.budget.spent.usd
        with self.journal.transaction():
            if verdict.parent_score is not None:
                population.parent(mutant).score = verdict.parent_score
                population.record(population.parent(mutant))
            population.record(mutant)
            if (best := self.screening.hear(mutant)) is not population.best:
                population.promote(best, f"Mutant {mutant.id}: {mutant.reason}")
        population.publish()
        self.on_verdict(mutant)
