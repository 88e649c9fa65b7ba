"""Where scores are exact, finds a branch's edits that change no score: delta debugging (Zeller, 1999)."""

import math
from collections import defaultdict

from evolve.population.lineage import Population
from evolve.population.weave import Edits
from evolve.search.screen.branches import Branch
from evolve.search.training import Training
from evolve.tasking import gather_all

_SURE = 3  # standard deviations by which taking an edit out must harm, to spare it the check
_TIES = 0.1  # the share of scores that must repeat another; with fewer, no edit is idle
_MOST = 0.25  # of the budget
_AGREEMENTS = 30
_LATEST = 200  # runs


class Pruner:
    def __init__(self, population: Population, training: Training) -> None:
        self._population, self._training = population, training
        self._needed: set[int] = set()

    def cost(self, branch: Branch, budget: float) -> int:
        """In evaluations; 0 if there is nothing to check, or if the budget cannot pay for it."""
        items, suspects = self._items(), len(self._suspects(branch))
        if not (items and suspects and 2 * len(items) + suspects <= _MOST * budget):
            return 0
        return math.ceil(min(2 * len(items) + suspects * math.log2(1 + suspects) / 2, _MOST * budget))

    @property
    def is_exact(self) -> bool | None:
        """None until repeats have shown it."""
        return len(self._items()) == 1 or self._training.evaluator.repeats.deterministic

    async def prune(self, branch: Branch, spare: float) -> Edits:
        """Keeps the edits that change some training item's score; all, if it cannot leave `spare` runs."""
        population, weave = self._population, self._population.weave
        allowance = self._training.evaluator.allowance
        kept, items = weave.without(branch.edits, self._suspects(branch)), self._items()

        async def score(edits: Edits, item: str) -> object:
            result = await self._training.probe(branch.parent, edits, item)
            return result.score if result else math.nan  # which equals nothing

        await gather_all(score(branch.edits, item) for item in items)
        for item in items:
            while kept != branch.edits and (without := await score(kept, item)) != await score(
                branch.edits, item
            ):
                rest = sorted(branch.edits - kept)
                if allowance.left < spare + math.log2(len(rest)) + len(items) - items.index(item):
                    self._needed |= branch.edits
                    return branch.edits
                low, high = 0, len(rest)
                while high - low > 1:
                    middle = (low + high) // 2
                    same = await score(kept.union(rest[:middle]), item) == without
                    low, high = (middle, high) if same else (low, middle)
                kept = weave.with_edit(kept, rest[low])
        self._needed |= kept
        for edit in branch.edits - kept:
            population.close_edit(population.edits[edit], "rejected", "it changes no training item's score")
        return kept

    def _suspects(self, branch: Branch) -> set[int]:
        harms = -branch.mean[1:] / branch.covariance.diagonal()[1:] ** 0.5
        unsure = {edit for edit, harm in zip(branch.moves, harms, strict=True) if harm < _SURE}
        return (unsure & branch.edits) - self._needed

    def _items(self) -> list[str]:
        """None unless scores may be exact and often tie. One, if they are the same on every item."""
        runs = [run for run in self._training.results[-_LATEST:] if not run.crashed]
        ties = len({run.score for run in runs}) <= (1 - _TIES) * len(runs)
        if not ties or self._training.evaluator.repeats.deterministic is False:
            return []
        scores = defaultdict(list)
        for run in runs:
            scores[run.edits].append(run.score)
        repeated = [each for each in scores.values() if len(each) > 1]
        # Passes and fails can agree a few times by chance.
        enough = len(runs) - len(scores) >= (_AGREEMENTS if len({run.score for run in runs}) <= 2 else 3)
        same = (
            enough
            and len({each[0] for each in repeated}) > 1
            and all(len(set(each)) == 1 for each in repeated)
        )
        return list(self._training.items[: 1 if same else None])
