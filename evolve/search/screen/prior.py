"""How edits' effects are spread, learnt from the edits so far: adaptive shrinkage (Stephens, 2017).

Most edits do next to nothing and a few do much, which one Gaussian cannot say. So the prior is a mixture of
Gaussians, and expectation propagation (Minka, 2001) stands one Gaussian, a site, in for it at each edit.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
_SIZES = 0.02 * 2.0 ** np.arange(8)  # in standard deviations of the scores
_MEANS = np.concatenate([-_SIZES, _SIZES])
_VARIANCES = (0.45 * _MEANS) ** 2

_WEIGHT = 12  # edits' worth of evidence in that first guess
_DAMPING = 0.8
_UNSEEN = 1e-5  # an edit of which the runs say less keeps no site


class Prior:
    def __init__(self, typical: float) -> None:
        guess = np.exp(-(np.log(np.abs(_MEANS) / typical) ** 2) / 2)
        self._guess = self._weights = guess / guess.sum()
        self._sites: dict[int, tuple[float, float]] = {}

    @property
    def mean(self) -> float:
        return float(self._weights @ _MEANS)

    @property
    def variance(self) -> float:
        return float(self._weights @ (_MEANS**2 + _VARIANCES)) - self.mean**2

    @property
    def typical(self) -> float:
        """An effect's size, as a geometric mean, which the rare huge ones cannot stretch."""
        return math.exp(self._weights @ np.log(np.abs(_MEANS)))

    def sites(self, edits: Sequence[int]) -> tuple[Array, Array]:
        """Their means and precisions."""
        default = self.mean, 1 / self.variance
        means, precisions = np.array([self._sites.get(edit, default) for edit in edits]).reshape(-1, 2).T
        return means, precisions

    def update(self, edits: Sequence[int], means: Array, variances: Array) -> None:
        """One sweep, from the posterior that the present sites gave."""
        site_means, site_precisions = self.sites(edits)
        precision = np.maximum(1 / variances - site_precisions, _UNSEEN / 10)  # what the runs alone say
        shift = np.where(precision > _UNSEEN, means / variances - site_precisions * site_means, 0)
        spread = 1 / precision[:, None] + _VARIANCES
        fit = -(((shift / precision)[:, None] - _MEANS) ** 2 / spread + np.log(spread)) / 2
        likelihoods = np.exp(fit - fit.max(axis=1, keepdims=True))
        for _ in range(3):
            shares = likelihoods * self._weights
            shares /= shares.sum(axis=1, keepdims=True)
            self._weights = (shares.sum(axis=0) + _WEIGHT * self._guess) / (len(edits) + _WEIGHT)
        part_variances = 1 / (precision[:, None] + 1 / _VARIANCES)
        part_means = part_variances * (shift[:, None] + _MEANS / _VARIANCES)
        mean = (shares * part_means).sum(axis=1)
        variance = (shares * (part_variances + (part_means - mean[:, None]) ** 2)).sum(axis=1)
        # Matching the variance can call for a negative precision; then only the mean is matched.
        least = np.minimum(0.1 * precision, 1 / (self.variance + mean**2))
        matched = np.maximum(1 / variance - precision, least)
        precisions = _DAMPING * matched + (1 - _DAMPING) * site_precisions
        shifts = (
            _DAMPING * (mean * (matched + precision) - shift) + (1 - _DAMPING) * site_precisions * site_means
        )
        sites = zip(edits, (shifts / precisions).tolist(), precisions.tolist(), precision, strict=True)
        self._sites = {edit: (mean, weight) for edit, mean, weight, seen in sites if seen > _UNSEEN}
