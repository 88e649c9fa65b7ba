"""Estimates, intervals and tests. scipy is imported where it is used, to keep `evolve log` quick."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev, variance

ALPHA = 0.05
LEAST_SEEDS = 3  # two can agree by chance, and then seem to have no noise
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
    """To three decimals (Abramowitz and Stegun, 26.7.5), without scipy."""
    if freedom < 6:
        return (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)[freedom - 1]
    series = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return float(sum(term / freedom**power for power, term in enumerate(series)))


def verdict(gain: Estimate, comparisons: int) -> str:
    """Student's test, with Bonferroni's allowance for the number of comparisons."""
    from scipy.special import stdtrit

    quantile = float(stdtrit(max(gain.items - 1, 1), 1 - ALPHA / 2 / comparisons))
    if not math.isfinite(gain.error) or abs(gain.mean) <= quantile * gain.error:
        return "within noise"
    return "better" if gain.mean > 0 else "worse"


@dataclass(frozen=True)
class Spread:
    """A mean over seeds, with its standard error and Student's 95% interval; infinite for one seed."""

    mean: float
    error: float
    low: float
    high: float
    values: list[float]

    @classmethod
    def of(cls, values: Sequence[float], least_deviation: float = 0.0) -> "Spread":
        from scipy.special import stdtrit

        mean, count = fmean(values), len(values)
        error = max(stdev(values), least_deviation) / math.sqrt(count) if count > 1 else math.inf
        margin = error * float(stdtrit(max(count - 1, 1), 1 - ALPHA / 2))
        return cls(mean, error, mean - margin, mean + margin, list(values))


def welch(one: Spread, other: Spread) -> float:
    """The two-sided p-value for equal means (Welch, 1947); 1 where the seeds are too few."""
    from scipy.special import stdtr

    if min(len(one.values), len(other.values)) < LEAST_SEEDS:
        return 1.0
    if not (noise := math.hypot(one.error, other.error)):
        return float(math.isclose(one.mean, other.mean))
    freedom = 1 / sum((side.error / noise) ** 4 / (len(side.values) - 1) for side in (one, other))
    return 2 * float(stdtr(freedom, -abs(one.mean - other.mean) / noise))


def differ(one: Spread, other: Spread, among: int) -> bool:
    """Welch's test, with Bonferroni's allowance for every pair of `among` settings."""
    return welch(one, other) < ALPHA / math.comb(among, 2)


def measuring_noise(repeats: Sequence[Mapping[str, float]]) -> float:
    """How far the means of repeats, each with a score by item, would differ by the noise of single runs."""
    by_item = defaultdict(list)
    for scores in repeats:
        for item, score in scores.items():
            by_item[item].append(score)
    variances = [variance(scores) for scores in by_item.values() if len(scores) > 1]
    return math.sqrt(fmean(variances) / max(map(len, repeats))) if variances else 0.0
