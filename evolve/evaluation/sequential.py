"""A one-sided test that may be looked at early and still errs no more often than alpha."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Literal

import numpy as np
from scipy.special import ndtri, stdtr

from evolve.evaluation.statistics import (
    FEW_ITEMS,
    Estimate,
    Observation,
    cluster_sums,
    estimate,
    largest,
    largest_loss,
)

LOOKS = 10
NORMAL = NormalDist()
_HOPED_FOR = 2.0  # the z that a mutant worth waiting for reaches in the end
_FUTILE = 0.15  # its chance of still passing, below which the gate stops for futility


@lru_cache
def levels(alpha: float) -> list[float]:
    """The p-value that passes at each look, spending alpha * t**3 by time t (Kim and DeMets, 1987).

    Carries the density of a Gaussian random walk forward, cutting off the paths that have stopped
    (Armitage, McPherson and Rowe, 1969). Repeats on one item only make that cautious.
    """
    grid = np.linspace(-20, 20, 2001)
    step = np.exp(-(grid**2) / 2)
    step /= step.sum()
    density, spent, passing = step.copy(), 0.0, []
    for look in range(1, LOOKS + 1):
        stopping = density[::-1].cumsum()[::-1] <= alpha * (look / LOOKS) ** 3 - spent
        passing.append(NORMAL.cdf(-grid[stopping.argmax()] / math.sqrt(look)))
        spent += density[stopping].sum()
        density = np.convolve(density * ~stopping, step[700:1301], mode="same")
    return passing


def look(paired: Sequence[Observation], number: int, alpha: float) -> Literal["better", "futile", None]:
    """The answer at look 1 to LOOKS, if it is clear."""
    gain, passing = estimate(paired, largest(paired)), levels(alpha)
    p = float(stdtr(max(gain.items - 1, 1), -_statistic(paired, gain)))
    untied = sum(map(bool, cluster_sums(paired)[0]))  # luck wins all of them with a chance of 0.5**untied
    if (
        gain.mean > 0
        and max(p, _chance_of_hiding_a_harm(paired, gain)) <= passing[number - 1]
        and 0.5**untied <= alpha
    ):
        return "better"
    rest = 1 - number / LOOKS
    so_far = -float(ndtri(p)) * math.sqrt(1 - rest)
    reachable = so_far + _HOPED_FOR * rest - NORMAL.inv_cdf(_FUTILE) * math.sqrt(rest)
    futile = reachable < min(-NORMAL.inv_cdf(passing[-1]), _HOPED_FOR) and gain.mean <= 0
    return "futile" if rest and futile else None


def _statistic(paired: Sequence[Observation], gain: Estimate) -> float:
    """Student's t, lowered where a few items lose much (Hall, 1992)."""
    if not gain.error:
        return math.copysign(math.inf, gain.mean)
    sums, counts = map(np.array, cluster_sums(paired))
    residuals, t = sums - counts * gain.mean, gain.mean / gain.error
    skew = min(float((residuals**3).sum()), 0) / (gain.error * gain.count) ** 3
    return t + skew * t**2 / 3 + skew**2 * t**3 / 27 + skew / 6


def _chance_of_hiding_a_harm(paired: Sequence[Observation], gain: Estimate) -> float:
    """That this many items miss all of those which, each losing the most yet seen, would cancel the gain.

    Student's test alone passes a mutant that helps a little and sometimes breaks, until it has broken.
    """
    harm = largest_loss(paired)
    if gain.items < FEW_ITEMS:  # which could never rule out the loss of every run, so their means count
        harm = max(-total / count for total, count in zip(*cluster_sums(paired), strict=True))
    harm = max(harm, gain.mean)
    return float((harm / (harm + gain.mean)) ** gain.items)


def items_needed(alpha: float, rare: float) -> int:
    """So that a harm to this share of all items goes unseen no more often than alpha."""
    return math.ceil(math.log(alpha) / math.log(1 - rare))


def pairs_needed(gain: float, spread: float, alpha: float, power: float) -> float:
    """To confirm a gain, when one pair's difference has this standard deviation."""
    z = NORMAL.inv_cdf(power) - NORMAL.inv_cdf(levels(alpha)[-1])
    return (z * spread / gain) ** 2 if gain > 0 else math.inf
