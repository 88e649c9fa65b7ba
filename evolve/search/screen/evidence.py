"""Credits each edit for its part in the scores: a Bayesian linear model, with a Gaussian process beside it.

    score = item + the sum of the edits that were on + how they interact + how they suit the item + noise

Interactions are alike for scaffolds that differ in few edits, so what an edit did on a distant scaffold says
less. The variances are learnt by maximising the evidence (MacKay, 1992), from priors worth a few runs.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack
from scipy.special import ndtr, ndtri

from evolve.evaluation.statistics import worst_score
from evolve.population.weave import Edits, Weave
from evolve.search.screen.prior import Array, Prior

WINDOW = 2000  # runs; bounds the cost of a fit
_BLOCK = 128  # runs; interactions are followed only within one, and predicted from the latest
_REACH = 6.0  # edits by which scaffolds differ before they interact unalike
_INTERACTION = 0.8  # its variance at first, in squares of a typical effect
_TYPICAL, _TYPICAL_COARSE = 0.38, 0.1  # an effect, in the scores' standard deviations, before any evidence
_FLIPS = 0.25  # of the spread of coarse scores: the least that counts as noise, even if they are exact
_SMOOTHING = 0.25  # of the latest scores' interquartile range
_QUANTILES = ndtri(np.arange(0.05, 1, 0.1))
_LEAST = 1e-7  # of a variance: an exact evaluator would make the fit singular


class Observation(NamedTuple):
    edits: Edits
    item: str
    score: float


class Variances(NamedTuple):
    interaction: float
    suitability: float
    noise: float
    item: float


@dataclass(frozen=True)
class _Design:
    """Turns scaffolds into rows, with a column for each edit. One that another has replaced is off."""

    visible: Callable[[Edits], NDArray[np.int_]]
    edits: NDArray[np.int_]  # sorted

    def rows(self, scaffolds: Sequence[Edits]) -> Array:
        on = [self.visible(scaffold) for scaffold in scaffolds]
        rows, edits = np.repeat(np.arange(len(on)), [len(each) for each in on]), np.concatenate(on)
        x = np.zeros((len(on), len(self.edits)))
        x[rows, np.searchsorted(self.edits, edits)] = 1
        return x


@dataclass(frozen=True)
class Posterior:
    """In the model's own units, until `to_score`."""

    design: _Design
    prior: Prior
    coarse: bool
    variances: Variances
    mean: Array  # of the edits, the items and the intercept
    covariance: Array
    recent: Array  # the latest block's rows of edits,
    precision: Array  # its residuals' precision,
    weighted: Array  # that times its whole rows,
    residuals: Array  # and that times its residuals
    warped: Array  # with `scores`, a table from one unit to the other
    scores: Array

    @property
    def noise(self) -> float:
        """The variance of one run, given its item."""
        return self.variances.noise + self.variances.suitability / 2

    @property
    def item_to_noise(self) -> float:
        """How much it helps to compare on one item. Coarse scores need many items to move at all."""
        return min(self.variances.item / self.noise, _FLIPS if self.coarse else math.inf)

    @property
    def new_edit(self) -> tuple[float, float]:
        """The mean and variance of an untried edit's effect."""
        return self.prior.mean, self.prior.variance + self._local

    @property
    def typical(self) -> float:
        """An effect's size."""
        return math.sqrt(self.prior.typical**2 + self._local)

    @property
    def _local(self) -> float:
        return 2 * self.variances.interaction * (1 - math.exp(-1 / _REACH))

    def predict(self, scaffolds: Sequence[Edits]) -> tuple[Array, Array]:
        """The mean and covariance of the first scaffold's score, and of each other's gain over it."""
        wide = _Design(
            self.design.visible,
            np.union1d(self.design.edits, list(frozenset().union(*scaffolds))).astype(int),
        )
        whole = wide.rows(scaffolds)
        is_known = np.isin(wide.edits, self.design.edits)
        x, untried = whole[:, is_known], whole[:, ~is_known]
        others = len(self.mean) - x.shape[1]
        rows = np.hstack([x, np.broadcast_to([*[1 / (others - 1)] * (others - 1), 1], (len(x), others))])
        near = (
            self.variances.interaction
            * _similarity(x, self.recent)
            * np.exp(-untried.sum(axis=1) / _REACH)[:, None]
        )
        mean = rows @ self.mean + near @ self.residuals + untried.sum(axis=1) * self.prior.mean
        rest = rows - near @ self.weighted
        covariance = (
            self.variances.interaction * _similarity(whole, whole)
            - near @ self.precision @ near.T
            + rest @ self.covariance @ rest.T
            + self.prior.variance * untried @ untried.T
        )
        mean[1:] -= mean[0]
        covariance[1:] -= covariance[0]
        covariance[:, 1:] -= covariance[:, :1]
        np.fill_diagonal(covariance, covariance.diagonal().clip(_LEAST**2))
        return mean, covariance

    def gain(self, new: Edits, old: Edits) -> tuple[float, float]:
        """Its mean and standard deviation."""
        mean, covariance = self.predict([old, new])
        return float(mean[1]), math.sqrt(covariance[1, 1])

    def to_score(self, level: float) -> Callable[[float], float]:
        """Turns a gain from this level into the task's own units."""
        if not _is_ranked(self.scores):
            return lambda gain: gain * float(self.scores.std() or 1)
        levels = level + _QUANTILES * math.sqrt(self.noise + self.variances.item)
        start = np.interp(levels, self.warped, self.scores).mean()
        return lambda gain: float(np.interp(levels + gain, self.warped, self.scores).mean() - start)


class Evidence:
    """Keeps the variances and the prior from one fit to the next."""

    def __init__(self, weave: Weave) -> None:
        self._visible = lru_cache(4 * WINDOW)(lambda edits: np.fromiter(weave.visible(edits), int))
        self._priors = {True: Prior(_TYPICAL_COARSE), False: Prior(_TYPICAL)}
        self._variances: Variances | None = None

    def fit(self, runs: Sequence[Observation], sweeps: int) -> Posterior:
        scaffolds, items, raw = zip(*runs, strict=True)
        y, scores = _warp(
            np.array(raw), min([worst_score(raw), *(run.score for run in runs if not run.edits)])
        )
        spread = 1.0 if len(set(raw)) <= 2 else _spread_of_repeats(scaffolds, y)
        # Such as pass or fail. An edit then changes few items' scores, and a tie on one item says little.
        coarse = len(set(raw)) <= max(len(raw) / 10, 2) and spread > _FLIPS
        prior, least = self._priors[coarse], [_LEAST, _LEAST, _FLIPS * spread if coarse else _LEAST, _LEAST]
        design = _Design(
            self._visible, np.unique(np.concatenate([self._visible(each) for each in scaffolds]))
        )
        x, edits = design.rows(scaffolds), design.edits.tolist()
        names, at = np.unique(items, return_inverse=True)
        rows = np.hstack([x, at[:, None] == np.arange(len(names)), np.ones((len(y), 1))])
        blocks = [slice(max(end - _BLOCK, 0), end) for end in range(len(y), 0, -_BLOCK)]
        alike = [_similarity(x[block], x[block]) for block in blocks]
        kernels = [
            np.array([each, each * (at[block, None] == at[block]), np.eye(len(each))])
            for each, block in zip(alike, blocks, strict=True)
        ]
        if self._variances is None or len(y) < 6 or not np.ptp(y):
            self._variances = Variances(0.01, 0.1 * spread, 0.6 * spread, 0.3 * spread)
        for _ in range(sweeps):
            variances = self._variances
            site_means, site_precisions = prior.sites(edits)
            weights = np.concatenate([site_precisions, [1 / variances.item] * len(names), [0.01]])
            precisions = [_inverse(np.tensordot(variances[:3], each, 1)) for each in kernels]
            weighted = [each @ rows[block] for each, block in zip(precisions, blocks, strict=True)]
            stacked = np.vstack(weighted[::-1])
            covariance = _inverse(rows.T @ stacked + np.diag(weights))
            mean = covariance @ (stacked.T @ y + weights * np.pad(site_means, (0, len(names) + 1)))
            residuals = [
                each @ (y[block] - rows[block] @ mean) for each, block in zip(precisions, blocks, strict=True)
            ]
            if not np.ptp(y):  # equal scores say nothing of their spread, nor of any edit's
                break
            squares, counts = np.zeros(4), np.zeros(4)
            for kernel, precision, own, residual in zip(
                kernels, precisions, weighted, residuals, strict=True
            ):
                squares[:3] += np.square(variances[:3]) * (kernel @ residual @ residual)
                counts[:3] += variances[:3] * np.tensordot(kernel, precision - own @ covariance @ own.T)
            of_items = slice(len(edits), -1)
            squares[3] = mean[of_items] @ mean[of_items]
            counts[3] = (1 - covariance.diagonal()[of_items] / variances.item).sum()
            prior.update(edits, mean[: len(edits)], covariance.diagonal()[: len(edits)])
            guesses = [_INTERACTION * prior.typical**2, 0.3 * variances.noise, 0.5 * spread, 0.4 * spread]
            worth = np.array([3, 3, 1, 1])
            self._variances = Variances(*((squares + worth * guesses) / (counts + worth)).clip(least))
        latest = x[blocks[0]], precisions[0], weighted[0], residuals[0]
        return Posterior(
            design, prior, coarse, variances, mean, covariance, *latest, np.sort(y), np.sort(scores)
        )


def _warp(scores: Array, floor: float) -> tuple[Array, Array]:
    """Standardised scores, and the same in the task's units with outliers raised to the floor.

    Scores of many values are taken by rank (van der Waerden, 1952), so that a run which diverges is only bad.
    The ranks are smoothed, or scores that differ by a hair would be as far apart as any.
    """
    y = clipped = scores.clip(floor)
    if _is_ranked(clipped):
        low, high = np.percentile(clipped[-_BLOCK // 2 :], [25, 75])
        nodes = np.percentile(clipped, np.arange(0.5, 100))
        width = _SMOOTHING * (high - low or np.ptp(clipped))
        y = ndtri(ndtr((clipped[:, None] - nodes) / width).mean(axis=1).clip(0.005, 0.995))
    return (y - y.mean()) / (y.std() or 1), clipped


def _is_ranked(scores: Array) -> bool:
    return len(np.unique(scores)) > 3


def _spread_of_repeats(scaffolds: Sequence[Edits], y: Array) -> float:
    """The variance among runs of one scaffold, which items and noise share between them."""
    repeats = defaultdict(list)
    for scaffold, score in zip(scaffolds, y.tolist(), strict=True):
        repeats[scaffold].append(score)
    squares = sum(len(each) * np.var(each) for each in repeats.values() if len(each) > 1)
    return min(max(float(squares) / max(len(y) - len(repeats), 1), 10 * _LEAST), 1)


def _similarity(one: Array, other: Array) -> Array:
    """Falls with the number of edits in which two scaffolds differ."""
    distances = one.sum(axis=1)[:, None] + other.sum(axis=1) - 2 * one @ other.T
    return np.asarray(np.exp(-distances / _REACH))


def _inverse(matrix: Array) -> Array:
    """Of a positive definite matrix, in a third of the time that a general inverse takes."""
    lower = lapack.dpotri(lapack.dpotrf(matrix, lower=True)[0], lower=True)[0]
    return np.asarray(lower + lower.T - np.diag(lower.diagonal()))
