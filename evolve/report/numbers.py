"""Figures in words, with no more digits than their intervals support."""

import math
from collections.abc import Mapping

from evolve.evaluation.statistics import Estimate
from evolve.report.lineage import Gain

_MOST_DECIMALS = 6


def with_interval(figure: Estimate | Gain | None, sign: str = "") -> str:
    """`0.42 [0.31, 0.53]`. A gain takes the sign "+"."""
    if figure is None:
        return ""
    width = figure.high - figure.low
    if not math.isfinite(width):
        return f"{figure.mean:{sign}.4g} [no interval]"
    decimals = max(1 - math.floor(math.log10(width / 2)), 0) if width else _MOST_DECIMALS + 1
    if 0.02 <= width < 4:  # pass rates then line up, whatever their sample
        decimals = 2
    style = f"{sign}z.{decimals}f" if decimals <= _MOST_DECIMALS else f"{sign}z.6g"
    return f"{figure.mean:{style}} [{figure.low:{style}}, {figure.high:{style}}]"


def shares(counts: Mapping[str, int]) -> str:
    total = sum(counts.values())
    return ", ".join(f"{count / total:.0%} {name}" for name, count in counts.items())


def gain_in_words(gain: Gain | None) -> str:
    if gain is None:
        return "not measured"
    evidence = "training runs" if gain.split == "train" else "validation pairs"
    return f"{with_interval(gain, '+')} over {gain.count:,} {evidence}"
