"""True gain against budget on simulated landscapes, and the tuning of GEPA on the same."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple
from math import ceil
from pathlib import Path

import numpy as np

from benchmarks.search.gepa_peer import Gepa
from benchmarks.search.methods import METHODS
from benchmarks.search.runs import Plan, Report, estimates, standard_error, table
from benchmarks.search.scenarios import Scenario, simulations

UNIT = "Simulation: true gain in points, ± one standard error"
Gains = Mapping[str, np.ndarray]  # for each method, by scenario, seed and budget


def compare(
    plan: Plan, methods: Sequence[str], scenarios: Sequence[Scenario], budgets: Sequence[int], figure: Path
) -> Report:
    gains, seconds = {}, {}
    for name in methods:
        runs = plan.measure(METHODS[name], simulations(scenarios), budgets)
        gains[name], seconds[name] = runs.gains, runs.seconds
    rows = [
        [scenario.name, name, *estimates(gains[name][index])]
        for index, scenario in enumerate(scenarios)
        for name in methods
    ]
    markdown = table(f"{UNIT}, {len(plan.seeds)} seeds", ["landscape", "method", *budgets], rows)
    if improvable := [index for index, scenario in enumerate(scenarios) if scenario.can_improve]:
        # Landscapes share their seeds and so are correlated: average them before taking the error.
        markdown += table(
            f"{UNIT}, mean of the {len(improvable)} landscapes that can improve",
            ["method", *budgets, "seconds per landscape and seed"],
            [[name, *estimates(gains[name][improvable].mean(0)), f"{seconds[name]:.2f}"] for name in methods],
        )
    _draw(gains, scenarios, budgets, figure)
    return Report(markdown, _record(gains, scenarios, budgets))


def tune(plan: Plan, grid: Sequence[Gepa], scenarios: Sequence[Scenario], budgets: Sequence[int]) -> Report:
    gains = {setting: plan.measure(setting, simulations(scenarios), budgets).gains for setting in grid}
    rows = [
        [*astuple(each), *estimates(gains[each].mean(0)), f"{mean:.1f}"]
        for each, mean in sorted(((each, gains[each].mean()) for each in grid), key=lambda pair: -pair[1])
    ]
    title = f"{UNIT}. GEPA on {len(scenarios)} landscapes, {len(plan.seeds)} seeds, best first"
    return Report(
        table(title, ["edits", "minibatch", "parent", "merge", *budgets, "mean"], rows),
        _record({repr(setting): runs for setting, runs in gains.items()}, scenarios, budgets),
    )


def _record(gains: Gains, scenarios: Sequence[Scenario], budgets: Sequence[int]) -> dict[str, object]:
    names = [scenario.name for scenario in scenarios]
    by_method = {name: dict(zip(names, runs.round(3).tolist(), strict=True)) for name, runs in gains.items()}
    return {"budgets": list(budgets), "gain_by_seed_and_budget": by_method}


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
            panel.plot(budgets, mean, color=f"C{style}", marker="os^D"[style], markersize=4, label=name)
            panel.fill_between(budgets, mean - error, mean + error, color=f"C{style}", alpha=0.15, lw=0)
    figure.suptitle(UNIT)
    figure.supxlabel("budget (evaluations and proposals)")
    figure.supylabel("true gain (points)")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside right upper", frameon=False)
    figure.savefig(path, dpi=110)
