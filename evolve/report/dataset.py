"""How a data set stands: what it holds, how hard it is, and what it cost. Finished or still growing."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev
from typing import Any

from evolve.datasets.examples import GENERATE, KEPT, SAMPLE, Example, open_dataset, read_examples
from evolve.journal import Journal
from evolve.population.folder import Folder
from evolve.report.summary import RoleUse, role_use, verdict_counts
from evolve.search.statistics import Estimate, estimate

LEAST_SPREAD = 0.05  # the standard deviation among weak tries that counts as a signal for GRPO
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
    stopped: str | None  # what ended the last sitting; None while it runs, or if it was interrupted
    examples: int
    splits: dict[str, int]
    documents: dict[str, int]  # by outcome: accepted, refused, crashed, unresolved, unfinished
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
    kept = dict(journal.rows(f"SELECT item, summary FROM evaluations WHERE {KEPT}"))
    sample = set(journal.fact("sample", [])) & kept.keys()
    measured = journal.rows(
        "SELECT item, summary FROM evaluations WHERE purpose = ? AND status = 'scored'", SAMPLE
    )
    measured = [(key, summary) for key, summary in measured if key in sample]
    roles, skipped, spent = role_use(journal), journal.fact("skipped", {}), _spent(journal)
    return DatasetSummary(
        path=str(folder.path),
        settings=journal.fact("settings"),
        simulated=journal.fact("simulated", False),
        agent_commit=journal.value("SELECT sha FROM mutants") or "",
        stopped=journal.fact("stopped"),
        examples=len(kept),
        splits={"train": 0, "test": 0}
        | Counter(split for key, split in journal.rows("SELECT id, split FROM items") if key in kept),
        documents=_tally(journal, _OUTCOME),
        removed=_tally(journal, "nullif(json_extract(summary, '$.removed'), '')"),
        cut=_tally(journal, "iif(json_extract(summary, '$.cut'), 'cut', NULL)").get("cut", 0),
        skipped=skipped.get("counts", {}),
        skipped_summary=skipped.get("summary", ""),
        benchmarks=list(journal.fact("benchmarks", {})),
        fresh=_difficulty([each["fresh"] | {"verdicts": kept[key]["verdicts"]} for key, each in measured]),
        cot=_difficulty([each["cot"] for _, each in measured if "cot" in each]),
        when_accepted=_difficulty(list(kept.values())),
        rounds=verdict_counts(journal, GENERATE),
        question_types=_labels([each["type"] for each in kept.values()]),
        skills=_labels([skill for each in kept.values() for skill in each["skills"]]),
        roles=roles,
        usd=sum(role.usd for role in roles),
        usd_finished=spent.get(GENERATE, 0.0),
        usd_sample=spent.get(SAMPLE, 0.0),
        usd_stranded=spent.get("stranded", 0.0),
        minutes=journal.fact("minutes", 0),
    )


_OUTCOME = """CASE WHEN status = 'started' THEN 'unfinished' WHEN status != 'scored' THEN status
    WHEN json_extract(summary, '$.accepted') THEN 'accepted' ELSE 'refused' END"""


def _tally(journal: Journal, label: str) -> dict[str, int]:
    query = (
        f"SELECT {label} AS label, count(*) FROM evaluations WHERE purpose = ? AND label NOT NULL GROUP BY 1"
    )
    return dict(journal.rows(f"{query} ORDER BY 2 DESC", GENERATE))


def _spent(journal: Journal) -> dict[str, float]:
    finished = journal.rows(
        "SELECT purpose, total(usd) FROM evaluations WHERE status != 'started' GROUP BY 1"
    )
    unfinished = "SELECT id FROM evaluations WHERE status = 'started'"
    return dict(
        finished, stranded=journal.value(f"SELECT total(usd) FROM calls WHERE evaluation IN ({unfinished})")
    )


def _labels(labels: Sequence[str]) -> dict[str, int]:
    """Models write one label in several ways."""
    tidied = (" ".join(label.casefold().replace("_", " ").split()) for label in labels)
    return dict(Counter(filter(None, tidied)).most_common())


def _difficulty(tried: Sequence[Scores]) -> Difficulty | None:
    if not (tried := [each for each in tried if each["weak"] and each["strong"]]):
        return None
    weak, strong = ([fmean(each[solver]) for each in tried] for solver in ("weak", "strong"))
    return Difficulty(
        examples=len(tried),
        weak=fmean(weak),
        strong=fmean(strong),
        gap=estimate([(str(at), strong[at] - weak[at]) for at in range(len(tried))]),
        rounds=fmean(len(each.get("verdicts", [None])) for each in tried),
        passes=fmean(each.get("passes", True) for each in tried),
        learnable=fmean(pstdev(each["weak"]) >= LEAST_SPREAD for each in tried),
    )
