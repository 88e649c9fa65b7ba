"""How a search went over time: scores against spend, and how training runs ended."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from evolve.evaluation.statistics import Estimate
from evolve.journal import Run
from evolve.report.lineage import Node
from evolve.report.reading import Reading, name_of
from evolve.report.summary import Summary

_MOST_STAGES, _LEAST_RUNS = 20, 20  # fewer runs in a stage would show only noise


@dataclass(frozen=True)
class Point:
    name: str
    kind: str  # lineage (of the best), candidate or unmerged
    spend: float  # by the whole run, when the verdict came
    score: Estimate  # on validation


@dataclass(frozen=True)
class Stage:
    start: int  # runs before it
    runs: int
    outcomes: dict[str, int]


@dataclass(frozen=True)
class Course:
    unit: str  # dollars, or evaluations where nothing has a price
    spend: float
    points: list[Point]
    test: dict[str, Estimate]  # of the baseline and the best, once there is one
    stages: list[Stage]


def course(reading: Reading, summary: Summary, known: Mapping[str, Node]) -> Course:
    spend = summary.usd or sum(summary.evaluations.values())
    lineage = {mutant.id for mutant in reading.ancestry(reading.best)}
    points = []
    for mutant in reading.mutants.values():
        node, at_the_gate = known[name_of(mutant)], mutant.id and not mutant.spent_evaluations
        kind = (
            "lineage" if mutant.id in lineage else "candidate" if node.verdict == "candidate" else "unmerged"
        )
        if node.score and not at_the_gate:
            spent = mutant.spent_usd if summary.usd else mutant.spent_evaluations
            points.append(Point(node.name, kind, spent, node.score))
    training = reading.evaluations.runs("train")
    test = {side: _tested(reading, summary.test[side]) for side in ("baseline", "best") if summary.test}
    return Course("dollars" if summary.usd else "evaluations", spend, points, test, stages(reading, training))


def _tested(reading: Reading, figures: Mapping[str, Any]) -> Estimate:
    """One side of the final test, as the task prints its scores."""
    low, high = sorted(reading.shown(figures[end]) for end in ("low", "high"))
    return Estimate(
        reading.shown(figures["mean"]), figures["error"], low, high, figures["count"], figures["items"]
    )


def stages(reading: Reading, runs: Sequence[Run]) -> list[Stage]:
    count = min(math.ceil(len(runs) / _LEAST_RUNS), _MOST_STAGES)
    made = []
    for number in range(count):
        start, end = (len(runs) * edge // count for edge in (number, number + 1))
        outcomes = Counter(outcome for run in runs[start:end] for outcome in reading.outcomes(run))
        made.append(Stage(start, end - start, dict(outcomes)))
    return made
