"""The report of a sweep."""

from functools import partial
from pathlib import Path

from evolve.report.html.drawing import svg
from evolve.report.html.page import page
from evolve.sweep.compare import cells, compare, shown
from evolve.sweep.figure import figure


def sweep_page(path: Path) -> str:
    ranking = compare(path)
    header, rows = cells(ranking)
    return page(
        "sweep",
        name=path.resolve().name,
        simulated=ranking.simulated,
        ranking=ranking,
        header=header,
        rows=rows,
        shown=shown,
        drawing=svg(partial(figure, ranking), simulated=False) if rows else None,  # it labels itself
    )
