"""Estimates, intervals and tests. scipy is imported where it is used, to keep `evolve log` quick."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, stdev, variance

ALPHA = 0.05
TAIL = ALPHA / 2
RECENT = 1000  # scores that say what a task's scores look like
LEAST_SEEDS = 3  # two can agree by chance, and then seem to have no noise
UNBOUNDED = (-math.inf, math.inf)
_OUTLIER = 10  # interquartile ranges below the first quartile
FEW_ITEMS = 8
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


def estimate(observations: Sequence[Observation], win: float = 1, tail: float = TAIL) -> Estimate:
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
    margin = _student(items - 1, tail) * error
    return Estimate(mean, error, mean - margin, mean + margin, count, items)


def estimate_score(scores: Sequence[Observation]) -> Estimate:
    return _within(estimate(scores), *bounds([score for _, score in scores]))


def estimate_gain(
    new: Sequence[Observation], old: Sequence[Observation], span: float = 0.0, tail: float = TAIL
) -> Estimate:
    """The mean difference of pairs. Its lower end also allows for a harm that no item has shown yet.

    `span` is how far apart the task's scores can be. It counts where scores come in steps or items are few.
    """
    paired = differences(new, old)
    found = estimate(paired, largest(paired), tail)
    in_steps = 2 * len({round(value / largest(paired), 9) for _, value in paired}) <= found.count
    low, high = bounds([score for _, score in (*new, *old)])
    if found.items < FEW_ITEMS and high - low == 1:  # shares, of which a few may all be high by chance
        span = 1
    harm = max(largest_loss(paired), found.mean, span if in_steps or found.items < FEW_ITEMS else 0)
    unseen = 1 - tail ** (1 / max(found.items, 1))  # the largest share of items that a sample may miss
    cautious = replace(found, low=min(found.low, found.mean - unseen * (found.mean + harm)))
    return _within(cautious, low - high, high - low)


def differences(new: Sequence[Observation], old: Sequence[Observation]) -> list[Observation]:
    return [(item, score - other) for (item, score), (_, other) in zip(new, old, strict=True)]


def largest(paired: Sequence[Observation]) -> float:
    """Differences that are all of this size are wins and losses, whatever their scale."""
    return max((abs(value) for _, value in paired), default=0) or 1


def largest_loss(paired: Sequence[Observation]) -> float:
    return max([0, *(-value for _, value in paired)])


def bounds(scores: Sequence[float]) -> tuple[float, float]:
    """The range that these scores seem to live in: they keep their sign, and shares stay within 1 or 100."""
    low, high = min(scores, default=0), max(scores, default=0)
    limit = next((end for end in (1, 100) if max(high, -low) <= end), math.inf)
    return (0, limit) if low >= 0 else (-limit, 0) if high <= 0 else UNBOUNDED


def _within(found: Estimate, low: float, high: float) -> Estimate:
    known = math.isfinite(found.error)
    return replace(found, low=max(found.low, low), high=min(found.high, high)) if known else found


def worst_score(scores: Iterable[float]) -> float:
    """What a crash counts as: the lowest score but for outliers, and below the highest if all are equal."""
    if not (ordered := sorted(scores)):
        return 0.0
    first, third = ordered[math.ceil((len(ordered) - 1) / 4)], ordered[len(ordered) * 3 // 4]
    lowest = ordered[bisect_left(ordered, first - _OUTLIER * (third - first or max(abs(first), 1)))]
    return lowest - (lowest == ordered[-1])


def _student(freedom: int, tail: float) -> float:
    if tail == TAIL:
        return student_975(freedom)
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - tail))


def student_975(freedom: int) -> float:
    """To three decimals (Abramowitz and Stegun, 26.7.5), without scipy."""
    if freedom < 6:
        return (12.7062, 4.3027, 3.1824, 2.7764, 2.5706)[freedom - 1]
    series = (1.959964, 2.372271, 2.822499, 2.555850, 1.589534)
    return float(sum(term / freedom**power for power, term in enumerate(series)))


def verdict(new: Sequence[Observation], old: Sequence[Observation], span: float, comparisons: int) -> str:
    """With Bonferroni's allowance for the number of comparisons."""
    gain = estimate_gain(new, old, span, TAIL / comparisons)
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "within noise"


@dataclass(frozen=True)
class Spread:
    """A mean over seeds, with its standard error and Student's 95% interval; infinite for one seed."""

    mean: float
    error: float
    low: float
    high: float
    values: list[float]

    @classmethod
    def of(
        cls, values: Sequence[float], least_deviation: float = 0.0, within: tuple[float, float] = UNBOUNDED
    ) -> "Spread":
        mean, count = fmean(values), len(values)
        error = max(stdev(values), least_deviation) / math.sqrt(count) if count > 1 else math.inf
        margin, (low, high) = error * student_975(max(count - 1, 1)), within if count > 1 else UNBOUNDED
        return cls(mean, error, max(mean - margin, low), min(mean + margin, high), list(values))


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
