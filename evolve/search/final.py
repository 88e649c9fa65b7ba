"""The figure that is reported: best against baseline, on items that took no part in any choice."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from evolve.evaluation.comparison import Arm, Comparison
from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.statistics import TAIL, estimate_gain, estimate_score
from evolve.journal import Journal
from evolve.population.lineage import Population
from evolve.search.settings import ONE_PASS


async def final_test(
    evaluator: Evaluator,
    journal: Journal,
    population: Population,
    items: Sequence[str],
    share: float,
    for_pairs: float,
) -> tuple[Comparison, dict[str, Any]] | None:
    """None if there is nothing to test, or no budget for it. Pairs get `for_pairs` of what is left."""
    best, allowance = population.best, evaluator.allowance
    if not items or best is population.baseline:
        return None
    # The size is fixed before any result is seen, and kept for a restart. A larger budget enlarges it.
    plans: dict[str, int] = journal.fact("tests", {})
    if (key := f"{best.id} {allowance.budget.caps}") not in plans:
        made = [journal.evaluations.count_finished_under(f"test/{each}") for each in (best.id, 0)]
        searched = allowance.used - journal.evaluations.count_finished("test")
        wanted = max(searched * share / (1 - share) / 2, min(len(items), ONE_PASS))
        # A search that ran out of ideas has used little, but its owner has asked for more.
        wanted = max(wanted, min(3 * made[0], allowance.total * share / 2))
        room = max(allowance.left, 0) * for_pairs
        plans[key] = math.floor(max(min(wanted, made[0] + room, (sum(made) + room) / 2), min(made)))
        journal.note("tests", plans)
    arms = Arm.of(population, best), Arm.of(population, population.baseline, incumbent=True)
    comparison = Comparison(evaluator, arms, items, "test", "test/{agent}/{row}")
    await comparison.reach(plans[key])
    if len(comparison.rows) < 2:
        return None
    # Each look gets half the error rate of the one before, so all together keep within twice the first's.
    looks = len({(each.split()[0], pairs) for each, pairs in plans.items() if pairs >= 2})
    gain = estimate_gain(*comparison.pairs(), comparison.span, TAIL / 2 ** (looks - 1))
    return comparison, {
        "candidate": best.id,
        "gain": asdict(gain),
        "best": asdict(estimate_score(comparison.scores(0))),
        "baseline": asdict(estimate_score(comparison.scores(1))),
        "improved": gain.low > 0,
        "unresolved": comparison.unresolved,
        "seen_before": looks > 1,
    }
