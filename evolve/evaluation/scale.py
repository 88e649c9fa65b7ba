"""What the scores of this run look like, so that no constant assumes a range."""

import math
from collections import deque

from evolve.evaluation.statistics import RECENT, worst_score
from evolve.journal import Evaluation, Run


class Scale:
    def __init__(self) -> None:
        self.recent: deque[float] = deque(maxlen=RECENT)
        self._validation: deque[float] = deque(maxlen=RECENT)
        self._highest = -math.inf

    def add(self, score: float | None, purpose: str) -> None:
        if score is not None:
            self.recent.append(score)
            self._validation.extend([score] * (purpose == "validation"))
            self._highest = max(self._highest, score)

    @property
    def range(self) -> float:
        """The span of the middle 95% of recent validation scores: 1 for pass or fail."""
        scores = sorted(self._validation) or [0]
        trimmed = len(scores) // 40
        return scores[-1 - trimmed] - scores[trimmed] or scores[-1] - scores[0] or 1

    @property
    def worst(self) -> float:
        return worst_score(self.recent)

    @property
    def highest(self) -> float:
        return self._highest if self.recent else 0.0

    def at_worst(self, run: Evaluation | Run) -> float:
        return self.worst if run.score is None else run.score

    def at_best(self, run: Evaluation) -> float:
        """For an incumbent: what stays unresolved must not help its challenger."""
        return self.highest if run.status == "unresolved" else self.at_worst(run)
