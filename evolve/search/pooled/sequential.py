"""A one-sided test that may be looked at early and still errs no more often than alpha."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist
from typing import Literal

import numpy as np

from evolve.evaluation.statistics import Observation, cluster_sums

LOOKS = 10
NORMAL = NormalDist()
_FLIPS = 4000
_HOPED_FOR = 2.0  # the z that a mutant worth waiting for reaches in the end
_HOPELESS = 0.15  # its chance of still passing, below which the gate gives up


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


def p_value(differences: Sequence[Observation]) -> float:
    """Mid-p of a sign-flip test by item, which assumes no distribution and holds for any number of items."""
    sums = np.array([total for total in cluster_sums(differences)[0] if total])
    if len(sums) <= 12:
        flips = (np.arange(2 ** len(sums))[:, None] >> np.arange(len(sums))) & 1
    else:
        flips = np.random.default_rng(0).integers(2, size=(_FLIPS, len(sums)), dtype=np.int8)
        flips[0] = 0  # what was observed is one of the possibilities
    lost = flips @ sums  # half of what flipping takes from the total
    tied = np.abs(lost) <= 1e-9 * np.abs(sums).sum()
    return float(np.mean((lost < 0) & ~tied) + tied.mean() / 2)


def look(
    differences: Sequence[Observation], number: int, alpha: float
) -> Literal["better", "hopeless", None]:
    """The answer at look 1 to LOOKS, if it is clear."""
    p, passing = p_value(differences), levels(alpha)
    untied = sum(map(bool, cluster_sums(differences)[0]))
    if p <= passing[number - 1] and 0.5**untied <= alpha:  # luck wins every untied item that often
        return "better"
    rest = 1 - number / LOOKS
    so_far = -NORMAL.inv_cdf(p) * math.sqrt(1 - rest)
    reachable = so_far + _HOPED_FOR * rest - NORMAL.inv_cdf(_HOPELESS) * math.sqrt(rest)
    return "hopeless" if rest and reachable < min(-NORMAL.inv_cdf(passing[-1]), _HOPED_FOR) else None


def pairs_needed(gain: float, spread: float, alpha: float, power: float) -> float:
    """To confirm a gain, when one pair's difference has this standard deviation."""
    z = NORMAL.inv_cdf(power) - NORMAL.inv_cdf(levels(alpha)[-1])
    return max((z * spread / gain) ** 2, 2 - math.log2(alpha), 6) if gain > 0 else math.inf
