"""Decides, as each example is accepted, whether it belongs in the data set."""

from dataclasses import replace
from pathlib import Path

from evolve.datasets.benchmarks import Benchmarks
from evolve.datasets.examples import accepted_round
from evolve.errors import EvolveError
from evolve.journal import Evaluation, Journal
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

    def catch_up(self, *, forget: bool) -> None:
        """Screen the examples so far against new or changed files. Only `forget` ever takes one back."""
        journal, benchmarks = self._journal, self._benchmarks
        if not forget:
            self._recall()
        with journal.transaction():
            if forget or journal.fact("benchmarks", {}) != benchmarks.digests:
                for number in journal.episodes.accepted_ids(["", CONTAMINATED] if forget else [""]):
                    self._screen_again(journal.evaluations[number])
            journal.note("benchmarks", benchmarks.digests)
            journal.note("benchmark places", benchmarks.places)

    def _recall(self) -> None:
        """The files that earlier runs named still count, under whatever name they have now."""
        benchmarks, places = self._benchmarks, self._journal.fact("benchmark places", {})
        for name, digest in self._journal.fact("benchmarks", {}).items():
            path = Path(places.get(name, name)).resolve()
            if digest in benchmarks.digests.values() or str(path) in benchmarks.places.values():
                continue
            if not path.is_file():
                raise EvolveError(
                    f"this data set is checked against {path}, which is gone: name its new place in "
                    "generate.benchmarks, or drop it with generate.forget_benchmarks=true"
                )
            benchmarks.add(str(path) if name in benchmarks.digests else name, path)

    def _screen_again(self, run: Evaluation) -> None:
        summary = run.summary | self._screen(Draft.model_validate(accepted_round(run.details)["draft"]))
        if summary != run.summary:
            self._journal.save(replace(run, summary=summary))

    def _screen(self, draft: Draft) -> dict[str, str]:
        found = self._benchmarks.overlap(draft)
        return {"removed": CONTAMINATED if found else "", "overlaps": found or ""}
