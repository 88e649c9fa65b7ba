"""A validation figure that selection has not inflated, for comparing one search with another.

The score that made an agent the best is the luckiest of many, and luckier the more were tried. So once the
choice is made, that agent is run afresh, even if it is the baseline.
"""

import math
from collections import defaultdict
from functools import partial
from statistics import fmean

from evolve.errors import BudgetExhausted
from evolve.journal import Evaluation
from evolve.search.parts import Lab
from evolve.search.settings import ONE_PASS


async def recheck(lab: Lab, share: float) -> None:
    """Notes the best agent's mean score on each validation item, as the fact `recheck/ID`."""
    if lab.journal.fact("result"):
        return
    best, evaluator = lab.population.best, lab.evaluator
    pending = []
    for index in range(_planned_runs(lab, share)):
        item = lab.validation[index % len(lab.validation)]
        plan = Evaluation(key=f"recheck/{best.id}/{index}", purpose="validation", agent=best.sha, item=item)
        pending.append(evaluator.submit(plan, partial(lab.population.files, best)))
    runs = []
    try:
        for job in pending:  # in launch order, since quick failures finish first
            runs.append(await job)
    except BudgetExhausted:
        for job in pending:
            evaluator.withdraw(job)
    scores = defaultdict(list)
    for run in runs:
        scores[run.item].append(evaluator.scale.at_worst(run))
    lab.journal.note(f"recheck/{best.id}", {item: fmean(each) for item, each in scores.items()})


def _planned_runs(lab: Lab, share: float) -> int:
    """Fixed before any result is seen, and kept for a restart."""
    allowance, test_share = lab.allowance, lab.settings.test_share if lab.test else 0
    plans: dict[str, int] = lab.journal.fact("rechecks", {})
    key = f"{lab.population.best.id} {allowance.budget.caps}"
    if key not in plans:
        wanted = max(allowance.used * share / (1 - share - test_share), min(len(lab.validation), ONE_PASS))
        made = lab.journal.value(  # under an earlier budget; they cost nothing now
            "SELECT count(*) FROM evaluations WHERE key GLOB ? AND status != 'started'",
            f"recheck/{lab.population.best.id}/*",
        )
        affordable = max(allowance.left, 0) * share / (share + test_share)
        plans[key] = made + math.floor(min(max(wanted - made, 0), affordable))
        lab.journal.note("rechecks", plans)
    return plans[key]
