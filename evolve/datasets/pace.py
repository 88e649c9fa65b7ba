"""Starts an episode only if the budget is likely to see it, and every other open one, to the end."""

from dataclasses import dataclass, field, replace

from evolve.journal import Cost, Journal
from evolve.models.budget import Budget
from evolve.models.gateway import Gateway
from evolve.tasks.autodata.domain import Domain

_GUESS_WEIGHT = 0.5  # in finished evaluations: the first few to finish may be lucky
_PROMPT_TOKENS = 8000  # assumed for every call, until an episode has finished
EPISODE_CAUTION = 3.0  # the documents still open at the end are the hard ones
SAMPLE_CAUTION = 1.2  # every try is made, so costs vary little


def scaled(cost: Cost, factor: float) -> Cost:
    return Cost(cost.usd * factor, int(cost.tokens * factor))


def max_round_cost(gateway: Gateway, domain: Domain) -> Cost:
    """What a round would cost if every call were made and ran to `max_tokens`."""
    tries = {"weak": domain.weak_tries, "strong": domain.strong_tries}
    calls = {**tries, "judge": sum(tries.values())}
    cost = Cost()
    for role, model in gateway.models.items():
        count = calls.get(role, 1)
        usd = model.price.of(_PROMPT_TOKENS, model.max_tokens) if model.price else 0
        cost += Cost(count * usd, count * (_PROMPT_TOKENS + model.max_tokens))
    return cost


@dataclass(frozen=True)
class Reserve:
    """What to leave for the sample: its likely cost, but no more than a share of any cap."""

    evaluations: int = 0
    each: Cost = field(default_factory=Cost)
    share: float = 0.0


@dataclass
class Pace:
    """For the evaluations of one purpose.

    An agent is about as likely to succeed in each round, so an open episode has a whole mean still to pay.
    The mean is all that was spent, on open episodes too, over the number finished: that of the finished
    alone would be too low, since the cheap ones finish first.
    """

    budget: Budget
    guess: Cost  # for one evaluation
    caution: float  # how many times over the budget must cover what is open
    reserve: Reserve = Reserve()
    elsewhere: Cost = field(default_factory=Cost)  # spent on other purposes
    finished: int = 0
    evaluations: int = 0  # finished, of any purpose
    open: int = 0
    _timed: int = 0  # finished since this process started
    _busy_minutes: float = 0.0
    _counted_to: float = 0.0

    def resumed(self, journal: Journal, purpose: str) -> "Pace":
        return replace(
            self,
            elsewhere=self.budget.spent - journal.calls.cost_of_purpose(purpose),
            finished=journal.evaluations.count_finished(purpose),
            evaluations=journal.evaluations.count_finished(),
        )

    def reopen(self, count: int = 1) -> None:
        """A finished evaluation that runs again still counts once."""
        self.finished -= count
        self.evaluations -= count

    def begin(self) -> None:
        self._count_time()
        self.open += 1

    def end(self) -> None:
        self._count_time()
        self.open -= 1
        self.finished += 1
        self.evaluations += 1
        self._timed += 1

    def cap_in_the_way(self) -> str | None:
        """The cap that has no room for one more."""
        budget, reserve, wanted = self.budget, self.reserve, self.open + 1
        if self.evaluations + wanted > budget.cap("evaluations") - int(self._held("evaluations", 1)):
            return "budget.evaluations"
        if not self.evaluations and not self.open:
            return None  # only trying will tell
        for name in ("usd", "tokens"):
            spent = getattr(budget.spent, name)
            own = spent - getattr(self.elsewhere, name)
            mean = (own + _GUESS_WEIGHT * getattr(self.guess, name)) / (self.finished + _GUESS_WEIGHT)
            if not self._fits(name, spent, wanted * mean, getattr(reserve.each, name)):
                return f"budget.{name}"
        self._count_time()
        minutes = self._busy_minutes / self._timed if self._timed else 0  # they run side by side
        return None if self._fits("minutes", budget.minutes, minutes, minutes / 10) else "budget.minutes"

    def _fits(self, name: str, spent: float, to_come: float, each: float) -> bool:
        return spent + max(self.caution * to_come, to_come + self._held(name, each)) < self.budget.cap(name)

    def _held(self, name: str, each: float) -> float:
        return self.reserve.share and min(
            self.reserve.evaluations * each, self.reserve.share * self.budget.cap(name)
        )

    def _count_time(self) -> None:
        now = self.budget.minutes
        self._busy_minutes += self.open * (now - self._counted_to)
        self._counted_to = now
