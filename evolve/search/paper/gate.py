"""A mutant joins if its mean is strictly higher than the mean of all its parent's evaluations."""

from statistics import fmean

from evolve.journal import Evaluation, Mutant
from evolve.search.parts import Lab, note_gain

_ROUNDING = 1e-12  # of the score range: sums in another order must not make a winner


class MeansGate:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    async def judge(self, mutant: Mutant) -> None:
        lab, scale = self._lab, self._lab.evaluator.scale
        parent, comparison = lab.population.parent(mutant), lab.against_parent(mutant)
        mutant.planned_pairs = len(lab.validation)
        finished = await comparison.reach(mutant.planned_pairs)
        note_gain(mutant, comparison)
        if not finished:
            mutant.reason = f"the budget ran out after {mutant.pairs} of {mutant.planned_pairs} pairs"
            return
        parent.score = fmean(map(scale.at_best, self._evaluations(parent, mutant)))
        mutant.score = fmean(score for _, score in comparison.scores(0))
        lab.journal.save(parent)
        mutant.status = "candidate" if mutant.score > parent.score + _ROUNDING * scale.range else "rejected"
        sign = -1 if lab.journal.fact("lower is better") else 1
        mutant.reason = (
            f"{sign * mutant.score:.4g} on {mutant.pairs} validation items, "
            f"against its parent's {sign * parent.score:.4g}"
        )

    def champion(self, judged: Mutant) -> Mutant:
        population = self._lab.population
        return max([population.best, *population.having("candidate")], key=lambda mutant: mutant.score or 0.0)

    def _evaluations(self, parent: Mutant, judged: Mutant) -> list[Evaluation]:
        """From whole gates only: one still in flight has returned its quick failures first."""
        lab = self._lab
        partial = {str(other.id) for other in lab.population.having("undecided") if other is not judged}
        runs = lab.journal.evaluations.outlines(parent.sha, "validation")
        return [run for run in runs if run.key.split("/")[1] not in partial]
