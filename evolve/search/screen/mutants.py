"""Prices gates by the noise, and decides which branch goes to one, against which parent and at what alpha."""

import math
from collections.abc import Iterator

from evolve.evaluation.sequential import items_needed, pairs_needed
from evolve.journal import Mutant
from evolve.population.lineage import Population
from evolve.population.weave import Edits
from evolve.search.gate.sequential import RARE_HARM
from evolve.search.screen.branches import Branch, Branches
from evolve.search.screen.evidence import Posterior
from evolve.search.settings import LEAST_PAIRS, ONE_GATE

_CAUTION = 0.5  # standard deviations below the predicted gain, for which a gate is planned
_POWER, _POWER_TO_JOIN = 0.97, 0.75
_LAST, _EARLIER = 0.9, 0.03  # of the alpha that is left, for a gate at the end of a search and for any other
_LEAST_ALPHA = 1e-4
_FOR_RARE_HARMS = 0.04  # of the budget: the most pairs that a gate takes beyond what the noise asks for
_SPACING = 0.1  # of the budget, between gates
_NO_WORSE = 0.5  # standard deviations by which a confirmed mutant may trail the best, and still follow it


class GatePlanner:
    def __init__(
        self, population: Population, branches: Branches, alpha: float, gate_share: float, items: int
    ) -> None:
        self._population, self._branches = population, branches
        self._alpha, self._gate_share, self._items = alpha, gate_share, items

    def reserve(self, edits: Edits, total: float) -> float:
        """Evaluations to keep for the last gate."""
        cost = min(self._cost(parent, self._pairs(parent, edits, total)) for parent in self._parents(edits))
        return min(cost, max(self._gate_share * total, 2 * LEAST_PAIRS))

    def early(self, branch: Branch, used: float, left: float, total: float) -> Mutant | None:
        """A mutant for the population, while the search goes on. These gates get half of `gate_share`."""
        mutants, parent = self._population.mutants.values(), branch.parent
        spent = sum(self._cost(self._population.parent(each), each.pairs, each.id) for each in mutants)
        room = min(self._gate_share / 2 * (total - ONE_GATE) * min(2 * used / total, 1) - spent, left)
        since = used - max(each.spent_evaluations for each in mutants)
        if room < LEAST_PAIRS or since < _SPACING * total:
            return None
        leading, own = self._branches.leading().edits, self._population.edits_of(parent)
        # A branch that trails is worth a gate only for what the leading one cannot have.
        shared = (
            own
            if branch.edits == leading
            else self._population.weave.without(branch.edits, branch.edits - leading - own)
        )
        gain, doubt = self._posterior.gain(branch.edits, shared)
        # A few passes and fails say nothing, whatever gain is predicted.
        least = self._least_pairs(total) if self._posterior.coarse else 2 * LEAST_PAIRS
        pairs = max(pairs_needed(gain - _CAUTION * doubt, self._spread, 0.5, _POWER_TO_JOIN), least)
        if self._cost(parent, pairs) > room:
            return None
        alpha = self._level(parent, _EARLIER)
        enough = self._pairs(parent, branch.edits, total, alpha) if alpha else math.inf
        confirms = self._cost(parent, enough) <= room
        return self._mutant(parent, branch.edits, enough if confirms else pairs, alpha if confirms else 0)

    def last(self, edits: Edits, left: float, total: float) -> Mutant | None:
        """The best scaffold, against the confirmed candidate over which its gain is cheapest to show."""
        best = self._population.edits_of(self._population.best)
        price = self._branches.price(edits) - self._branches.price(best)
        if self._posterior.gain(edits, best)[0] <= price and not self._is_barred(best):
            return None
        parent = min(self._parents(edits), key=lambda each: self._cost(each, self._pairs(each, edits, total)))
        room = min(left, 1.5 * max(self._gate_share * total, 2 * LEAST_PAIRS))
        affordable = min(room, (room + self._rows(parent)) / 2)
        pairs = self._pairs(parent, edits, total)
        pairs = min(affordable // 1, pairs if pairs <= self._least_pairs(total) + 1 else 2 * pairs)
        return self._mutant(parent, edits, pairs, self._level(parent, _LAST))

    def after_failure(self, left: float, total: float) -> Mutant | None:
        """Bisects a mutant that did far worse than predicted, and rejects the edit that is left."""
        population, weave = self._population, self._population.weave
        failed = population.having("rejected")[-1:]
        if (
            not failed
            or (failed[0].high or 0) >= (failed[0].predicted or 0)
            or self._is_barred(edits := population.edits_of(failed[0]))
        ):
            return None
        parent = population.parent(failed[0])
        suspects = sorted(edits.difference(*map(population.edits_of, population.candidates)))
        if len(suspects) == 1:
            population.close_edit(
                population.edits[suspects[0]], "rejected", f"it failed validation, in rejected/{failed[0].id}"
            )
            self._branches.forget()
        if len(suspects) < 2:
            return None
        half = weave.without(edits, set(suspects[len(suspects) // 2 :]))
        pairs = max(
            pairs_needed(
                self._posterior.gain(half, population.edits_of(parent))[0], self._spread, 0.5, _POWER
            ),
            LEAST_PAIRS,
        )
        cheap = pairs <= self._least_pairs(total) and self._cost(parent, pairs) <= left - LEAST_PAIRS
        return self._mutant(parent, half, max(pairs, min(failed[0].pairs, left // 2)), 0) if cheap else None

    def best_after(self, judged: Mutant) -> Mutant:
        population, best = self._population, self._population.best
        if not judged.confirmed:
            return best
        new, old = population.edits_of(judged), population.edits_of(best)
        gain, doubt = self._posterior.gain(new, old)
        return (
            judged if judged.parent == best.id or gain > -_NO_WORSE * doubt or self._is_barred(old) else best
        )

    def _mutant(self, parent: Mutant, edits: Edits, pairs: float, alpha: float) -> Mutant | None:
        population, posterior = self._population, self._posterior
        if edits == population.edits_of(parent) or pairs < LEAST_PAIRS:
            return None
        mutant = population.new_mutant(parent, edits)
        twins = [each for each in population.mutants.values() if each.tree == mutant.tree]
        # Only a provisional candidate goes through the gate again, and only for a test that it has not had.
        had_it = (each.alpha >= alpha and each.planned_pairs > pairs / 2 for each in twins)
        if any(had_it) or not all(alpha and each.provisional for each in twins):
            return None
        mean, covariance = posterior.predict([population.edits_of(parent), edits])
        to_score, doubt = posterior.to_score(mean[0]), math.sqrt(covariance[1, 1])
        mutant.predicted = to_score(mean[1])
        mutant.predicted_error = (to_score(mean[1] + doubt) - to_score(mean[1] - doubt)) / 2
        mutant.planned_pairs, mutant.alpha = math.ceil(pairs), alpha
        return mutant

    def _level(self, parent: Mutant, share: float) -> float:
        """Until main leaves the baseline, all gates share one alpha (Foster and Stine, 2008)."""
        if not parent.confirmed:
            return 0.0
        if self._population.best.id:
            return self._alpha
        left = self._alpha - sum(each.alpha for each in self._population.mutants.values())
        # Where a rerun gives the same score, a mutant inherits the luck of every gate that shaped it.
        looks = len(self._population.mutants) if self._branches.may_be_deterministic else 1
        return max(round(share * left / looks, 4), _LEAST_ALPHA)

    def _pairs(self, parent: Mutant, edits: Edits, total: float, alpha: float = 0.0) -> float:
        alpha = alpha or self._level(parent, _LAST)
        gain, doubt = self._posterior.gain(edits, self._population.edits_of(parent))
        least = max(self._least_pairs(total, alpha), -math.log2(alpha))
        return max(pairs_needed(gain - _CAUTION * doubt, self._spread, alpha, _POWER), least)

    def _least_pairs(self, total: float, alpha: float = 0.0) -> float:
        for_rare_harms = min(
            items_needed(alpha or _LAST * self._alpha, RARE_HARM), self._items, _FOR_RARE_HARMS * total
        )
        return max(math.floor(for_rare_harms), LEAST_PAIRS)

    def _cost(self, parent: Mutant, pairs: float, before: float = math.inf) -> float:
        """The parent's validation runs are reused."""
        pairs = math.ceil(pairs) if math.isfinite(pairs) else pairs
        return pairs + max(pairs - self._rows(parent, before), 0)

    def _rows(self, parent: Mutant, before: float = math.inf) -> int:
        gates = (each for each in self._population.mutants.values() if each.id < before)
        return max(
            (each.pairs for each in gates if parent.sha in (each.sha, self._population.parent(each).sha)),
            default=0,
        )

    def _parents(self, edits: Edits) -> Iterator[Mutant]:
        """The confirmed candidates that this scaffold can be written as edits to, the best first."""
        population = self._population
        for parent in (population.best, *reversed(population.having("candidate"))):
            if parent.confirmed and population.edits_of(parent) ^ edits <= population.edits.keys():
                yield parent

    def _is_barred(self, edits: Edits) -> bool:
        known = self._population.edits
        return any(known[edit].status in ("rejected", "crashed") for edit in edits if edit in known)

    @property
    def _spread(self) -> float:
        """Of one pair's difference."""
        return math.sqrt(2 * (self._posterior.variances.noise + self._posterior.variances.suitability))

    @property
    def _posterior(self) -> Posterior:
        assert self._branches.posterior
        return self._branches.posterior
