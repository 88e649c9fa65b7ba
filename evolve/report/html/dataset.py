"""The report of a data set."""

import json
import math
from collections.abc import Sequence
from functools import partial
from statistics import fmean

from matplotlib.figure import Figure

from evolve.journal import Run
from evolve.journal.episodes import GENERATE
from evolve.report import generating
from evolve.report.course import stages
from evolve.report.dataset import DatasetSummary, summarise_journal
from evolve.report.html import figures
from evolve.report.html.browser import entries, spread
from evolve.report.html.drawing import BLUE, GREEN, GREY, ORANGE, canvas, legend_above, svg
from evolve.report.html.page import page
from evolve.report.reading import Reading


def dataset_page(reading: Reading) -> str:
    summary, runs = summarise_journal(reading.journal, reading.folder), reading.evaluations.runs(GENERATE)
    kept, others = ([run for run in runs if _is_kept(run) == wanted] for wanted in (True, False))
    sample = sorted([*spread(kept, 240), *spread(others, 60)])
    drawings = {
        "gap": partial(_gaps, summary),
        "scores": partial(_solver_scores, kept),
        "mix": partial(figures.failure_mix, stages(reading, runs), "documents", "rounds"),
        "cost": partial(figures.cost_by_role, summary.roles),
    }
    return page(
        "dataset",
        **reading.labels,
        reading=reading,
        summary=summary,
        words=generating,
        figures={name: svg(draw, simulated=reading.simulated) for name, draw in drawings.items()},
        runs=entries(reading, (run.id for run in sample)),
    )


def _is_kept(run: Run) -> bool:
    return bool(json.loads(run.stored_summary).get("removed") == "")


def _gaps(summary: DatasetSummary) -> Figure | None:
    named = (
        ("CoT Self-Instruct", summary.cot, GREY),
        ("this agent,\nfresh tries", summary.fresh, GREEN),
        ("this agent,\nwhen accepted", summary.when_accepted, GREY),
    )
    if not (rows := [(name, row.gap, colour) for name, row, colour in named if row]):
        return None
    figure, axes = canvas(2.8)
    for name, gap, colour in rows:
        margin = gap.high - gap.mean if math.isfinite(gap.error) else None
        axes.barh(name, gap.mean, 0.5, xerr=margin, color=colour, capsize=3, error_kw={"linewidth": 1})
    axes.set_xlabel("strong mean − weak mean")
    axes.invert_yaxis()
    axes.grid(axis="x")
    return figure


def _solver_scores(kept: Sequence[Run]) -> Figure | None:
    if not kept:
        return None
    figure, axes = canvas(2.8)
    summaries = [json.loads(run.stored_summary) for run in kept]
    for solver, colour in (("weak", ORANGE), ("strong", BLUE)):
        means = [fmean(each[solver]) for each in summaries if each[solver]]
        axes.hist(
            means, bins=20, range=(0, 1), color=colour, alpha=0.75, ec="white", label=f"{solver} solver"
        )
    axes.set(xlabel="mean score over its tries", ylabel="examples", xlim=(0, 1))
    axes.locator_params(axis="y", integer=True)
    legend_above(figure)
    return figure
