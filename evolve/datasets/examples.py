"""A data set's examples, read from its journal."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.journal.episodes import GENERATE
from evolve.population.folder import Folder
from evolve.tasks.autodata.draft import Draft
from evolve.tasks.autodata.referee import ACCEPTED


@dataclass(frozen=True)
class Example:
    id: str  # its document's fingerprint
    split: str
    draft: Draft
    prompt: str  # as the solvers saw it
    strong_response: str  # the strong solver's best try
    weak_scores: list[float]
    strong_scores: list[float]
    rounds: int
    document: str
    title: str
    source: str
    cut: bool  # the agent read only the opening of the document
    agent_commit: str
    models: dict[str, str]
    simulated: bool


@contextmanager
def open_dataset(folder: Folder) -> Iterator[Journal]:
    """One view of a data set that may still be growing."""
    with Journal.snapshot(folder.journal) as journal:
        if journal.fact("settings", {}).get("kind") != "dataset":
            raise EvolveError(
                f"{folder.path} is no data set: make one with evolve generate agent={folder.path.name}@best"
            )
        yield journal


def accepted_round(details: Mapping[str, Any]) -> dict[str, Any]:
    return next(dict(each) for each in details["rounds"] if each["verdict"] == ACCEPTED)


def scores(tries: list[dict[str, Any]]) -> list[float]:
    return [float(each["score"]) for each in tries]


def read_examples(journal: Journal, split: str | None = None) -> Iterator[Example]:
    """One at a time, in the order in which their documents were opened."""
    models = {role: model["model"] for role, model in journal.fact("settings")["models"].items()}
    simulated = journal.fact("simulated", False)
    for item in journal.items:
        if split in (None, item.split) and (run := journal.episodes.kept(episode_key(item.id))):
            accepted, document = accepted_round(run.details), journal.fact(f"document/{item.id}")
            best = max(accepted["strong"], key=lambda each: each["score"], default=None)
            yield Example(
                id=item.id,
                split=item.split,
                draft=Draft.model_validate(accepted["draft"]),
                prompt=run.details["prompt"],
                strong_response=best["response"] if best else "",
                weak_scores=scores(accepted["weak"]),
                strong_scores=scores(accepted["strong"]),
                rounds=len(run.details["rounds"]),
                document=document["id"],
                title=document["title"],
                source=document["source"],
                cut=run.details["cut"],
                agent_commit=run.agent,
                models=models,
                simulated=simulated,
            )


def episode_key(fingerprint: str) -> str:
    return f"{GENERATE}/{fingerprint}"
