"""The report of a sweep."""

from functools import partial
from pathlib import Path

from evolve.report.html.drawing import svg
from evolve.report.html.page import page
from evolve.report.sweep.comparison import cells, compare, shown
from evolve.report.sweep.figure import figure


def sweep_page(path: Path) -> str:
    comparison = compare(path)
    header, rows = cells(comparison)
    return page(
        "sweep",
        name=path.resolve().name,
        simulated=comparison.simulated,
        comparison=comparison,
        header=header,
        rows=rows,
        shown=shown,
        drawing=svg(partial(figure, comparison), simulated=False) if rows else None,  # it labels itself
    )
