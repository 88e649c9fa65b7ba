"""The few facts that head a log. `summary` has them all, but reads every model call to get them."""

from dataclasses import dataclass
from typing import Any

from evolve.report.closing import headline
from evolve.report.reading import Reading


@dataclass(frozen=True)
class Standing:
    headline: str
    finished: bool
    evaluations: int
    usd: float
    test_gain: dict[str, Any] | None  # of the best over the baseline
    test_seen_before: bool  # the run was extended after a test


def standing(reading: Reading) -> Standing:
    journal = reading.journal
    result = journal.fact("result")
    test = result and result["test"]
    [(evaluations, usd)] = journal.rows(
        "SELECT count(*), total(usd) FROM evaluations WHERE status != 'started'"
    )
    usd += journal.value(
        """SELECT total(usd) FROM calls
        WHERE evaluation IS NULL OR evaluation IN (SELECT id FROM evaluations WHERE status = 'started')"""
    )
    words = headline(reading.best, test) if reading.mutants else "The run has only just begun."
    return Standing(
        words, bool(result), evaluations, usd, test and test["gain"], bool(test and test["seen_before"])
    )
