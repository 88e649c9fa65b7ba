"""What the scores of this run look like, so that no constant assumes a range."""

from collections import deque

import numpy as np

from evolve.journal import Evaluation


class Scale:
    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=1000)
        self._lowest, self._highest = np.inf, -np.inf

    def __bool__(self) -> bool:
        return bool(self._recent)

    def add(self, score: float | None) -> None:
        if score is not None:
            self._recent.append(score)
            self._lowest, self._highest = min(self._lowest, score), max(self._highest, score)

    @property
    def range(self) -> float:
        """The span of the middle 95% of recent scores, which outliers cannot stretch: 1 for pass or fail."""
        low, high = np.percentile(self._recent or [0], [2.5, 97.5], method="nearest")
        return float(high - low or max(self._highest - self._lowest, 0) or 1)

    @property
    def worst(self) -> float:
        """Below the best score even if all are equal, so that a crash never ties with it."""
        return (self._lowest - (self._lowest == self._highest)) if self else 0.0

    def at_worst(self, run: Evaluation) -> float:
        return self.worst if run.score is None else run.score

    def at_best(self, run: Evaluation) -> float:
        """For an incumbent: what stays unresolved must not help its challenger."""
        return self._highest if run.status == "unresolved" and self else self.at_worst(run)
