"""As published, with no screening: the parent runs as it is, and each edit goes straight to the gate."""

import random
from collections.abc import Sequence

from evolve.journal import Edit, Evaluation, Iteration, Mutant
from evolve.population.lineage import Population
from evolve.search.parts import Minibatch, Request
from evolve.search.propose.editor import Editor
from evolve.search.sampler import ItemSampler
from evolve.search.settings import SearchSettings
from evolve.search.training import Training


class NoScreening:
    def __init__(
        self,
        settings: SearchSettings,
        population: Population,
        training: Training,
        editor: Editor,
        sampler: ItemSampler,
        validation_items: int,
    ) -> None:
        self._settings, self._population, self._training = settings, population, training
        self._editor, self._sampler = editor, sampler
        self._cost = settings.least_budget(len(training.items), validation_items)

    def minibatch(self, parent: Mutant, rng: random.Random) -> Minibatch | None:
        training, allowance = self._training, self._training.evaluator.allowance
        affordable = allowance.left >= self._cost * (training.open_iterations + 1)
        # Until something has finished, a cap on dollars or time cannot be turned into evaluations.
        has_room = training.open_iterations < (self._settings.parallel if allowance.finished else 1)
        if not (affordable and has_room and self._editor.can_write(self._population.edits_of(parent))):
            return None
        return [(self._sampler.draw(), []) for _ in range(min(self._settings.minibatch, len(training.items)))]

    async def learn(self, iteration: Iteration, runs: Sequence[Evaluation]) -> None:
        pass

    def request(self, parent: Mutant, runs: Sequence[Evaluation]) -> Request | None:
        resolved = (run for run in runs if run.status != "unresolved")
        worst = sorted(resolved, key=self._training.evaluator.scale.at_worst)[: self._settings.trajectories]
        return (
            Request(self._population.edits_of(parent), [run.id or 0 for run in worst], 1) if worst else None
        )

    def mutant(self, parent: Mutant, new_edits: Sequence[Edit]) -> Mutant | None:
        population = self._population
        if not new_edits or not new_edits[0].sha:
            return None
        mutant = population.new_mutant(parent, population.edits_of(parent) | {new_edits[0].id})
        return None if population.with_tree(mutant.tree) else mutant

    async def last_mutant(self) -> None:
        return None

    def hear(self, mutant: Mutant) -> Mutant:
        population = self._population
        if mutant.status != "undecided":
            edit = population.edits[mutant.edits[0]]
            population.close_edit(
                edit, "merged" if mutant.status == "candidate" else "rejected", mutant.reason
            )
        return max([population.best, *population.candidates], key=lambda each: each.score or 0.0)

    def spread(self) -> None:
        return None
