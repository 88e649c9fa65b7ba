"""One consistent view of a population's journal, whether its run is over, going on or only just begun."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from evolve.errors import EvolveError
from evolve.evaluation.statistics import RECENT, worst_score
from evolve.journal import Edit, Item, Journal, Mutant, Run
from evolve.population.folder import Folder


class Reading:
    def __init__(self, folder: Folder, journal: Journal) -> None:
        self.folder, self.journal, self.evaluations = folder, journal, journal.evaluations
        self.settings: dict[str, Any] = journal.fact("settings", {})
        self.kind: str = self.settings.get("kind", "search")
        self.name = folder.path.resolve().name
        self.simulated: bool = journal.fact("simulated", False)
        self.lower_is_better: bool = journal.fact("lower is better", False)
        self.has_rounds = "domain" in self.settings  # otherwise the task is the user's own
        self.pooled = self.settings.get("search", {}).get("method") != "paper"
        self.mutants = {mutant.id: mutant for mutant in journal.mutants}
        self.best: int = journal.fact("best", 0)

    @property
    def labels(self) -> dict[str, Any]:
        """What every figure has to be read with."""
        return {"simulated": self.simulated, "lower_is_better": self.lower_is_better}

    @cached_property
    def edits(self) -> dict[int, Edit]:
        return {edit.id: edit for edit in self.journal.edits}

    @cached_property
    def items(self) -> dict[str, Item]:
        return {item.id: item for item in self.journal.items}

    @cached_property
    def worst(self) -> float:
        """What a crash with no score counts as."""
        return worst_score(self.evaluations.latest_scores(RECENT))

    @cached_property
    def highest(self) -> float:
        return self.evaluations.highest_score()

    def runs_of(self, mutant: Mutant) -> dict[str, list[Run]]:
        """By split."""
        by_split = defaultdict(list)
        for run in self.evaluations.runs_of(mutant.sha):
            by_split[run.split].append(run)
        return dict(by_split)

    def outcomes(self, run: Run) -> list[str]:
        """Each round's verdict, and how the run itself failed, if it did."""
        if not self.has_rounds:
            return [run.status]
        verdicts: list[str] = json.loads(run.stored_summary).get("verdicts", [])
        return verdicts if run.status == "scored" else [*verdicts, run.status]

    def shown(self, score: float) -> float:
        """A stored score as the task printed it."""
        return 0 - score if self.lower_is_better else score

    def title(self, item: str) -> str:
        known = self.items.get(item)
        return (known.title or known.name) if known else item

    def ancestry(self, mutant: int) -> list[Mutant]:
        """From the baseline down to this mutant."""
        line = [self.mutants[mutant]]
        while (parent := line[-1].parent) is not None:
            line.append(self.mutants[parent])
        return line[::-1]

    def require_search(self, *, begun: bool = True) -> None:
        if self.kind != "search":
            raise EvolveError(
                f"{self.folder.path} is of the kind {self.kind}, and only a search has a lineage: "
                f"try evolve show {self.folder.path} --runs"
            )
        if begun and not self.mutants:
            raise EvolveError(f"{self.folder.path} has no baseline yet: wait for its run, or start it again")


@contextmanager
def read(folder: Folder) -> Iterator[Reading]:
    with Journal.snapshot(folder.journal) as journal:
        yield Reading(folder, journal)


def name_of(record: Mutant | Edit) -> str:
    """The revision that `evolve show` takes."""
    if isinstance(record, Edit):
        return f"edit/{record.id}"
    return f"{record.status}/{record.id}" if record.id else "baseline"
