"""The few facts that head a log. `summary` has them all, but reads every model call to get them."""

from dataclasses import dataclass
from typing import Any

from evolve.journal.phase import phase_of
from evolve.report.reading import Reading
from evolve.report.summary import headline


@dataclass(frozen=True)
class Status:
    headline: str
    finished: bool
    evaluations: int
    usd: float
    test_gain: dict[str, Any] | None  # of the best over the baseline
    test_seen_before: bool  # the run was extended after a test


def status_of(reading: Reading) -> Status:
    calls, evaluations, phase = reading.journal.calls, reading.journal.evaluations, phase_of(reading.journal)
    standing = headline(
        reading.best, phase.test, finished=phase.finished, tried=reading.journal.edits.any_tried()
    )
    return Status(
        headline=standing if reading.mutants else "The run has only just begun.",
        finished=phase.finished,
        evaluations=evaluations.count_finished(),
        usd=evaluations.finished_usd() + (calls.cost_outside_evaluations() + calls.cost_of_unfinished()).usd,
        test_gain=phase.test["gain"] if phase.test else None,
        test_seen_before=bool(phase.test and phase.test["seen_before"]),
    )
