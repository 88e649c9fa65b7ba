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
    """Each item's total and count."""
    sums: dict[str, float] = defaultdict(float)
    for item, value in observations:
        sums[item] += value
    return list(sums.values()), list(Counter(item for item, _ in observations).values())


def estimate(observations: Sequence[Observation], win: float = 1) -> Estimate:
    """The mean, with a cluster-robust standard error (Liang and Zeger, 1986) and a Student interval."""
    sums, counts = cluster_sums(observations)
    count, items = len(observations), len(sums)
    mean = sum(sums) / max(count, 1)
    if items < 2:
        return Estimate(mean, math.inf, -math.inf, math.inf, count, items)
    squares = sum((total - size * mean) ** 2 for total, size in zip(sums, counts, strict=True))
    if all(not value or math.isclose(abs(value), win) for _, value in observations):
        # A few equal outcomes are not certainty: add half a win and half a loss (Agresti and Min, 2005).
        repeats = count / items if len(set(observations)) == items else 1  # that only echo their item
        squares += (win * repeats) ** 2
    error = math.sqrt(squares * items / (items - 1)) / count
    margin = student_975(items - 1) * error
    return Estimate(mean, error, mean - margin, mean + margin, count, items)


def estimate_gain(differences: Sequence[Observation]) -> Estimate:
    """Differences that are all of one size are wins and losses, whatever their scale."""
    return estimate(differences, win=max((abs(value) for _, value in differences), default=0) or 1)


def student_975(freedom: int) -> float:
    """To three decimals (Abramowitz and Stegun, 26.7.5). Importing scipy would double `evolve log`'s time."""
    if freedom < 6:
        return (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)[freedom - 1]
    series = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return float(sum(term / freedom**power for power, term in enumerate(series)))
