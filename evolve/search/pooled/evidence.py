"""Credits each edit for its part in the scores: a Bayesian linear model.

    score = parent + item + the sum of the edits that were on + noise

Scores are standardised, item effects are integrated out, and the three variances are learnt by
maximising the evidence (MacKay, 1992), one step a fit, from priors worth a few observations.
"""

import math
from collections import deque
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from evolve.search.pooled.effects import Effects, Vector

_WINDOW = 3000  # runs; bounds the cost of a fit
_EDIT, _ITEM, _NOISE = 0.13**2, 0.4**2, 0.9**2  # prior variances, as shares of the scores' variance
_PRIOR_WEIGHT = 4  # observations' worth
_SHARED = 0.03  # variance of what all edits have in common, as a share of one edit's
_LEAST_NOISE = 1e-4  # an exact evaluator would make the fit singular
_OUTLIER = 4.0  # in spans of the middle 80% of scores


class Evidence:
    def __init__(self) -> None:
        self._runs: deque[tuple[str, list[int], float]] = deque(maxlen=_WINDOW)
        self._totals: deque[tuple[Sequence[int], float, float]] = deque(maxlen=8)
        self._edit, self._item, self._noise = _EDIT, _ITEM, _NOISE

    def __len__(self) -> int:
        return len(self._runs)

    def add_run(self, parent: int, edits: Sequence[int], item: str, score: float) -> None:
        self._runs.append((item, [-1 - parent, *edits], score))  # parents take the negative numbers

    def add_total(self, edits: Sequence[int], gain: float, error: float) -> None:
        """What a gate measured for these edits together."""
        self._totals.append((edits, gain, error))

    def forget(self, edit: int) -> None:
        self._runs = deque((run for run in self._runs if edit not in run[1]), maxlen=_WINDOW)

    def fit(self) -> Effects:
        if not self._runs:
            return Effects({}, np.zeros(1), np.full((1, 1), _EDIT), 1.0)
        items, terms, scores = zip(*self._runs, strict=True)
        y, unit = _standardise(np.array(scores))
        names, x = _indicators(terms)
        x = sparse.csr_array((x.data, x.indices, x.indptr), shape=(len(y), len(names) + 1))
        _, z = _indicators([[item] for item in items])
        columns = {name: at for at, name in enumerate(names)}
        is_edit = np.array([name > 0 for name in names] + [True])

        visits, by_item = z.sum(axis=0), (z.T @ x).toarray()
        pull = self._item / (self._noise + visits * self._item)  # an item's effect per unit of its residuals
        precision = ((x.T @ x).toarray() - by_item.T @ (pull[:, None] * by_item)) / self._noise
        target = (x.T @ y - by_item.T @ (pull * (z.T @ y))) / self._noise
        for edits, gain, error in self._totals:
            on = np.isin([*names, 0], edits) / max(error / unit, math.sqrt(_LEAST_NOISE))
            precision += np.outer(on, on)
            target += on * on.max() * gain / unit
        common = _SHARED / (1 + _SHARED * is_edit.sum())
        prior = (
            np.diag(np.where(is_edit, 1 / self._edit, 0.1)) - np.outer(is_edit, is_edit) * common / self._edit
        )
        covariance = np.linalg.inv(precision + prior)
        means = covariance @ target

        learnt = np.einsum(
            "ij,ji->i", covariance, precision
        )  # how far the data, not the prior, set each term
        item_effects = pull * (z.T @ (y - x @ means))
        residuals = y - x @ means - z @ item_effects
        learnt_items = (pull * visits).sum()
        self._edit = _blend(
            _EDIT, (means * (prior @ means))[is_edit].sum() * self._edit, learnt[is_edit].sum()
        )
        self._item = _blend(_ITEM, item_effects @ item_effects, learnt_items)
        freedom = max(len(y) - learnt.sum() - learnt_items, 0)
        self._noise = max(_blend(_NOISE, residuals @ residuals, freedom, weight=1), _LEAST_NOISE)
        return Effects(columns, means * unit, covariance * unit**2, math.sqrt(self._noise) * unit)


def _standardise(scores: Vector) -> tuple[Vector, float]:
    low, high = np.percentile(scores, [10, 90])
    if high > low:
        scores = scores.clip(low - _OUTLIER * (high - low), high + _OUTLIER * (high - low))
    unit = float(scores.std()) if np.ptp(scores) else 1.0
    return (scores - scores.mean()) / unit, unit


def _indicators(rows: Sequence[Sequence[int | str]]) -> tuple[list[int], sparse.csr_array]:
    names, at = np.unique(list(chain.from_iterable(rows)), return_inverse=True)
    starts = np.cumsum([0, *map(len, rows)])
    return names.tolist(), sparse.csr_array((np.ones(len(at)), at, starts), shape=(len(rows), len(names)))


def _blend(prior: float, squares: float, count: float, weight: float = _PRIOR_WEIGHT) -> float:
    return float((weight * prior + squares) / (weight + count))
