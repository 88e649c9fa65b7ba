"""How a data set stands: what it holds, how hard it is, and what it cost. Finished or still growing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from evolve.datasets.examples import Example, episode_key, open_dataset, read_examples
from evolve.evaluation.statistics import Estimate, estimate
from evolve.journal import Journal, RoleUse
from evolve.journal.episodes import GENERATE, SAMPLE
from evolve.population.folder import Folder

LEAST_SPREAD = 0.05  # the standard deviation among weak tries that counts as a signal for GRPO
_CAUSES = 3  # a provider may put a request's id in each message
Scores = Mapping[str, Any]  # "weak" and "strong": each try's score


@dataclass(frozen=True)
class Difficulty:
    """A row of the paper's table."""

    examples: int
    weak: float
    strong: float
    gap: Estimate
    rounds: float
    passes: float  # the share that the referee's thresholds accept on these tries
    learnable: float  # the share whose weak tries differ enough for GRPO


@dataclass(frozen=True)
class DatasetSummary:
    path: str
    settings: dict[str, Any]
    simulated: bool
    agent_commit: str
    stopped: str | None  # what ended the last run; None while it runs, or if it was interrupted
    examples: int
    splits: dict[str, int]
    documents: dict[str, int]  # by outcome: accepted, refused, crashed, unresolved, unfinished
    unresolved: dict[str, int]  # documents, by their commonest causes
    removed: dict[str, int]  # accepted examples that are left out, by cause
    cut: int  # documents of which only the opening was read
    skipped: dict[str, int]  # files and records that gave no document, by cause
    skipped_summary: str
    benchmarks: list[str]
    fresh: Difficulty | None  # the headline: a sample, scored again
    cot: Difficulty | None  # one-shot drafts from the sample's documents
    when_accepted: Difficulty | None  # every example, by the tries that selected it, which flatter it
    rounds: dict[str, int]  # by verdict
    question_types: dict[str, int]
    skills: dict[str, int]
    roles: list[RoleUse]
    usd: float
    usd_finished: float  # on finished documents, whether or not they gave an example
    usd_sample: float
    usd_stranded: float  # on unfinished work, which a larger budget takes up again
    minutes: float

    @property
    def finished_documents(self) -> int:
        return sum(self.documents.values()) - self.documents.get("unfinished", 0)

    @property
    def usd_per_example(self) -> float | None:
        return self.usd_finished / self.examples if self.examples else None


def examples_of(folder: Folder, split: str | None = None) -> Iterator[Example]:
    with open_dataset(folder) as journal:
        yield from read_examples(journal, split)


def summarise_dataset(folder: Folder) -> DatasetSummary:
    with open_dataset(folder) as journal:
        return summarise_journal(journal, folder)


def summarise_journal(journal: Journal, folder: Folder) -> DatasetSummary:
    """No example is held in memory: there may be millions."""
    episodes, baseline = journal.episodes, journal.mutants.baseline()
    roles, skipped, kept = journal.calls.by_role(), journal.fact("skipped", {}), episodes.kept_summaries
    splits, measured = {"train": 0, "test": 0} | episodes.count_kept_by_split(), list(_measured(journal))
    return DatasetSummary(
        path=str(folder.path),
        settings=journal.fact("settings"),
        simulated=journal.fact("simulated", False),
        agent_commit=baseline.sha if baseline else "",
        stopped=journal.fact("stopped"),
        examples=sum(splits.values()),
        splits=splits,
        documents=episodes.count_by_outcome(),
        unresolved=dict(Counter(run.trace for run in episodes.unresolved(GENERATE)).most_common(_CAUSES)),
        removed=episodes.count_removed_by_cause(),
        cut=episodes.count_cut(),
        skipped=skipped.get("counts", {}),
        skipped_summary=skipped.get("summary", ""),
        benchmarks=list(journal.fact("benchmarks", {})),
        fresh=_difficulty(each["fresh"] for each in measured),
        cot=_difficulty(each["cot"] for each in measured if "cot" in each),
        when_accepted=_difficulty(kept()),
        rounds=episodes.count_by_verdict(GENERATE),
        question_types=_labels(each["type"] for each in kept()),
        skills=_labels(skill for each in kept() for skill in each["skills"]),
        roles=roles,
        usd=sum(role.usd for role in roles),
        usd_finished=journal.evaluations.finished_usd(GENERATE),
        usd_sample=journal.evaluations.finished_usd(SAMPLE),
        usd_stranded=journal.calls.cost_of_unfinished().usd,
        minutes=journal.fact("minutes", 0),
    )


def _measured(journal: Journal) -> Iterator[Scores]:
    """The latest sample only: earlier ones were drawn from the start of the corpus."""
    for key in journal.fact("sample", []):
        if measured := journal.episodes.scored_summary(f"{SAMPLE}/{key}"):
            measured["fresh"]["verdicts"] = journal.episodes.scored_summary(episode_key(key))["verdicts"]
            yield measured


def _labels(labels: Iterable[str]) -> dict[str, int]:
    """Models write one label in several ways."""
    tidied = (" ".join(label.casefold().replace("_", " ").split()) for label in labels)
    return dict(Counter(filter(None, tidied)).most_common())


def _difficulty(tried: Iterable[Scores]) -> Difficulty | None:
    rows = np.fromiter((_row(each) for each in tried if each["weak"] and each["strong"]), (float, 5))
    if not len(rows):
        return None
    weak, strong, rounds, passes, learnable = rows.mean(axis=0).tolist()
    gap = estimate([(str(at), float(row[1] - row[0])) for at, row in enumerate(rows)])
    return Difficulty(len(rows), weak, strong, gap, rounds, passes, learnable)


def _row(tried: Scores) -> tuple[float, ...]:
    weak, strong = fmean(tried["weak"]), fmean(tried["strong"])
    varies = fmean((score - weak) ** 2 for score in tried["weak"]) >= LEAST_SPREAD**2
    return weak, strong, len(tried.get("verdicts", [None])), tried.get("passes", True), varies
