"""Starts an episode only if the budget is likely to see it, and every other open one, to the end."""

import math
from dataclasses import dataclass, field

from evolve.journal import Journal
from evolve.models.budget import Budget, Cost, cost_of_calls
from evolve.models.gateway import Gateway
from evolve.tasks.autodata.domain import Domain

_DEVIATIONS = 2.0  # of safety in the forecast
_PROMPT_TOKENS = 8000  # assumed for every call, until an episode has finished


def dearest_round(gateway: Gateway, domain: Domain) -> Cost:
    """What a round would cost if every call were made and ran to `max_tokens`."""
    tries = {"weak": domain.weak_tries, "strong": domain.strong_tries}
    calls = {**tries, "judge": sum(tries.values())}
    cost = Cost()
    for role, model in gateway.models.items():
        count = calls.get(role, 1)
        usd = model.price.of(_PROMPT_TOKENS, model.max_tokens) if model.price else 0
        cost += Cost(count * usd, count * (_PROMPT_TOKENS + model.max_tokens))
    return cost


@dataclass
class Pace:
    """For the evaluations of one purpose.

    An agent is about as likely to succeed in each round, so costs are near exponential: an open episode has a
    whole mean still to pay, and the mean is all that was spent, on open episodes too, over the number
    finished. The mean of the finished alone would be too low, since the cheap ones finish first.
    """

    budget: Budget
    guess: Cost  # for one evaluation, before any has finished
    elsewhere: Cost  # spent on other purposes
    finished: int
    evaluations: int  # finished, of any purpose
    hold_share: float = 0.0  # what to leave for later: at most this share of a cap,
    hold_count: int = 0  # and at most enough for this many evaluations of twice the mean cost
    open: int = 0
    _timed: int = field(default=0, init=False)
    _busy_minutes: float = field(default=0.0, init=False)
    _counted_to: float = field(default=0.0, init=False)

    @classmethod
    def resume(cls, journal: Journal, budget: Budget, purpose: str, guess: Cost) -> "Pace":
        own = cost_of_calls(journal, "evaluation IN (SELECT id FROM evaluations WHERE purpose = ?)", purpose)
        [(finished, evaluations)] = journal.rows(
            "SELECT total(purpose = ?), count(*) FROM evaluations WHERE status != 'started'", purpose
        )
        return cls(budget, guess, budget.spent - own, int(finished), evaluations)

    def begin(self) -> None:
        self._count_time()
        self.open += 1

    def end(self) -> None:
        self._count_time()
        self.open -= 1
        self.finished, self.evaluations, self._timed = (
            self.finished + 1,
            self.evaluations + 1,
            self._timed + 1,
        )

    def cap_in_the_way(self) -> str | None:
        """The cap that has no room for one more."""
        budget, wanted = self.budget, self.open + 1
        most = budget.cap("evaluations")
        if self.evaluations + wanted > most - int(
            min(self.hold_count, self.hold_share * most if math.isfinite(most) else 0)
        ):
            return "budget.evaluations"
        if not self.finished and not self.open:
            return None  # only trying will tell
        own = budget.spent - self.elsewhere
        for name in ("usd", "tokens"):
            spent, guess = getattr(own, name), getattr(self.guess, name)
            mean = spent / self.finished if self.finished else max(guess, spent / self.open)
            if not self._fits(name, getattr(budget.spent, name), mean, wanted, self.finished):
                return f"budget.{name}"
        self._count_time()
        mean = self._busy_minutes / self._timed if self._timed else 0
        return None if self._fits("minutes", budget.minutes, mean, 1, self._timed) else "budget.minutes"

    def _fits(self, name: str, spent: float, mean: float, count: int, known: int) -> bool:
        if math.isinf(cap := self.budget.cap(name)):
            return True
        # The spread of a sum of `count` exponential costs, whose mean is estimated from `known` others.
        spread = mean * math.sqrt(count + count**2 / known) if known else 0
        held = min(self.hold_share * cap, 2 * self.hold_count * mean)
        return spent + count * mean + max(_DEVIATIONS * spread, held) < cap

    def _count_time(self) -> None:
        now = self.budget.minutes
        self._busy_minutes += self.open * (now - self._counted_to)
        self._counted_to = now
