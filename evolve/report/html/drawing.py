"""The look that all figures share, and their way into a page."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evolve.report.terminal import plain

# Okabe and Ito's palette, which survives colour blindness and greyscale.
BLUE, GREEN, ORANGE, RED, PINK, SKY, YELLOW = (
    "#0072B2", "#009E73", "#E69F00", "#D55E00", "#CC79A7", "#56B4E9", "#F0E442",
)  # fmt: skip
GREY, INK = "#9AA0A6", "#202428"
WIDTH = 5.5  # inches: that of the text in a NeurIPS or ICLR paper

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text, to be searched and edited
    "svg.hashsalt": "evolve",
    "text.parse_math": False,
    "font.size": 9,
    "font.sans-serif": ["Helvetica", "Arial", "Liberation Sans", "DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.linewidth": 0.6,
    "grid.color": "#E6E8EB",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


def svg(draw: Callable[[], Figure | None], *, simulated: bool) -> Markup | None:
    """The label is part of the figure, so that it goes wherever the figure is pasted."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser has fonts that matplotlib lacks
        if not (figure := draw()):
            return None
        if simulated:
            figure.text(0.005, 0.008, "simulated", va="bottom", color=RED, size=8, style="italic")
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    drawn = plain(text.getvalue())
    return Markup(drawn[drawn.index("<svg") :])


def canvas(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    return figure, figure.subplots()


def legend_above(figure: Figure) -> None:
    figure.legend(loc="outside upper center", ncols=3, columnspacing=1.2, handletextpad=0.5)
