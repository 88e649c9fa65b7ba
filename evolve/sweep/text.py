"""A sweep's ranking for a terminal and for a spreadsheet."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.console import RenderableType

from evolve.evaluation.statistics import Spread
from evolve.report.tables import table
from evolve.report.terminal import SIMULATED, dollars, plain
from evolve.sweep.compare import Ranking, cells, shown


def ranking_words(ranking: Ranking) -> Iterator[RenderableType]:
    if ranking.simulated:
        yield SIMULATED
    header, rows = cells(ranking)
    made = table(*map(plain, header), left=len(ranking.axes))
    for row in rows:
        made.add_row(*map(plain, row))
    yield made
    yield plain(f"\n{ranking.verdict}")
    yield from ranking.notes
    spent = dollars(sum(job.usd for job in ranking.jobs))
    order = ", lowest first" if ranking.lower_is_better else ""
    yield f"Ranked on validation alone{order}. Rows are means over seeds; all jobs together cost {spent}."


def write_csv(ranking: Ranking, path: Path) -> None:
    measures = [f"{name}{end}" for name in ("validation", "test_gain") for end in ("", "_low", "_high")]
    means = ["merges", "evaluations", "usd", "draws_with_choice", "behind"]
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.writer(file)
        writer.writerow([*map(_cell, ranking.axes), "seeds", *measures, *means, "simulated"])
        for group in ranking.groups:
            writer.writerow(
                [
                    *map(_cell, group.values.values()),
                    len(group.validation.values) if group.validation else 0,
                    *_figures(group.validation),
                    *_figures(group.test_gain),
                    *(getattr(group, name) for name in means),
                    ranking.simulated,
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
