"""The acceptance rule, and what part of the tries already says about it."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

_KEY = re.compile(r"(gap|(?:weak|strong)_(?:mean|min|max))_(at_most|below|at_least|above)")
_RELATIONS = {"at_most": operator.le, "below": operator.lt, "at_least": operator.ge, "above": operator.gt}
_STATISTICS: dict[str, Callable[[Sequence[float]], float]] = {"mean": fmean, "min": min, "max": max}


@dataclass
class Tries:
    """One solver's scores so far, each from 0 to 1."""

    planned: int
    scores: list[float]

    def bounds(self, statistic: str) -> tuple[float, float]:
        """The least and the most that it can come to."""
        missing, of = self.planned - len(self.scores), _STATISTICS[statistic]
        return of([*self.scores, *[0.0] * missing]), of([*self.scores, *[1.0] * missing])

    def followed_by(self, score: float, count: int) -> "Tries":
        return Tries(self.planned, [*self.scores, *[score] * count])

    def as_if_done(self) -> "Tries":
        return Tries(len(self.scores) or self.planned, self.scores)


@dataclass(frozen=True)
class Threshold:
    quantity: str
    relation: str
    limit: float

    def __str__(self) -> str:
        return f"{self.quantity} {self.relation} {self.limit:g}".replace("_", " ")

    @property
    def failure(self) -> str:
        """The verdict on a draft that misses it."""
        if self.quantity == "gap":
            return "gap too small"
        if self.relation in ("at_most", "below"):
            return "too easy"
        return "too hard" if self.quantity.startswith("weak") else "failed on strong"

    def holds(self, weak: Tries, strong: Tries) -> bool | None:
        """None while the remaining tries could still decide it either way."""
        low, high = (_RELATIONS[self.relation](value, self.limit) for value in self._bounds(weak, strong))
        return low if low == high else None

    def shortfall(self, weak: Tries, strong: Tries) -> float:
        """How far it is missed, at the least."""
        if self.holds(weak, strong) is not False:
            return 0.0
        return min(abs(value - self.limit) for value in self._bounds(weak, strong))

    def _bounds(self, weak: Tries, strong: Tries) -> tuple[float, float]:
        if self.quantity == "gap":
            (weak_low, weak_high), (strong_low, strong_high) = weak.bounds("mean"), strong.bounds("mean")
            low, high = strong_low - weak_high, strong_high - weak_low
        else:
            solver, statistic = self.quantity.split("_")
            low, high = (weak if solver == "weak" else strong).bounds(statistic)
        return round(low, 9), round(high, 9)  # 0.85 - 0.65 must count as 0.2


def parse_thresholds(accept: Mapping[str, float | None]) -> list[Threshold]:
    thresholds = []
    for key, limit in accept.items():
        if not (found := _KEY.fullmatch(key)):
            raise ValueError(f"{key} is no threshold; write one like weak_mean_at_most or gap_at_least")
        if limit is not None and not -1 <= limit <= 1:
            raise ValueError(f"{key} is {limit:g}, but scores run from 0 to 1")
        if limit is not None:
            thresholds.append(Threshold(found[1], found[2], limit))
    return thresholds


def missed(thresholds: Sequence[Threshold], weak: Tries, strong: Tries) -> Threshold | None:
    """The first threshold that no remaining try can meet."""
    return next((threshold for threshold in thresholds if threshold.holds(weak, strong) is False), None)


def met(thresholds: Sequence[Threshold], weak: Tries, strong: Tries) -> bool:
    return all(threshold.holds(weak, strong) for threshold in thresholds)
