"""As published: a mutant joins if its mean is strictly higher than that of all its parent's evaluations."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.statistics import estimate_gain
from evolve.journal import Evaluation, Journal, Mutant
from evolve.population.lineage import Population
from evolve.search.parts import Verdict

_ROUNDING = 1e-12  # of the score range: sums in another order must not make a winner


@dataclass
class MeansGate:
    evaluator: Evaluator
    journal: Journal
    population: Population
    items: Sequence[str]

    async def judge(self, mutant: Mutant) -> Verdict:
        parent, scale = self.population.parent(mutant), self.evaluator.scale
        arms = Arm.of(self.population, mutant), Arm.of(self.population, parent, incumbent=True)
        key = f"gate/{mutant.id}/{{agent}}/{{row}}"
        comparison = Comparison(self.evaluator, arms, self.items, "validation", key)
        finished = await comparison.reach(len(self.items))
        pairs, gain = len(comparison.rows), estimate_gain(*comparison.pairs())
        if not finished:
            return Verdict(
                "undecided", f"the budget ran out after {pairs} of {len(self.items)} pairs", pairs, gain
            )
        score = fmean(score for _, score in comparison.scores(0))
        to_beat = fmean(map(scale.at_best, self._evaluations(parent, mutant)))
        sign = -1 if self.journal.fact("lower is better") else 1
        reason = f"{sign * score:.4g} on {pairs} validation items, against its parent's {sign * to_beat:.4g}"
        better = score > to_beat + _ROUNDING * scale.range
        return Verdict("candidate" if better else "rejected", reason, pairs, gain, score, to_beat)

    def _evaluations(self, parent: Mutant, judged: Mutant) -> list[Evaluation]:
        """From whole gates only: one still in flight has returned its quick failures first."""
        partial = {str(other.id) for other in self.population.having("undecided") if other is not judged}
        runs = self.journal.evaluations.outlines(parent.sha, "validation")
        return [run for run in runs if run.key.split("/")[1] not in partial]
