"""The gain of each method on the banking task, with real models."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from benchmarks.search.banking import HELD_OUT, PROPOSER, SOLVER, Banking
from benchmarks.search.methods import REAL_METHODS
from benchmarks.search.runs import Plan, Report, estimate, table
from benchmarks.search.saved import SavedRuns


def compare(plan: Plan, to_run: Collection[str], budget: int, tables: Path, folder: Path) -> Report:
    make = partial(Banking, tables / "banking77.csv.gz")
    saved = SavedRuns(folder, plan, {"banking": make}, [budget])
    runs = saved.collect(REAL_METHODS, to_run)
    gains = {name: each.gains.ravel() for name, each in runs.items()}
    rows = [
        [name, estimate(each), ", ".join(f"{gain:.1f}" for gain in each), f"{runs[name].seconds:.0f}"]
        for name, each in gains.items()
    ]
    if (ours := gains.pop("pooled", None)) is not None:
        rows += [[f"pooled minus {name}", estimate(ours - each), "", ""] for name, each in gains.items()]
    baselines = [100 * problem.true_quality(problem.baseline()) for problem in map(make, plan.seeds)]
    title = (
        f"Real models: gain in points on {HELD_OUT} held-out queries, from {estimate(baselines)}% right, "
        f"at a budget of {budget}. Solver {SOLVER}, proposer {PROPOSER}"
    )
    markdown = table(title, ["method", "mean ± standard error", "by seed", "seconds per run"], rows)
    return Report(markdown, {"baseline_by_seed": baselines, **saved.record(runs)})
