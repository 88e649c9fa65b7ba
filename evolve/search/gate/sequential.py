"""A paired gate that stops as soon as the answer is clear, and runs no scaffold twice for the same row.

A mutant that is ahead of its parent joins the population. It is confirmed only if it passes the test at
`mutant.alpha`, and provisional otherwise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.sequential import LOOKS, items_needed, look
from evolve.evaluation.statistics import Estimate, differences, estimate_gain, largest
from evolve.journal import Mutant
from evolve.population.lineage import Population
from evolve.search.parts import Verdict
from evolve.search.settings import LEAST_PAIRS

_KEY = "validation/{agent}/{row}"  # the agent is named by its commit, so that every gate finds its runs
RARE_HARM = 0.1  # the share of items on which a harm must not go unseen, if the budget allows
_ROUNDING = 1e-9  # of the largest difference


@dataclass
class SequentialGate:
    evaluator: Evaluator
    population: Population
    items: Sequence[str]

    async def judge(self, mutant: Mutant) -> Verdict:
        parent = self.population.parent(mutant)
        arms = [Arm.of(self.population, each, each.sha, each is parent) for each in (mutant, parent)]
        comparison = Comparison(self.evaluator, arms, self.items, "validation", _KEY)
        answer = await self._test(comparison, mutant.planned_pairs, mutant.alpha)
        comparison.stop()
        new, old = comparison.pairs()
        pairs, gain = len(new), estimate_gain(new, old)
        reason = f"{gain.mean:+.3g} over {pairs} validation pairs"
        if answer == "unfinished":
            reason += f"; the budget ran out {mutant.planned_pairs - pairs:,} pairs early"
            return Verdict("undecided", reason, pairs, gain)
        if gain.mean <= _ROUNDING * largest(differences(new, old)):
            return Verdict("rejected", f"{reason}, no better than its parent", pairs, gain)
        confirmed = answer == "better"
        reason += f", better than its parent at alpha {mutant.alpha:.2g}" if confirmed else ", provisional"
        level = fmean(score for _, score in old) if parent.score is None else parent.score
        return Verdict("candidate", reason, pairs, gain, level + _shrunk(gain, mutant), level, not confirmed)

    async def _test(self, comparison: Comparison, planned: int, alpha: float) -> str | None:
        if not alpha:
            return None if await comparison.reach(planned) else "unfinished"
        least = min(items_needed(alpha, RARE_HARM), len(self.items), planned)
        for number in range(1, LOOKS + 1):
            pairs = max(math.ceil(planned * number / LOOKS), LEAST_PAIRS)
            # Slots that nothing else wants run ahead, and some must not wait for a slow run.
            comparison.launch(
                min(pairs + max(self.evaluator.idle // 2, self.evaluator.concurrency // 4), planned)
            )
            if not await comparison.reach(pairs):
                return "unfinished"
            answer = look(differences(*comparison.pairs()), number, alpha)
            if answer == "futile" or (answer and pairs >= least):
                return answer
        return None


def _shrunk(gain: Estimate, mutant: Mutant) -> float:
    """A gate that stops on a good streak overstates the gain. A posterior mean does not."""
    predicted, doubt = mutant.predicted or 0.0, (mutant.predicted_error or 0.0) ** 2
    trust = doubt / (doubt + gain.error**2) if gain.error else 1.0
    return min(gain.mean, predicted + trust * (gain.mean - predicted))
