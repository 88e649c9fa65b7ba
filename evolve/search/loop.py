"""The outer loop. Each step is journalled, so an iteration that was cut short runs again for free."""

import random
from asyncio import Future
from collections.abc import Callable
from dataclasses import dataclass

from evolve.errors import BudgetExhausted
from evolve.journal import Evaluation, Iteration, Mutant
from evolve.search import selection
from evolve.search.parts import Gate, Lab, Screening
from evolve.search.workshop import Workshop
from evolve.tasking import Jobs, gather_all

Runs = list[Future[Evaluation]]


@dataclass
class Search:
    lab: Lab
    screening: Screening
    workshop: Workshop
    gate: Gate
    temperature: float
    jobs: Jobs
    on_verdict: Callable[[Mutant], None]

    async def run(self) -> None:
        """Keep every slot busy: start an iteration whenever one is idle."""
        lab, jobs = self.lab, self.jobs
        for undecided in lab.population.having("undecided"):
            self.send_to_gate(undecided)
        for unfinished in lab.journal.iterations.unfinished():
            self.start(unfinished)
        while not jobs.exhausted:
            may_start = lab.iterations_left > 0 and self.screening.has_room()
            if may_start and lab.evaluator.idle and lab.open_iterations < lab.evaluator.concurrency:
                self.start(self.plan())
            elif not may_start and (mutant := self.screening.last_mutant()):
                self.send_to_gate(mutant)
            elif lab.open_iterations or lab.open_gates:
                await jobs.change()
            else:
                return  # what a gate ran ahead may still be running, but nothing needs it
        await jobs.drain()

    def plan(self) -> Iteration:
        lab = self.lab
        lab.iterations += 1
        rng = random.Random(f"{lab.seed} iteration {lab.iterations}")
        candidates = lab.population.having("candidate")
        parent, had_choice = selection.draw(candidates, self.temperature * lab.evaluator.scale.range, rng)
        minibatch = self.screening.minibatch(parent, rng)
        plan = Iteration(id=lab.iterations, parent=parent.id, had_choice=had_choice, minibatch=minibatch)
        return lab.journal.save(plan)

    async def iterate(self, iteration: Iteration, parent: Mutant, minibatch: Runs) -> None:
        runs = await gather_all(minibatch)
        self.workshop.refuse_broken_baseline(runs)
        wanted = await self.screening.learn(iteration, runs)
        try:
            edits = await self.workshop.propose(iteration, runs, wanted)
        except BudgetExhausted:  # the edits so far may still be worth a gate; a larger budget takes this up
            self.lab.can_afford_ideas = False
        else:
            if mutant := self.screening.mutant(parent, edits):
                await self.send_to_gate(mutant)
            iteration.done = True
        self.lab.journal.save(iteration)
        self.lab.population.publish()
        self.lab.open_iterations -= 1

    async def settle(self, mutant: Mutant) -> None:
        lab, population = self.lab, self.lab.population
        await self.gate.judge(mutant)
        mutant.spent_evaluations, mutant.spent_usd = lab.allowance.used, lab.allowance.budget.spent.usd
        with lab.journal.transaction():
            population.record(mutant)
            if (champion := self.gate.champion(mutant)) is not population.best:
                population.promote(champion, f"Mutant {mutant.id}: {mutant.reason}")
                lab.failed_proposals = 0
            self.screening.hear(mutant)
        lab.open_gates -= 1
        population.publish()
        self.on_verdict(mutant)

    def start(self, iteration: Iteration) -> None:
        parent = self.lab.population.mutants[iteration.parent]
        minibatch = [
            self.lab.run(f"train/{iteration.id}/{index}", parent, item, edits)
            for index, (item, edits) in enumerate(iteration.minibatch)
        ]
        self.lab.open_iterations += 1
        self.jobs.start(self.iterate(iteration, parent, minibatch))

    def send_to_gate(self, mutant: Mutant) -> Future[None]:
        with self.lab.journal.transaction():
            self.lab.population.record(mutant)
        self.lab.open_gates += 1
        return self.jobs.start(self.settle(mutant))
