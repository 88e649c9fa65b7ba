"""Every cap of the budget, seen in one unit: evaluations. A proposed edit counts as one."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from evolve.errors import BudgetExhausted
from evolve.journal import Cost, Journal
from evolve.models.budget import Budget

_CAUTION = 0.9  # a forecast from mean costs must leave room for costlier evaluations


class Allowance:
    def __init__(self, budget: Budget, journal: Journal, runs_per_edit: float = math.inf) -> None:
        self.budget, self._runs_per_edit = budget, runs_per_edit
        self.finished, self._cost = journal.evaluations.count_finished(), journal.evaluations.finished_cost()
        self.edits = journal.edits.count_paid()
        self.waiting = self.running = self.proposing = 0

    @property
    def used(self) -> int:
        return self.finished + self.edits + self._open

    @property
    def left(self) -> float:
        """Exact for `budget.evaluations`; for the other caps, a forecast once an evaluation has finished."""
        budget = self.budget
        left = budget.cap("evaluations") - self.used
        for cap, spent, cost in (
            ("usd", budget.spent.usd, self._cost.usd),
            ("tokens", budget.spent.tokens, self._cost.tokens),
            ("minutes", budget.minutes, budget.minutes),
        ):
            if cost and self.finished:
                left = min(left, _CAUTION * (budget.cap(cap) - spent) * self.finished / cost - self._open)
        if math.isinf(left) and self.edits and not budget.caps.iterations:  # evaluations are free
            spent = max(budget.spent.usd / budget.cap("usd"), budget.spent.tokens / budget.cap("tokens"))
            left = self._runs_per_edit * self.edits / spent - self.used if spent else left
        return math.floor(left) if math.isfinite(left) else left

    @property
    def total(self) -> float:
        return self.used + self.left

    @property
    def _open(self) -> int:
        return self.waiting + self.running + self.proposing

    def check(self, more: int = 1) -> None:
        """Raises unless that many more evaluations may start."""
        self.budget.check()
        if self.used - self.waiting + more > self.budget.cap("evaluations"):
            raise BudgetExhausted("budget.evaluations")

    @contextmanager
    def proposals(self, count: int) -> Iterator[None]:
        self.proposing += count
        try:
            yield
        finally:
            self.proposing -= count

    def finish(self, cost: Cost) -> None:
        self.finished += 1
        self._cost += cost
