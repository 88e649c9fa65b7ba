"""A validation figure that selection has not inflated, for comparing one search with another.

The score that made an agent the best is the luckiest of many, and luckier the more were tried. So once the
choice is made, that agent is run afresh, even if it is the baseline.
"""

import math
from collections import defaultdict
from statistics import fmean

from evolve.evaluation.comparison import Comparison
from evolve.journal.phase import phase_of
from evolve.search.parts import Lab
from evolve.search.settings import ONE_PASS


async def recheck(lab: Lab, share: float) -> None:
    """Notes the best agent's mean score on each validation item, as the fact `recheck/ID`."""
    if phase_of(lab.journal).finished:
        return
    best = lab.population.best
    key = f"recheck/{best.id}/{{row}}"
    comparison = Comparison(lab.evaluator, [lab.arm(best)], lab.validation, "validation", key)
    await comparison.reach(_planned_runs(lab, share))
    scores = defaultdict(list)
    for item, score in comparison.scores(0):
        scores[item].append(score)
    lab.journal.note(f"recheck/{best.id}", {item: fmean(each) for item, each in scores.items()})


def _planned_runs(lab: Lab, share: float) -> int:
    """Fixed before any result is seen, and kept for a restart."""
    allowance, test_share = lab.allowance, lab.settings.test_share if lab.test else 0
    plans: dict[str, int] = lab.journal.fact("rechecks", {})
    key = f"{lab.population.best.id} {allowance.budget.caps}"
    if key not in plans:
        wanted = max(allowance.used * share / (1 - share - test_share), min(len(lab.validation), ONE_PASS))
        # Those made under an earlier budget cost nothing now.
        made = lab.journal.evaluations.count_finished_under(f"recheck/{lab.population.best.id}")
        affordable = max(allowance.left, 0) * share / (share + test_share)
        plans[key] = made + math.floor(min(max(wanted - made, 0), affordable))
        lab.journal.note("rechecks", plans)
    return plans[key]
