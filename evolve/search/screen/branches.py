"""Each candidate's working branch: the candidate, with every edit that training runs speak for."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from evolve.journal import Mutant
from evolve.population.lineage import Population
from evolve.population.spans import syntax_error
from evolve.population.weave import Edits
from evolve.search.screen.evidence import WINDOW, Evidence, Observation, Posterior
from evolve.search.screen.prior import Array
from evolve.search.training import Training

_ADOPT = (0.05, 1.5)  # standard deviations by which an edit must be ahead of its price, at least and at most
_PRICE = 0.00012  # of the noise's standard deviation, for each character that an edit adds
_REFIT_SHARE = 0.02  # the model is refitted when this share of its runs is new
_FRESH, _REVIVABLE = 24, 200  # the newest edits, among which a dropped one may come back: at any fit,
_REVIEW = 5  # and at one in this many
_STALE = 12  # runs, for each edit of a branch
_LEAVES = 3  # the newest candidates, which with the best may hold the leading branch


@dataclass(frozen=True)
class Branch:
    parent: Mutant
    edits: Edits
    moves: dict[int, Edits]  # each edit that can be put in or taken out, and the scaffold that results
    mean: Array  # of the branch's score, and then of each move's gain
    covariance: Array


class Branches:
    def __init__(self, population: Population, training: Training) -> None:
        self._population, self._weave, self._training = population, population.weave, training
        self._evidence = Evidence(self._weave)
        self._starts: dict[int, Edits] = {}
        self._branches: dict[int, Branch] = {}
        self.posterior: Posterior | None = None
        self.fitted = 0  # results that the posterior has seen
        self._fits = 0
        self.compiles = lru_cache(4096)(self._compiles)

    def refit(self, crashes: set[int], *, now: bool = False) -> bool:
        """`crashes` are those that no edit explains, and that count as bad scores."""
        results, scale = self._training.results, self._training.evaluator.scale
        if not now and len(results) - self.fitted <= _REFIT_SHARE * min(self.fitted, WINDOW):
            return False
        worst = scale.worst
        # A gate that one edit is known to have failed says nothing of the others.
        blamed = {edit.id for edit in self._population.edits.values() if edit.status == "rejected"}
        runs = [
            Observation(run.edits, run.item, worst if run.score is None else run.score)
            for run in results[-WINDOW:]
            if (not run.crashed or run.id in crashes) and (run.is_training or run.edits.isdisjoint(blamed))
        ]
        if runs:
            sweeps = 8 if not self.posterior else 3 if len(runs) < 60 else 2 if len(runs) < 200 else 1
            self.posterior, self.fitted = self._evidence.fit(runs, sweeps), len(results)
            self._fits = 0 if now else self._fits + 1
            self.forget()
        return bool(runs)

    @property
    def may_be_deterministic(self) -> bool:
        return self._training.evaluator.repeats.deterministic is not False

    def forget(self) -> None:
        """The edits or the candidates have changed."""
        self._branches.clear()

    def of(self, parent: Mutant) -> Branch:
        if parent.id not in self._branches:
            self._branches[parent.id] = self._climb(parent)
            self._starts[parent.id] = self._branches[parent.id].edits
        return self._branches[parent.id]

    def leading(self) -> Branch:
        # One that holds more than its edits cannot be put to a gate against any other.
        known, edits_of = self._population.edits.keys(), self._population.edits_of
        confirmed = [edits_of(each) for each in self._population.having("candidate") if each.confirmed]
        candidates = [
            each
            for each in self._population.candidates
            if any(edits_of(each) ^ other <= known for other in confirmed)
        ]
        parents = {each.parent for each in candidates}
        leaves = [each for each in (self._population.best, *candidates[-_LEAVES:]) if each.id not in parents]
        branches = map(self.of, leaves or candidates[-1:])
        return max(branches, key=lambda branch: branch.mean[0] - self.price(branch.edits))

    def stale(self, branch: Branch) -> set[int]:
        """Its edits that no run has left out for long, although an effect can change as the branch does."""
        count = _STALE * (1 + len(branch.edits))
        latest = [run.edits for run in self._training.results[-count:]]
        return set(branch.edits.intersection(*latest)) if len(latest) == count else set()

    def price(self, edits: Iterable[int]) -> float:
        """What edits must gain to pay for their length. One that shortens the scaffold is paid."""
        assert self.posterior
        return (
            _PRICE * math.sqrt(self.posterior.noise) * sum(self._weave.changes[edit].growth for edit in edits)
        )

    def _climb(self, parent: Mutant) -> Branch:
        """Make the best move until none is worth making."""
        assert self.posterior
        population, own = self._population, self._population.edits_of(parent)
        closed = {
            edit.id
            for edit in population.edits.values()
            if edit.status in ("crashed", "rejected", "superseded")
        }
        # What its children hold has been tried in that direction, and is their branches' to build on.
        taken = {edit for child in population.candidates if child.parent == parent.id for edit in child.edits}
        edits = self._weave.without(self._starts.get(parent.id, own), closed | taken)
        if edits != own and not self._weave.is_sound(edits):  # a crash has shown a clash or a need
            edits = self._weave.without(own, closed)
        usable = {edit.id for edit in population.edits.values() if edit.sha} - closed - taken
        newest = len(population.edits) - (_REVIVABLE if self._fits % _REVIEW == 0 else _FRESH)
        offered = [
            edit for edit in sorted(usable) if edit > newest or population.edits[edit].status != "dropped"
        ]
        visited, scored = {edits}, self._training.scored | own
        while True:
            moves = self._moves(edits, own, offered, usable)
            mean, covariance = self.posterior.predict([edits, *moves.values()])
            # Where most edits seem to help, one must still do better in its own runs than the rest.
            doubts = np.sqrt(covariance.diagonal()[1:])
            margins = np.clip(2 * self.posterior.prior.mean, _ADOPT[0] * doubts, _ADOPT[1] * doubts)
            margins *= [-1 if edit in edits else 1 for edit in moves]
            prices = [self.price(moved - edits) - self.price(edits - moved) for moved in moves.values()]
            gains = sorted(zip(mean[1:] - margins - prices, moves, strict=True), reverse=True)
            step = edits
            for edit in (edit for gain, edit in gains if gain > 0):
                moved = self._weave.toggle(step, edit)
                is_alone = moved ^ step == moves[edit] ^ edits  # it does what it would do without the others
                if is_alone and moved <= scored and moved not in visited and self.compiles(moved):
                    step = moved
            if step == edits:
                return Branch(parent, edits, moves, mean, covariance)
            visited.add(edits := step)

    def _moves(self, edits: Edits, own: Edits, offered: Sequence[int], usable: set[int]) -> dict[int, Edits]:
        moves = {}
        for edit in dict.fromkeys([*sorted(edits & usable), *offered]):
            moved = self._weave.toggle(edits, edit)
            # A candidate keeps its own way of doing a thing, or rivals would all turn into the best.
            gives_way = (
                edit not in edits
                and self._population.edits[edit].status == "merged"
                and (edits - moved) & own
            )
            if moved ^ edits <= usable and not gives_way:
                moves[edit] = moved
        return moves

    def _compiles(self, edits: Edits) -> bool:
        paths = (hunk.path for edit in edits for hunk in self._weave.changes[edit].hunks)
        baseline = self._population.files(self._population.baseline)
        return not any(path.endswith(".py") for path in paths) or not syntax_error(
            baseline, self._weave.files(edits)
        )
