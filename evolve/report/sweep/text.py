"""A sweep's comparison for a terminal and for a spreadsheet."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from evolve.report.closing import table
from evolve.report.sweep.comparison import Comparison, Spread, cells, shown
from evolve.report.terminal import SIMULATED, dollars, plain


def comparison_words(comparison: Comparison) -> Iterator[RenderableType]:
    if comparison.simulated:
        yield SIMULATED
    header, rows = cells(comparison)
    made = table(*map(plain, header), left=len(comparison.axes))
    for row in rows:
        made.add_row(*map(plain, row))
    yield made
    yield plain(f"\n{comparison.verdict}")
    yield from comparison.notes
    spent = dollars(sum(job.usd for job in comparison.jobs))
    order = ", lowest first" if comparison.lower_is_better else ""
    yield f"Ranked on validation alone{order}. Rows are means over seeds; all jobs together cost {spent}."


def write_csv(comparison: Comparison, path: Path) -> None:
    measures = [f"{name}{end}" for name in ("validation", "test_gain") for end in ("", "_low", "_high")]
    means = ["merges", "evaluations", "usd", "draws_with_choice", "behind"]
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow([*map(_cell, comparison.axes), "seeds", *measures, *means, "simulated"])
        for group in comparison.groups:
            writer.writerow(
                [
                    *map(_cell, group.values.values()),
                    len(group.validation.values) if group.validation else 0,
                    *_figures(group.validation),
                    *_figures(group.test_gain),
                    *(getattr(group, name) for name in means),
                    comparison.simulated,
                ]
            )


def _figures(spread: Spread | None) -> list[float | None]:
    figures = (spread.mean, spread.low, spread.high) if spread else (math.nan,) * 3
    return [figure if math.isfinite(figure) else None for figure in figures]


def _cell(value: Any) -> Any:
    """A spreadsheet takes text that begins like a formula for one."""
    if isinstance(value, int | float):
        return value
    text = plain(shown(value))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
