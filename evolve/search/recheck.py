"""A validation figure that selection has not inflated, for comparing one search with another.

The score that made an agent the best is the luckiest of many, and luckier the more were tried. So once the
choice is made, that agent is run afresh, even if it is the baseline.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.journal import Journal
from evolve.population.lineage import Population
from evolve.search.settings import ONE_PASS


async def recheck(
    evaluator: Evaluator,
    journal: Journal,
    population: Population,
    items: Sequence[str],
    share: float,
    test_share: float,
) -> None:
    """Notes the best agent's mean score on each validation item, as the fact `recheck/ID`."""
    name, allowance = f"recheck/{population.best.id}", evaluator.allowance
    # The size is fixed before any result is seen, and kept for a restart.
    plans: dict[str, int] = journal.fact("rechecks", {})
    if (key := f"{population.best.id} {allowance.budget.caps}") not in plans:
        wanted = max(allowance.used * share / (1 - share - test_share), min(len(items), ONE_PASS))
        made = journal.evaluations.count_finished_under(
            name
        )  # under an earlier budget; they cost nothing now
        affordable = max(allowance.left, 0) * share / (share + test_share)
        plans[key] = made + math.floor(min(max(wanted - made, 0), affordable))
        journal.note("rechecks", plans)
    comparison = Comparison(
        evaluator, [Arm.of(population, population.best)], items, "validation", f"{name}/{{row}}"
    )
    await comparison.reach(plans[key])
    scores = defaultdict(list)
    for item, score in comparison.scores(0):
        scores[item].append(score)
    journal.note(name, {item: fmean(each) for item, each in scores.items()})
