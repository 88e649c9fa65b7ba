"""The figure that is reported: best against baseline, on items that took no part in any choice."""

import math
from dataclasses import asdict
from typing import Any

from evolve.search.duel import Duel
from evolve.search.parts import Lab
from evolve.search.settings import ONE_PASS
from evolve.search.statistics import estimate, estimate_gain


async def final_test(lab: Lab, share_for_pairs: float) -> tuple[Duel, dict[str, Any]] | None:
    """None if there is nothing to test, or no budget to test it with."""
    population, journal, allowance = lab.population, lab.journal, lab.allowance
    if not lab.test or population.best is population.baseline:
        return None
    # The size is fixed before any result is seen, and kept for a restart.
    plans: dict[str, int] = journal.fact("tests", {})
    key = str(population.best.id)
    if plans.get(key, 0) < 2:
        share = lab.settings.test_share
        wanted = max(allowance.used * share / (1 - share) / 2, min(len(lab.test), ONE_PASS))
        plans[key] = math.floor(min(wanted, max(allowance.left, 0) * share_for_pairs / 2))
        journal.note("tests", plans)
    duel = Duel(lab.evaluator, population, "test", "test", population.best, population.baseline, lab.test)
    await duel.reach(plans[key])
    if len(duel.pairs) < 2:
        return None
    gain, (best, baseline) = estimate_gain(duel.differences), map(estimate, duel.scores)
    return duel, {
        "candidate": population.best.id,
        "gain": asdict(gain),
        "best": asdict(best),
        "baseline": asdict(baseline),
        "improved": gain.low > 0,
        "unresolved": sum(run.status == "unresolved" for pair in duel.pairs for run in pair),
        "seen_before": len(plans) > 1 or journal.fact("tested", False),
    }
