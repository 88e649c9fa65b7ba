"""The headroom that each method closes on the programs."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.search.keep_or_discard import KeepOrDiscard
from benchmarks.search.methods import Evolve
from benchmarks.search.problem import Method, Problems
from benchmarks.search.programs.digits import Digits
from benchmarks.search.programs.lookup import Lookup
from benchmarks.search.programs.night import Night
from benchmarks.search.runs import Report, estimates, table
from benchmarks.search.saved import SavedRuns

PEERS = {f"keep-{repeats}": KeepOrDiscard(items=repeats) for repeats in (1, 2, 4, 8)}
Gains = Mapping[str, np.ndarray]  # for each method, by problem, seed and budget


def methods(slots: int = 1) -> dict[str, Method]:
    return {"pooled": Evolve("pooled", slots), "paper": Evolve("paper", slots), **PEERS}


def problems(tables: Path | None) -> Problems:
    """Without the folder of tables, those that need none."""
    found = {
        "digits-raw": partial(Digits, tuned=False),
        "digits-tuned": partial(Digits, tuned=True),
        "digits-noisy": partial(Digits, tuned=True, sample=30),
        "night": Night,
    }
    if tables is None:
        return found
    llvm = partial(Lookup, table=tables / "llvm-passes.csv.gz", sign=-1)
    return found | {
        "nas": partial(Lookup, table=tables / "nas-bench-macro.csv.gz", sign=1),
        "llvm-quiet": partial(llvm, noise=0.05),
        "llvm-noisy": partial(llvm, noise=1.0),
    }


def compare(saved: SavedRuns, to_run: Collection[str], slots: int) -> Report:
    runs = saved.collect(methods(slots), to_run)
    gains = {name: each.gains for name, each in runs.items()}
    best = _best_repeats({name: gains[name] for name in PEERS if name in gains})
    title = f"Percent of headroom closed, ± one standard error, {len(saved.plan.seeds)} seeds"
    rows = [
        [problem, name, *estimates(gains[name][index])]
        for index, problem in enumerate(saved.problems)
        for name in gains
    ]
    markdown = table(title, ["problem", "method", *saved.budgets], rows)
    # Problems share their seeds and so are correlated: average them before taking the error.
    rows = [[name, *estimates(each.mean(0))] for name, each in (gains | best).items()]
    if "pooled" in gains:
        rows += [
            [f"pooled minus {name}", *estimates((gains["pooled"] - best[name]).mean(0))] for name in best
        ]
    title += f", mean of {len(saved.problems)} problems, evolve at concurrency={slots}"
    markdown += table(title, ["method", *saved.budgets], rows)
    return Report(markdown, {"slots": slots, **saved.record(runs)})


def _best_repeats(peers: Gains) -> dict[str, np.ndarray]:
    """Chosen for each budget with hindsight, on the reported seeds, which favours the peer."""
    if len(peers) < 2:
        return {}
    gains = np.stack(list(peers.values()))  # by repeats, problem, seed and budget

    def best_over(*axes: int) -> np.ndarray:
        winners = gains.mean(axes, keepdims=True).argmax(0, keepdims=True)
        return np.take_along_axis(gains, winners, axis=0)[0]

    return {"keep, best repeats for the mean": best_over(1, 2), "keep, best for each problem": best_over(2)}
