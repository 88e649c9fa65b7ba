"""The figures of a search."""

import math
from collections.abc import Sequence
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from evolve.evaluation.statistics import Estimate
from evolve.journal import RoleUse
from evolve.report.course import Course, Stage
from evolve.report.html.drawing import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PINK,
    RED,
    SKY,
    WIDTH,
    YELLOW,
    canvas,
    legend_above,
)
from evolve.report.lineage import Node
from evolve.report.text.lines import one_line

_OUTCOME_COLOURS = {
    "accepted": GREEN, "scored": GREEN, "too easy": SKY, "too hard": BLUE, "failed on strong": ORANGE,
    "gap too small": YELLOW, "failed the check": PINK, "invalid": RED, "crashed": INK, "unresolved": GREY,
}  # fmt: skip
_SPARE_COLOURS = ("#8C6D31", "#7B4173", "#637939")
_MOST_EFFECTS, _MOST_MERGED = 16, 12


def score_against_spend(course: Course, lower_is_better: bool) -> Figure | None:
    """The test split has a panel to itself: its items are other ones, so its scores continue no curve."""
    if not course.points:
        return None
    figure = Figure(figsize=(WIDTH, 3.3), layout="constrained")
    ratios = [4, 1] if course.test else [1]
    axes, *beside = figure.subplots(1, len(ratios), sharey=True, width_ratios=ratios, squeeze=False)[0]
    if line := [point for point in course.points if point.kind == "lineage"]:
        spends, means = [point.spend for point in line], [point.score.mean for point in line]
        axes.step([*spends, course.spend], [*means, means[-1]], where="post", color=BLUE, linewidth=1.2)
    for kind, label, colour, marker in (
        ("lineage", "lineage of the best", BLUE, "o"),
        ("candidate", "other candidate", SKY, "o"),
        ("unmerged", "not merged", GREY, "x"),
    ):
        scores = [(point.spend, point.score) for point in course.points if point.kind == kind]
        _points(axes, scores, colour, marker, label)
    axes.set_xlabel(f"{course.unit} spent")
    axes.set_ylabel("validation score" + (" (lower is better)" if lower_is_better else ""))
    for test in beside:
        _points(test, [(0, course.test["baseline"])], INK, "s")
        _points(test, [(1, course.test["best"])], GREEN, "D")
        test.set(xlabel="test score", xlim=(-0.6, 1.6), xticks=[0, 1], xticklabels=["baseline", "best"])
    for each in figure.axes:
        each.grid(axis="y")
    legend_above(figure)
    return figure


def _points(
    axes: Axes, scores: Sequence[tuple[float, Estimate]], colour: str, marker: str, label: str | None = None
) -> None:
    if not scores:
        return
    crowded, layer = len(scores) > 30, 1 if colour in (GREY, SKY) else 3
    if bounded := [(at, score.low, score.high) for at, score in scores if math.isfinite(score.error)]:
        places, lows, highs = zip(*bounded, strict=True)
        width, opacity = (0.5, 0.2) if crowded else (1.1, 0.7)
        axes.vlines(places, lows, highs, color=colour, linewidth=width, alpha=opacity, zorder=layer)
    spends, means = [at for at, _ in scores], [score.mean for _, score in scores]
    axes.plot(spends, means, marker, color=colour, ms=2.5 if crowded else 5, label=label, zorder=layer + 1)


def edit_effects(edits: Sequence[Node]) -> Figure | None:
    """Those furthest from zero, with most places kept for merged edits."""
    measured = [(edit, edit.gain) for edit in edits if edit.gain]
    if not measured:
        return None
    measured.sort(key=lambda pair: -abs(pair[1].mean))
    merged = [edit.name for edit, _ in measured if edit.verdict == "merged"][:_MOST_MERGED]
    measured.sort(key=lambda pair: pair[0].name not in merged)
    shown = sorted(measured[:_MOST_EFFECTS], key=lambda pair: pair[1].mean)
    figure, axes = canvas(max(0.9 + 0.15 * len(shown), 2))
    for label, colour in (("merged", GREEN), ("pending", ORANGE), ("not kept", GREY)):
        rows = [
            (row, gain)
            for row, (edit, gain) in enumerate(shown)
            if label == (edit.verdict if edit.verdict in ("merged", "pending") else "not kept")
        ]
        if rows:
            means, places = [gain.mean for _, gain in rows], [row for row, _ in rows]
            margins = [(gain.high - gain.low) / 2 for _, gain in rows]
            axes.errorbar(means, places, xerr=margins, fmt="o", color=colour, ms=3.5, lw=1.1, label=label)
    labels = [f"{one_line(edit.title, 46)} ({edit.name.removeprefix('edit/')})" for edit, _ in shown]
    axes.set_yticks(range(len(shown)), labels, size=8)
    axes.set_ylim(-0.7, len(shown) - 0.3)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("gain on training items" if shown[0][1].split == "train" else "gain on validation items")
    figure.text(0.005, 0.97, f"{len(shown)} of {len(measured):,} measured edits", va="top", size=8)
    legend_above(figure)
    return figure


def failure_mix(stages: Sequence[Stage], along: str, unit: str) -> Figure | None:
    seen = {outcome for stage in stages for outcome in stage.outcomes}
    if not seen:
        return None
    figure, axes = canvas(2.8)
    order = [name for name in _OUTCOME_COLOURS if name in seen] + sorted(seen - _OUTCOME_COLOURS.keys())
    starts, widths = [stage.start for stage in stages], [stage.runs for stage in stages]
    floor, spare = [0.0] * len(stages), cycle(_SPARE_COLOURS)
    for name in order:
        heights = [stage.outcomes.get(name, 0) / max(sum(stage.outcomes.values()), 1) for stage in stages]
        colour = _OUTCOME_COLOURS.get(name) or next(spare)
        axes.bar(starts, heights, widths, floor, align="edge", color=colour, ec="white", lw=0.4, label=name)
        floor = [below + height for below, height in zip(floor, heights, strict=True)]
    axes.set(xlabel=along, ylabel=f"share of {unit}", ylim=(0, 1), xlim=(0, sum(widths)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside right upper", reverse=True, handlelength=1)
    return figure


def cost_by_role(roles: Sequence[RoleUse]) -> Figure | None:
    """In tokens where the models are free."""
    if not roles:
        return None
    priced = any(use.usd for use in roles)
    costs = {use.role: use.usd if priced else use.input_tokens + use.output_tokens for use in roles}
    names, total = sorted(costs, key=costs.__getitem__), sum(costs.values()) or 1
    figure, axes = canvas(2.8)
    bars = axes.barh(names, [costs[name] for name in names], 0.65, color=BLUE)
    axes.bar_label(bars, [f"{costs[name] / total:.0%}" for name in names], padding=3, size=8)
    axes.set_xlabel("dollars" if priced else "tokens")
    axes.margins(x=0.08)
    axes.tick_params(axis="y", length=0)
    return figure
