"""The default screening: divides the budget between training runs, new edits and gates."""

import math
import random
from collections.abc import Sequence

import numpy as np

from evolve.journal import Edit, Evaluation, Iteration, Journal, Mutant
from evolve.population.lineage import Population
from evolve.population.weave import Edits
from evolve.search.parts import Minibatch, Request
from evolve.search.propose.editor import Editor
from evolve.search.screen.branches import Branch, Branches
from evolve.search.screen.crashes import CrashFinder
from evolve.search.screen.design import Design
from evolve.search.screen.effects import Effects
from evolve.search.screen.items import ItemChooser
from evolve.search.screen.mutants import GatePlanner
from evolve.search.screen.pruning import Pruner
from evolve.search.settings import LEAST_PAIRS, SearchSettings
from evolve.search.training import Result, Training

_OPEN = 0.7  # a move stays open while more runs of it are worth this share of a new edit
_SETTLED = 0.02  # and is never run again once they are worth less than this
_WIDTH = 1.5  # open moves, for each run that it takes to show a typical effect
_LATE = 1.0  # times those runs: with fewer to come, a new edit could not prove itself
_UNRESOLVED = 3  # runs without a result, after which an untried edit is rejected
_STUCK = 3  # proposals in a row that could not be run


class PooledScreening:
    def __init__(
        self,
        settings: SearchSettings,
        journal: Journal,
        population: Population,
        training: Training,
        editor: Editor,
        branches: Branches,
        gates: GatePlanner,
        seed: int,
    ) -> None:
        self._settings, self._journal, self._population = settings, journal, population
        self._training, self._editor, self._branches, self._gates = training, editor, branches, gates
        self._allowance, self._items = training.evaluator.allowance, ItemChooser(training, seed)
        self._crashes, self._pruner = CrashFinder(journal, population, training), Pruner(population, training)
        self._effects = Effects(journal, population, training, branches, editor)
        self._reserve = 0.0
        self._refit(now=True)

    def minibatch(self, parent: Mutant, rng: random.Random) -> Minibatch | None:
        room = math.floor(min(max(self._left, 0), self._settings.minibatch))
        if room < 1:
            return None
        if not self._knows_the_baseline:
            first = min(max(2 - len(self._training.results), self._training.evaluator.concurrency), room)
            return None if self._training.in_flight else [(self._items.fresh(), []) for _ in range(first)]
        branch, minibatch = self._branches.of(parent), Minibatch()
        design, generator = self._design(branch), np.random.default_rng(rng.getrandbits(32))
        least = self._threshold if self._takes_edits(branch, 1) or self._allowance.proposing else _SETTLED
        while len(minibatch) < min(max(self._runs_per_effect // 2, 1), room) and design.best_value > least:
            if not (run := self._next_run(branch, design, generator, minibatch)):
                break
            minibatch.append(run)
            least = _SETTLED
        if minibatch and (repeat := self._repeat(branch)):
            minibatch[room - 1 :] = [repeat]
        if minibatch or not self._wanted(branch, design):
            return minibatch or None
        # A proposer that keeps failing needs other runs to read.
        stuck = self._editor.failures % _STUCK == _STUCK - 1
        if stuck and (item := self._items.choose(branch.edits, set(), set(), 0)):
            return [(self._items.take(item), self._population.changes(parent, branch.edits))]
        return []

    async def learn(self, iteration: Iteration, runs: Sequence[Evaluation]) -> None:
        parent = self._population.mutants[iteration.parent]
        crashes = [self._training.result(run.id) for run in runs if run.status == "crashed"]
        for crash in crashes:
            await self._crashes.examine(parent, crash, affordable=self._left >= 1)
        self._close_unresolved()
        if self._refit(now=bool(crashes)) and self._left >= 1 + _LATE * self._runs_per_effect:
            self._effects.follow_up(iteration, self._branches.of(parent))

    def request(self, parent: Mutant, runs: Sequence[Evaluation]) -> Request | None:
        if not self._knows_the_baseline:
            return None
        branch = self._branches.of(parent)
        if self._takes_edits(branch, 1) and (conflicting := self._effects.to_rewrite(branch)):
            return Request(branch.edits, self._evidence(branch), 1, conflicting)
        wanted = self._wanted(branch, self._design(branch))
        evidence = self._evidence(branch) if wanted else []
        return Request(branch.edits, evidence, wanted) if evidence else None

    def mutant(self, parent: Mutant, new_edits: Sequence[Edit]) -> Mutant | None:
        if any(edit.sha for edit in new_edits):
            self._branches.forget()
        if not self._may_gate or not math.isfinite(total := self._total):
            return None
        retry = self._gates.after_failure(self._left, total)
        if retry or self._left < self._reserve:  # too near the last gate to be of use
            return retry
        return self._gates.early(self._branches.of(parent), self._allowance.used, self._left, total)

    async def last_mutant(self) -> Mutant | None:
        if not self._may_gate or self._training.open_iterations:
            return None
        if retry := self._gates.after_failure(self._left_for_gates, self._total):
            return retry
        self._refit(now=True)
        branch = self._branches.leading()
        edits, for_gate = branch.edits, self._gates.reserve(branch.edits, self._total)
        if (cost := self._pruner.cost(branch, self._total)) and self._pruner.is_exact:
            if cost + for_gate / 2 <= self._allowance.left:
                edits = await self._pruner.prune(branch, for_gate / 2)
                self._branches.forget()
            elif self._population.best.id:  # it would bring back idle edits
                return None
        return self._gates.last(edits, self._left_for_gates, self._total)

    def hear(self, mutant: Mutant) -> Mutant:
        population, runs = self._population, self._journal.evaluations.runs_of
        self._training.recall(sorted([*runs(mutant.sha), *runs(population.parent(mutant).sha)]))
        for edit in mutant.edits if mutant.status == "candidate" else ():
            if population.edits[edit].status != "merged":
                population.close_edit(population.edits[edit], "merged", f"in candidate/{mutant.id}")
        self._refit(now=True, record=False)
        return self._gates.best_after(mutant)

    def spread(self) -> float | None:
        """In the task's units, once some runs have shown it."""
        if (
            not (posterior := self._branches.posterior)
            or self._branches.fitted < 2 * self._settings.minibatch
        ):
            return None
        deviation, to_score = math.sqrt(2 * posterior.noise), posterior.to_score(0)
        return (to_score(deviation / 4) - to_score(-deviation / 4)) * 2

    def _close_unresolved(self) -> None:
        """An edit that never gets a result would be tried for ever."""
        for number, count in self._training.unresolved.items():
            edit = self._population.edits.get(number)
            if (
                edit
                and edit.status == "pending"
                and count >= _UNRESOLVED
                and number not in self._training.scored
            ):
                self._population.close_edit(edit, "rejected", f"{count} runs with it ended without a result")
                self._branches.forget()

    def _refit(self, *, now: bool = False, record: bool = True) -> bool:
        if not self._branches.refit(self._crashes.unexplained, now=now):
            return False
        branch, total = self._branches.leading(), self._total
        if math.isfinite(total):
            self._reserve = self._gates.reserve(branch.edits, total) + self._pruner.cost(branch, total)
        if record:
            with self._journal.transaction():
                self._effects.record(branch, self._design(branch).values > self._threshold)
        return True

    @property
    def _knows_the_baseline(self) -> bool:
        """Two different scores are a first measure of the noise. Equal whole numbers may be pass or fail."""
        if not self._branches.posterior:
            return False
        scores = [
            run.score or 0.0 for run in self._training.results[: self._settings.minibatch] if not run.crashed
        ]
        enough = len(set(scores)) > 1 or (len(scores) > 2 and not float(scores[0]).is_integer())
        return (
            enough or len(self._training.results) >= self._settings.minibatch or bool(self._population.edits)
        )

    @property
    def _may_gate(self) -> bool:
        return bool(
            self._population.edits and self._branches.posterior and not self._population.having("undecided")
        )

    @property
    def _runs_per_effect(self) -> float:
        """How many it takes to show a typical edit's effect: the measure of the noise."""
        posterior = self._branches.posterior
        return posterior.noise / posterior.typical**2 if posterior else 0.0

    @property
    def _threshold(self) -> float:
        return _OPEN * self._editor.novelty

    @property
    def _left(self) -> float:
        """Evaluations, for training runs and edits."""
        at_the_gate = sum(2 * mutant.planned_pairs for mutant in self._population.having("undecided"))
        return self._allowance.left - self._reserve - at_the_gate

    @property
    def _left_for_gates(self) -> float:
        """A cap on iterations puts none on gates, so they keep to twice their share of what was spent."""
        if not self._allowance.budget.caps.iterations:
            return self._allowance.left
        spent, share = self._journal.evaluations.count_finished("validation"), self._settings.gate_share
        return min(
            self._allowance.left, max(2 * share * (self._allowance.used - spent), 4 * LEAST_PAIRS) - spent
        )

    @property
    def _by_iterations(self) -> float:
        return self._training.iterations_left * (1 + min(self._runs_per_effect, self._settings.minibatch))

    @property
    def _total(self) -> float:
        return self._allowance.used + min(self._allowance.left, self._by_iterations)

    def _design(self, branch: Branch) -> Design:
        training, posterior = self._training, self._branches.posterior
        assert posterior
        unfitted = [run.edits for run in training.results[self._branches.fitted :]]
        return Design(
            branch,
            posterior,
            training.scored,
            self._branches.stale(branch),
            [*unfitted, *(edits for edits, _ in training.in_flight.values())],
        )

    def _next_run(
        self, branch: Branch, design: Design, rng: np.random.Generator, planned: Minibatch
    ) -> tuple[str, list[int]] | None:
        population, posterior = self._population, self._branches.posterior
        assert posterior
        items: dict[Edits, str | None] = {}

        def allowed(scaffold: Edits) -> bool:
            if scaffold & self._crashes.suspects or not self._branches.compiles(scaffold):
                return False
            avoid = {item for edit in scaffold ^ branch.edits for item in population.edits[edit].prompted_by}
            changes = population.changes(branch.parent, scaffold)
            taken = {item for item, other in planned if other == changes}
            items[scaffold] = self._items.choose(scaffold, avoid, taken, posterior.item_to_noise)
            return items[scaffold] is not None

        if (scaffold := design.choose(population.weave, rng, allowed)) is None:
            return None
        design.assume(scaffold)
        return self._items.take(items[scaffold] or ""), population.changes(branch.parent, scaffold)

    def _repeat(self, branch: Branch) -> tuple[str, list[int]] | None:
        """A run to make again, if pruning waits to learn whether scores are exact."""
        if self._pruner.is_exact is not None or not self._pruner.cost(branch, self._total):
            return None
        latest = self._journal.evaluations.run(
            next(run.id for run in reversed(self._training.results) if run.is_training)
        )
        return (
            (latest.item, latest.edits)
            if latest.agent == branch.parent.sha and latest.status == "scored"
            else None
        )

    def _takes_edits(self, branch: Branch, count: int) -> bool:
        waiting = self._allowance.proposing + len(branch.moves.keys() - self._training.scored)
        runs = count + 1 + _LATE * self._runs_per_effect
        in_time = self._left >= runs and self._by_iterations >= runs + 2 * waiting
        is_first = not self._population.edits and not self._allowance.proposing and self._left > count
        return (in_time or is_first) and self._editor.can_write(branch.edits)

    def _wanted(self, branch: Branch, design: Design) -> int:
        """New edits, to keep as many moves open as the noise and the idle slots call for."""
        width = min(max(_WIDTH * self._runs_per_effect, 1), self._settings.pool)
        wanted = min(self._settings.edits_per_analysis, max(int(width // 3), self._editor.least_batch))
        for_slots = (
            (self._training.evaluator.concurrency - 1)
            / math.sqrt(width)
            * min(self._training.evaluator.idle, 1)
        )
        places = width + for_slots - (design.values > self._threshold).sum() - self._allowance.proposing
        return wanted if places >= min(wanted, width // 1) and self._takes_edits(branch, wanted) else 0

    def _evidence(self, branch: Branch) -> list[int]:
        """The worst of the latest runs, and the branch's own latest. Other items are left to test on."""
        training, settings = self._training, self._settings
        # A crash that an edit may have caused says nothing about the branch.
        usable = (run for run in training.results if not (run.crashed and run.edits - branch.edits))
        runs = [run for run in usable if run.is_training]
        worst = training.evaluator.scale.worst

        def by_score(run: Result) -> float:
            return worst if run.score is None else run.score

        most = min(settings.trajectories, max(self._items.in_use // 2, 1))
        chosen = sorted(runs[-settings.minibatch :], key=by_score)[:most]
        own = [run for run in runs if run.edits == branch.edits][-1:]
        if own and own[0] not in chosen and len(chosen) > 1:
            chosen[-1] = own[0]
        return [run.id for run in sorted(chosen, key=by_score)]
