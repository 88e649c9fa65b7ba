"""Decides, as each example is accepted, whether it belongs in the data set."""

from evolve.datasets.benchmarks import Benchmarks
from evolve.datasets.examples import accepted_round
from evolve.journal import Journal
from evolve.tasks.autodata.copies import Copies
from evolve.tasks.autodata.draft import Draft

DUPLICATE, CONTAMINATED = "near-duplicate", "in a benchmark"


class Curator:
    def __init__(self, journal: Journal, benchmarks: Benchmarks) -> None:
        self._journal, self._benchmarks, self._copies = journal, benchmarks, Copies(journal)

    def judge(self, draft: Draft, fingerprint: str) -> dict[str, str]:
        """The referee has refused outright near-copies. This finds one problem set in two contexts."""
        problem = "\n".join(
            [draft.question, draft.reference_answer, *(each.criterion for each in draft.rubric)]
        )
        if not self._copies.claim(problem, fingerprint):
            return {"removed": DUPLICATE, "overlaps": ""}
        return self._screen(draft)

    def catch_up(self) -> None:
        """Screen the examples so far again, if the benchmark files are not those of last time."""
        journal = self._journal
        if journal.fact("benchmarks", {}) == self._benchmarks.digests:
            return
        with journal.transaction():
            for number in journal.episodes.accepted_ids(unless_removed_as=DUPLICATE):
                run = journal.evaluations[number]
                summary = run.summary | self._screen(
                    Draft.model_validate(accepted_round(run.details)["draft"])
                )
                if summary != run.summary:
                    run.summary = summary
                    journal.save(run)
            journal.note("benchmarks", self._benchmarks.digests)

    def _screen(self, draft: Draft) -> dict[str, str]:
        found = self._benchmarks.overlap(draft)
        return {"removed": CONTAMINATED if found else "", "overlaps": found or ""}
