"""The figure that is reported: best against baseline, on items that took no part in any choice."""

import math
from dataclasses import asdict
from typing import Any

from evolve.evaluation.comparison import Comparison
from evolve.evaluation.statistics import estimate, estimate_gain
from evolve.journal.phase import phase_of
from evolve.search.parts import Lab
from evolve.search.settings import ONE_PASS


async def final_test(lab: Lab, share_for_pairs: float) -> tuple[Comparison, dict[str, Any]] | None:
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
    arms = lab.arm(population.best), lab.arm(population.baseline, incumbent=True)
    comparison = Comparison(lab.evaluator, arms, lab.test, "test", "test/{agent}/{row}")
    await comparison.reach(plans[key])
    if len(comparison.rows) < 2:
        return None
    gain = estimate_gain(comparison.differences())
    best, baseline = estimate(comparison.scores(0)), estimate(comparison.scores(1))
    return comparison, {
        "candidate": population.best.id,
        "gain": asdict(gain),
        "best": asdict(best),
        "baseline": asdict(baseline),
        "improved": gain.low > 0,
        "unresolved": comparison.unresolved,
        "seen_before": len(plans) > 1 or phase_of(journal).tested_before,
    }
