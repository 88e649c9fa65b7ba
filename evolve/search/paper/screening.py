"""No screening: the parent runs as it is, and each edit goes straight to the gate."""

import random
from collections.abc import Sequence

from evolve.journal import Edit, Evaluation, Iteration, Mutant
from evolve.search.parts import Lab, Minibatch


class NoScreening:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._size = min(lab.settings.minibatch, len(lab.train))
        self._cost = lab.settings.least_budget(len(lab.train), len(lab.validation))

    def has_room(self) -> bool:
        lab = self._lab
        affordable = lab.allowance.left >= self._cost * (lab.open_iterations + 1)
        # Until something has finished, a cap on dollars or time cannot be turned into evaluations.
        parallel = lab.settings.parallel if lab.allowance.finished else 1
        return affordable and lab.open_iterations < parallel and not lab.out_of_ideas

    def minibatch(self, parent: Mutant, rng: random.Random) -> Minibatch:
        return [(self._lab.sampler.draw(), []) for _ in range(self._size)]

    async def learn(self, iteration: Iteration, runs: Sequence[Evaluation]) -> int:
        return 1

    def mutant(self, parent: Mutant, new_edits: Sequence[Edit]) -> Mutant | None:
        population = self._lab.population
        if not new_edits or not new_edits[0].sha:
            return None
        tree = population.repository.write_tree(population.files(new_edits[0]))
        return None if population.with_tree(tree) else population.new_mutant(parent, new_edits, tree)

    def last_mutant(self) -> None:
        return None

    def hear(self, mutant: Mutant) -> None:
        population = self._lab.population
        if mutant.status != "undecided":
            edit = population.edits[mutant.edits[0]]
            population.close_edit(
                edit, "merged" if mutant.status == "candidate" else "rejected", mutant.reason
            )
