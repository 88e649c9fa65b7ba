"""What is believed of each edit's effect, in score units."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float64]
_GRID = np.linspace(-6, 6, 120)  # in standard deviations
_LAPLACE = 0.6  # the prior's scale, in the Gaussian prior's standard deviations


class Belief(NamedTuple):
    mean: float
    deviation: float
    chance: float  # that the edit helps
    upside: float  # the expected gain, if the edit will be kept only when it helps


class Effects:
    """Most edits do next to nothing and a few do much, which a Gaussian prior cannot say.

    So each edit's Gaussian posterior is reweighted to a Laplace prior about the same centre. That shrinks
    weak evidence hard and strong evidence little. The last column stands for any edit that has not run.
    """

    def __init__(self, columns: dict[int, int], means: Vector, covariance: Vector, noise: float) -> None:
        self.noise = noise  # standard deviation of one run, given its item
        self._columns = columns
        gaussian = np.sqrt(covariance.diagonal())
        values = means[:, None] + gaussian[:, None] * _GRID
        from_prior = (values - means[-1]) / gaussian[-1]
        log_weights = (from_prior**2 - _GRID**2) / 2 - np.abs(from_prior) / _LAPLACE
        weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
        weights /= weights.sum(axis=1, keepdims=True)
        mean = (weights * values).sum(axis=1)
        deviation = np.sqrt((weights * (values - mean[:, None]) ** 2).sum(axis=1))
        chance, upside = (weights * (values > 0)).sum(axis=1), (weights * values.clip(0)).sum(axis=1)
        self._beliefs = [Belief(*row) for row in np.column_stack([mean, deviation, chance, upside]).tolist()]
        self._covariance = covariance * np.outer(deviation / gaussian, deviation / gaussian)
        self.untried = self._beliefs[-1]

    def __getitem__(self, edit: int) -> Belief:
        return self._beliefs[self._columns.get(edit, -1)]

    def total(self, edits: Iterable[int]) -> tuple[float, float]:
        """The mean and standard deviation of these edits' summed effect."""
        at = [self._columns.get(edit, -1) for edit in edits]
        return sum(self._beliefs[each].mean for each in at), math.sqrt(self._covariance[np.ix_(at, at)].sum())
