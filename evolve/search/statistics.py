"""Estimates and intervals that allow for repeats on the same item."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

Observation = tuple[str, float]  # an item, and a score or a difference of scores on it


@dataclass(frozen=True)
class Estimate:
    mean: float
    error: float  # infinite if there is nothing to go by
    low: float  # the 95% interval
    high: float
    count: int
    items: int


def cluster_sums(observations: Sequence[Observation]) -> tuple[list[float], list[int]]:
    """Each item's total and count. Under three items, each observation stands alone."""
    sums: dict[str, float] = defaultdict(float)
    for item, value in observations:
        sums[item] += value
    if len(sums) < 3:
        return [value for _, value in observations], [1] * len(observations)
    return list(sums.values()), list(Counter(item for item, _ in observations).values())


def estimate(observations: Sequence[Observation]) -> Estimate:
    """The mean, with a cluster-robust standard error (Liang and Zeger, 1986) and a Student interval."""
    sums, counts = cluster_sums(observations)
    count, clusters, items = len(observations), len(sums), len({item for item, _ in observations})
    mean = sum(sums) / max(count, 1)
    if clusters < 2:
        return Estimate(mean, math.inf, -math.inf, math.inf, count, items)
    squares = sum((total - size * mean) ** 2 for total, size in zip(sums, counts, strict=True))
    if all(value in (-1, 0, 1) for _, value in observations):
        squares += 1  # half a win and half a loss (Agresti and Min, 2005): a few ties are not certainty
    error = math.sqrt(squares * clusters / (clusters - 1)) / count
    margin = student_975(clusters - 1) * error
    return Estimate(mean, error, mean - margin, mean + margin, count, items)


def student_975(freedom: int) -> float:
    """To three decimals (Abramowitz and Stegun, 26.7.5). Importing scipy would double `evolve log`'s time."""
    if freedom < 6:
        return (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)[freedom - 1]
    series = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return float(sum(term / freedom**power for power, term in enumerate(series)))
