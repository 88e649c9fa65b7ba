"""What a set of runs says of an agent."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from evolve.evaluation.statistics import Estimate, estimate_score
from evolve.journal import Run
from evolve.report.reading import Reading

SPLITS = ("test", "validation", "train")  # the most trustworthy first
OPTIMISTIC = "Candidates were chosen on validation, so their validation figures are optimistic."
SEEN_BEFORE = "The run was extended, so this test split has been seen before."


@dataclass(frozen=True)
class Measure:
    split: str
    score: Estimate | None  # as the task prints it
    unresolved: int  # runs that the infrastructure failed, which are no part of the score
    outcomes: dict[str, int]  # rounds by verdict, or runs by status where a task has no rounds
    usd_per_run: float


def score_of(reading: Reading, runs: Iterable[Run]) -> Estimate | None:
    scores = [
        (run.item, reading.shown(reading.worst if run.score is None else run.score))
        for run in runs
        if run.status != "unresolved"
    ]
    return estimate_score(scores) if scores else None


def measure(reading: Reading, runs: Sequence[Run]) -> Measure:
    """Of one or more runs, all on one split."""
    return Measure(
        split=runs[0].split,
        score=score_of(reading, runs),
        unresolved=sum(run.status == "unresolved" for run in runs),
        outcomes=dict(Counter(outcome for run in runs for outcome in reading.outcomes(run)).most_common()),
        usd_per_run=fmean(run.usd for run in runs),
    )
