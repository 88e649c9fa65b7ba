"""Divides the budget between screening, new edits and gates."""

import math
import random
from collections.abc import Sequence

from evolve.journal import Edit, Evaluation, Iteration, Mutant
from evolve.search.parts import Lab, Minibatch
from evolve.search.pooled.crashes import CrashHunter
from evolve.search.pooled.gate import FIRST_SITTING
from evolve.search.pooled.pool import Pool
from evolve.search.pooled.sequential import pairs_needed
from evolve.search.settings import LEAST_PAIRS

_CHEAP_GATE = 0.06  # of the budget left: a gate that costs no more is held at once
_TOO_LATE = 0.15  # of the budget: with less screening to come, a new edit could not prove itself
_CAUTION = 0.7  # standard deviations below the predicted gain, for which a gate is planned
_SPARE = 0.03  # of the budget: runs that may go ahead of an empty pool, or be left out of the last mutant
_PLACES_PER_MINIBATCH = 3  # added to the pool for each one in flight
_POWER, _MARGIN = 0.9, 1.5  # a gate is planned with room to spare, since it stops early when it can


class PooledScreening:
    def __init__(self, lab: Lab, alpha: float) -> None:
        self._lab, self._alpha, self._pool = lab, alpha * FIRST_SITTING, Pool(lab)
        self._size = lab.settings.minibatch
        self._hunter = CrashHunter(lab, self._pool)
        self._gate_cost = math.inf
        self._recall()

    def has_room(self) -> bool:
        lab, pool = self._lab, self._pool
        if self._screening_left < self._size:
            return False
        if pool.has_doubts and (len(pool.edits) >= lab.settings.pool / 4 or not lab.allowance.proposing):
            return True
        # Runs that carry few edits teach little, so only a few go ahead while new edits are written.
        ahead = _SPARE * self._horizon if math.isfinite(self._horizon) else 0
        return self._takes_edits and lab.open_iterations * self._size <= ahead

    def minibatch(self, parent: Mutant, rng: random.Random) -> Minibatch:
        items = [self._lab.sampler.draw() for _ in range(self._size)]
        return [(item, self._pool.subset(parent, item, rng)) for item in items]

    async def learn(self, iteration: Iteration, runs: Sequence[Evaluation]) -> int:
        lab, pool = self._lab, self._pool
        parent = lab.population.mutants[iteration.parent]
        await self._hunter.examine(parent, runs, may_begin=self._screening_left >= self._size)
        pool.observe(parent, runs)
        with lab.journal.transaction():
            if pool.refit():
                # A place is worth freeing only to fill it, and unexplained crashes blame every edit.
                if self._takes_edits and not pool.suspects:
                    gated = lab.population.having("undecided") if lab.open_gates else []
                    pool.drop_losers(spared={edit for mutant in gated for edit in mutant.edits})
                self._reprice()
        # The more runs are in flight, the longer an edit waits for its verdict, so more must wait together.
        in_flight = (lab.allowance.running + lab.allowance.waiting) // self._size
        extra = _PLACES_PER_MINIBATCH * min(in_flight, lab.settings.pool)
        places = lab.settings.pool + extra - pool.undecided - lab.allowance.proposing
        wanted = min(lab.settings.edits_per_analysis, lab.settings.pool)
        return wanted if places >= wanted and self._takes_edits else 0

    def mutant(self, parent: Mutant, new_edits: Sequence[Edit]) -> Mutant | None:
        lab = self._lab
        self._pool.edits |= {edit.id: edit for edit in new_edits if edit.status == "pending"}
        cheap = _CHEAP_GATE * min(lab.allowance.left, self._horizon)
        if lab.open_gates or self._gate_cost > cheap or not math.isfinite(cheap):
            return None
        # Improving a weaker parent is worth a gate only if the mutant should overtake the best.
        winners = self._pool.winners(parent)
        cost = self._cost(winners, handicap=(lab.population.best.score or 0) - (parent.score or 0))
        return self._combine(parent, winners, _MARGIN * cost) if cost <= cheap else None

    def last_mutant(self) -> Mutant | None:
        lab, best = self._lab, self._lab.population.best
        closing = min(self._screening_left, lab.iterations_left * self._size) < self._size
        stragglers = lab.allowance.running + lab.allowance.waiting
        drained = not lab.open_iterations or (closing and 0 < stragglers <= _SPARE * lab.allowance.finished)
        # One last gate for each state of the evidence: trying mutant after mutant would fish for luck.
        if lab.open_gates or not drained or lab.journal.fact("last gate") == lab.iterations:
            return None
        with lab.journal.transaction():
            self._pool.refit(now=True)
        winners = self._pool.winners(best)
        most = min(lab.allowance.left, max(lab.settings.gate_share * self._horizon, 4 * LEAST_PAIRS))
        mutant = self._combine(best, winners, min(most, 3 * self._cost(winners)))
        if mutant:
            lab.journal.note("last gate", lab.iterations)
        return mutant

    def hear(self, mutant: Mutant) -> None:
        population, pool = self._lab.population, self._pool
        if mutant is population.best:
            for number in mutant.edits:
                pool.remove(population.edits[number], "merged", f"in candidate/{mutant.id}")
            for edit in list(pool.edits.values()):
                if not self._lab.variants.change(mutant.id, edit.id):
                    pool.remove(edit, "superseded", f"conflicts with candidate/{mutant.id}")
        pool.observe_gate(mutant)
        pool.refit(now=True)
        self._reprice()

    @property
    def _horizon(self) -> float:
        """The whole search, in evaluations."""
        lab = self._lab
        by_iterations = (lab.iterations + lab.iterations_left) * self._size / (1 - lab.settings.gate_share)
        return min(lab.allowance.total, by_iterations)

    @property
    def _screening_left(self) -> float:
        lab = self._lab
        most = min(lab.settings.gate_share * self._horizon, _MARGIN * self._gate_cost)
        return lab.allowance.left - max(most if math.isfinite(most) else 0, 2 * LEAST_PAIRS)

    @property
    def _takes_edits(self) -> bool:
        lab = self._lab
        left = min(self._screening_left, lab.iterations_left * self._size)
        in_time = left >= _TOO_LATE * self._horizon and left >= self._size
        return (in_time or not lab.population.edits) and not lab.out_of_ideas

    def _cost(self, edits: Sequence[int], handicap: float = 0.0) -> float:
        """Evaluations that a gate needs to confirm these edits."""
        effects = self._pool.effects
        predicted, doubt = effects.total(edits)
        gain = predicted - _CAUTION * doubt - max(handicap, 0)
        return 2 * pairs_needed(gain, math.sqrt(2) * effects.noise, self._alpha, _POWER)

    def _reprice(self) -> None:
        self._gate_cost = self._cost(self._pool.winners(self._lab.population.best))

    def _combine(self, parent: Mutant, winners: Sequence[int], evaluations: float) -> Mutant | None:
        population = self._lab.population
        if not winners or not 2 * LEAST_PAIRS <= evaluations < math.inf:
            return None
        tree = population.repository.write_tree(self._lab.variants.files(parent.id, winners))
        if population.with_tree(tree):
            return None
        mutant = population.new_mutant(parent, [population.edits[number] for number in winners], tree)
        mutant.predicted, mutant.predicted_error = self._pool.effects.total(winners)
        mutant.planned_pairs = int(evaluations // 2)
        return mutant

    def _recall(self) -> None:
        """Rebuild the evidence after a restart. Unfinished iterations add theirs when they run again."""
        lab = self._lab
        for iteration in lab.journal.iterations.done():
            keys = [f"train/{iteration.id}/{index}" for index in range(len(iteration.minibatch))]
            runs = lab.journal.evaluations.with_keys(keys)
            self._pool.observe(lab.population.mutants[iteration.parent], runs)
            self._hunter.remember(runs)
        for mutant in lab.population.mutants.values():
            self._pool.observe_gate(mutant)
        for _ in range(5):  # the variances settle over a few fits
            self._pool.refit(now=True)
        self._reprice()
