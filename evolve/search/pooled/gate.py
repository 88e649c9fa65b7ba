"""A paired gate that stops as soon as the answer is clear."""

import math
from statistics import fmean

from evolve.evaluation.comparison import Comparison
from evolve.journal import Mutant
from evolve.search.parts import Lab, note_gain
from evolve.search.pooled.sequential import LOOKS, look, pairs_needed

FIRST_SITTING = 0.9  # of alpha; the rest is kept for taking up an undecided mutant again
_SECOND_SITTING_SHARE = 0.25  # of the budget that is left


class SequentialGate:
    def __init__(self, lab: Lab, alpha: float) -> None:
        self._lab, self._alpha = lab, alpha

    async def judge(self, mutant: Mutant) -> None:
        lab = self._lab
        if mutant.alpha and mutant.planned_pairs == mutant.pairs:
            more = min(self._pairs_to_settle(mutant), _SECOND_SITTING_SHARE * lab.allowance.left / 2)
            if more < LOOKS:
                return
            mutant.planned_pairs += int(more)
            lab.journal.save(mutant)
        comparison = lab.against_parent(mutant, start=self._first_item(mutant))
        # With too little left for anything else to fill the slots, queue the whole gate at once.
        spare = lab.allowance.left - 2 * mutant.planned_pairs
        last = spare < 2 * lab.settings.minibatch or not lab.iterations_left
        if last:
            comparison.launch(mutant.planned_pairs)
        answer = await self._play(comparison, mutant)
        comparison.stop()
        note_gain(mutant, comparison)
        mutant.reason = f"{mutant.gain or 0:+.3g} over {mutant.pairs} validation pairs"
        if answer == "better":
            mutant.status = "candidate"
            mutant.reason += f", better than its parent at alpha {self._alpha:g}"
            self._score(mutant, comparison)
        elif answer == "unfinished":
            mutant.reason += f"; the budget ran out {self._price(mutant.planned_pairs - mutant.pairs)} early"
        elif answer is None and last and not mutant.alpha and (mutant.gain or 0) > 0:
            mutant.alpha = self._alpha * FIRST_SITTING
            price = self._price(self._pairs_to_settle(mutant))
            mutant.reason += f", within noise; settling it would cost about {price}"
        else:
            mutant.status = "rejected"
            mutant.reason += ", not shown to be better than its parent"

    def champion(self, judged: Mutant) -> Mutant:
        """The title passes to a child of its holder, or to a mutant that is ahead by more than its error."""
        best = self._lab.population.best
        if judged.status != "candidate":
            return best
        clear = (judged.score or 0) - 2 * (judged.error or math.inf) > (best.score or 0)
        return judged if judged.parent == best.id or clear else best

    async def _play(self, comparison: Comparison, mutant: Mutant) -> str | None:
        ahead = self._lab.evaluator.concurrency // 4  # pairs; some slots must not wait for a slow one
        for number in range(1, LOOKS + 1):
            pairs = math.ceil(mutant.planned_pairs * number / LOOKS)
            comparison.launch(min(pairs + ahead, mutant.planned_pairs))
            if not await comparison.reach(pairs):
                return "unfinished"
            if answer := look(comparison.differences(), number, self._level(mutant)):
                return answer
        return None

    def _score(self, mutant: Mutant, comparison: Comparison) -> None:
        """A gate that stops on a good streak overstates the gain. A posterior mean does not."""
        parent = self._lab.population.parent(mutant)
        if parent.score is None:
            parent.score = fmean(score for _, score in comparison.scores(1))
            self._lab.journal.save(parent)
        predicted, measured = mutant.predicted or 0.0, mutant.gain or 0.0
        doubt, noise = (mutant.predicted_error or 0.0) ** 2, (mutant.error or 0.0) ** 2
        trust = doubt / (doubt + noise) if noise else 1.0
        mutant.score = parent.score + min(measured, predicted + trust * (measured - predicted))

    def _level(self, mutant: Mutant) -> float:
        return self._alpha * (1 - FIRST_SITTING if mutant.alpha else FIRST_SITTING)

    def _pairs_to_settle(self, mutant: Mutant) -> float:
        spread = (mutant.error or 0.0) * math.sqrt(mutant.pairs)
        needed = pairs_needed(mutant.gain or 0.0, spread, self._level(mutant), power=0.8)
        return max(needed - mutant.pairs, LOOKS)

    def _price(self, pairs: float) -> str:
        usd = 2 * pairs * self._lab.allowance.usd_each
        return f"{2 * pairs:,.0f} evaluations" + (f" (${usd:,.2f})" if usd else "")

    def _first_item(self, mutant: Mutant) -> int:
        """Each gate starts where the one before stopped, so that unused items come first."""
        journal, key = self._lab.journal, f"gate/{mutant.id}/start"
        if journal.fact(key) is None:
            journal.note(key, sum(other.pairs for other in self._lab.population.mutants.values()))
        return int(journal.fact(key))
