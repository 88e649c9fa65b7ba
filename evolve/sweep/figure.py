"""A sweep's ranking as a plot: one row for each setting, one dot for each seed."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evolve.evaluation.statistics import Spread
from evolve.report.terminal import plain
from evolve.sweep.compare import Ranking, shown

_MOST_ROWS = 40
_LEADING, _BEHIND = "#1f5fa8", "#777777"


def figure(ranking: Ranking) -> Figure:
    groups = ranking.groups[:_MOST_ROWS]
    made = Figure(figsize=(9, 1.5 + 0.32 * len(groups)), layout="constrained")
    validation, test = made.subplots(1, 2, sharey=True)
    for row, group in enumerate(groups):
        _draw(validation, row, group.validation, _BEHIND if group.behind else _LEADING)
        _draw(test, row, group.test_gain, _BEHIND)
    labels = [_fit(", ".join(map(shown, group.values.values())) or group.label) for group in groups]
    validation.set_yticks(range(len(groups)), labels, parse_math=False)
    validation.set_ylim(len(groups) - 0.5, -0.5)
    validation.set_title(_fit(", ".join(ranking.axes), 90), loc="left", fontsize=9, parse_math=False)
    validation.set_xlabel("validation score" + (" (lower is better)" if ranking.lower_is_better else ""))
    test.set_xlabel("test gain over the baseline (not ranked)")
    test.axvline(0, color="black", linewidth=0.6)
    test.tick_params(left=False)
    for axes in (validation, test):
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="x", alpha=0.25)
    caption = "Means with 95% intervals over seeds; each small dot is one job."
    if len(ranking.groups) > len(groups):
        caption += f" The first {len(groups)} of {len(ranking.groups)} settings."
    made.supxlabel(caption + (" Simulated models." if ranking.simulated else ""), fontsize=9)
    return made


def _draw(axes: Axes, row: int, spread: Spread | None, colour: str) -> None:
    if spread:
        margin = spread.high - spread.mean if math.isfinite(spread.high) else None
        axes.errorbar(spread.mean, row, xerr=margin, fmt="o", color=colour, capsize=3)
        axes.plot(spread.values, [row + 0.25] * len(spread.values), ".", color=colour, alpha=0.45)


def _fit(text: str, width: int = 50) -> str:
    """Keeps the end, where paths and model names differ."""
    return plain(text if len(text) <= width else "…" + text[1 - width :])
