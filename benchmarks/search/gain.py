"""True gain against budget on simulated landscapes."""

from collections.abc import Collection, Mapping, Sequence
from math import ceil
from pathlib import Path

import numpy as np

from benchmarks.search.methods import METHODS
from benchmarks.search.runs import Report, estimates, standard_error, table
from benchmarks.search.saved import SavedRuns
from benchmarks.search.scenarios import Scenario

UNIT = "Simulation: true gain in points, ± one standard error"
Gains = Mapping[str, np.ndarray]  # for each method, by scenario, seed and budget


def compare(saved: SavedRuns, to_run: Collection[str], scenarios: Sequence[Scenario], figure: Path) -> Report:
    runs, budgets = saved.collect(METHODS, to_run), saved.budgets
    gains = {name: each.gains for name, each in runs.items()}
    rows = [
        [scenario.name, name, *estimates(gains[name][index])]
        for index, scenario in enumerate(scenarios)
        for name in runs
    ]
    markdown = table(f"{UNIT}, {len(saved.plan.seeds)} seeds", ["landscape", "method", *budgets], rows)
    if improvable := [index for index, scenario in enumerate(scenarios) if scenario.can_improve]:
        # Landscapes share their seeds and so are correlated: average them before taking the error.
        markdown += table(
            f"{UNIT}, mean of the {len(improvable)} landscapes that can improve",
            ["method", *budgets, "seconds per landscape and seed"],
            [
                [name, *estimates(gains[name][improvable].mean(0)), f"{runs[name].seconds:.2f}"]
                for name in runs
            ],
        )
    _draw(gains, scenarios, budgets, figure)
    return Report(markdown, saved.record(runs))


def _draw(gains: Gains, scenarios: Sequence[Scenario], budgets: Sequence[int], path: Path) -> None:
    from matplotlib.figure import Figure

    rows = ceil(len(scenarios) / 3)
    figure = Figure(figsize=(10, 1 + 2.3 * rows), layout="constrained")
    for index, scenario in enumerate(scenarios):
        panel = figure.add_subplot(rows, 3, index + 1, title=scenario.name)
        panel.axhline(0, color="0.7", linewidth=0.8)
        panel.spines[["top", "right"]].set_visible(False)
        for name, runs in gains.items():
            mean, error = runs[index].mean(0), standard_error(runs[index])
            style = list(METHODS).index(name)
            panel.plot(budgets, mean, color=f"C{style}", marker="os^DvPX*"[style], markersize=4, label=name)
            panel.fill_between(budgets, mean - error, mean + error, color=f"C{style}", alpha=0.15, lw=0)
    figure.suptitle(UNIT)
    figure.supxlabel("budget (evaluations and proposals)")
    figure.supylabel("true gain (points)")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)
