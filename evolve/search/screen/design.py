"""Chooses the runs that teach the most about a branch's moves: a greedy A-optimal design.

Where a run is decisive, that is one edit at a time. Where it says little, it is many edits at once.
"""

import math
from collections.abc import Callable, Iterable, Set

import numpy as np
from scipy.special import ndtr

from evolve.population.weave import Edits, Weave
from evolve.search.screen.branches import Branch
from evolve.search.screen.evidence import Posterior
from evolve.search.screen.prior import Array

_HORIZON = 1.5  # a move is valued by what this many times the runs that show a typical effect would reveal
_UNTRIED = 2  # an edit that has never run is worth at least this many new ones, so that none is left unrun
_SUBSETS = 16  # random ones, among which a run is chosen
_CONSIDERED = 18  # moves


class Design:
    def __init__(
        self,
        branch: Branch,
        posterior: Posterior,
        scored: Set[int],
        stale: Set[int],
        under_way: Iterable[Edits],
    ) -> None:
        """Runs `under_way` count as made: their scores are unknown, but not how much they will teach.

        `stale` edits of the branch are due to be left out again, like untried ones to be put in.
        """
        self._branch, self._noise = branch, posterior.noise
        self._typical = posterior.typical
        self._new_edit = self._value(*map(np.array, posterior.new_edit))
        self._edits, self._covariance = list(branch.moves), branch.covariance
        self._untried = np.array(
            [edit in stale if edit in branch.edits else edit not in scored for edit in self._edits], bool
        )
        self._free = np.ones(
            len(self._edits), bool
        )  # an untried edit may crash, so it waits for its first result
        for scaffold in under_way:
            self.assume(scaffold)

    @property
    def values(self) -> Array:
        """What more runs of each move are worth, as a share of what a new edit is."""
        values = self._value(self._branch.mean[1:], self._covariance.diagonal()[1:]) / self._new_edit
        return np.where(self._untried, values.clip(_UNTRIED), values)

    @property
    def best_value(self) -> float:
        """Of the moves that can be run now."""
        return float(self.values[self._free].max(initial=0))

    def assume(self, scaffold: Edits) -> None:
        differing = scaffold ^ self._branch.edits
        run = np.array([1, *(edit in differing for edit in self._edits)], float)
        shared = self._covariance @ run
        self._covariance = self._covariance - np.outer(shared, shared) / (run @ shared + self._noise)
        self._free &= ~(self._untried & (run[1:] > 0))
        self._untried &= self._free

    def choose(
        self, weave: Weave, rng: np.random.Generator, allowed: Callable[[Edits], bool]
    ) -> Edits | None:
        values = self.values
        top = np.flatnonzero(self._free)[np.argsort(-values[self._free])[:_CONSIDERED]]
        covariance = self._covariance[np.ix_([0, *top + 1], [0, *top + 1])]
        weights = values[top] * (1 + self._untried[top]) / covariance.diagonal()[1:].clip(1e-18) + 1e-300
        runs = np.vstack([np.zeros(len(top)), np.eye(len(top))])
        if self._noise > self._typical**2 and len(top):
            chances = rng.uniform(0.1, 0.6, (_SUBSETS, 1)) * (weights / weights.max()) ** 0.3
            runs = np.vstack([runs, rng.random(chances.shape) < chances])
        runs[:, self._untried[top]] *= (
            runs[:, self._untried[top]].cumsum(axis=1) == 1
        )  # one untried edit a run
        whole = np.column_stack([np.ones(len(runs)), runs])
        shared = whole @ covariance
        taught = shared[:, 1:] ** 2 @ weights / ((shared * whole).sum(axis=1) + self._noise)
        scaffolds = (self._apply(weave, top[runs[at] > 0]) for at in np.argsort(-taught))
        return next(filter(allowed, scaffolds), None)

    def _value(self, mean: Array, variance: Array) -> Array:
        """The knowledge gradient (Frazier and others, 2008): the gain that a few more runs should bring."""
        blur = min(self._noise, self._typical**2) / _HORIZON
        revealed = variance.clip(1e-18) / np.sqrt(variance.clip(0) + blur)
        z = np.abs(mean) / revealed
        return np.asarray(revealed * (np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi) - z * ndtr(-z)))

    def _apply(self, weave: Weave, moves: Iterable[int]) -> Edits:
        """Where two moves conflict, the earlier one wins."""
        scaffold = branch = self._branch.edits
        for edit in (self._edits[move] for move in moves):
            moved = weave.without(scaffold, {edit}) if edit in branch else weave.with_edit(scaffold, edit)
            scaffold = moved if scaffold ^ branch <= moved ^ branch else scaffold
        return scaffold
