"""Keeps every slot busy: starts an iteration whenever one is idle."""

import asyncio

from evolve.errors import BudgetExhausted
from evolve.journal import Iteration
from evolve.search.loop import Search
from evolve.tasking import Jobs


async def run(search: Search, jobs: Jobs) -> None:
    training, evaluator = search.training, search.training.evaluator

    def start(iteration: Iteration) -> None:
        jobs.start(search.iterate(iteration, training.start(iteration)))

    for undecided in search.population.having("undecided"):
        jobs.start(search.settle(undecided))
    for unfinished in search.journal.iterations.unfinished():
        start(unfinished)
    while not jobs.exhausted:
        await asyncio.sleep(0)  # what has just started must claim its part of the budget first
        has_slot = evaluator.idle and training.open_iterations < evaluator.concurrency
        if has_slot and training.iterations_left > 0 and (iteration := search.draw()):
            start(iteration)
            continue
        try:
            mutant = await search.screening.last_mutant() if has_slot else None
        except BudgetExhausted:
            break
        if mutant:
            jobs.start(search.settle(mutant))
        elif not jobs:
            break
        else:
            await jobs.change()
    await jobs.drain()
