"""Looks past the pass rate: does an agent's data hold up on fresh tries, is it varied, what does it cost?"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from evolve.documents import Document
from evolve.errors import BudgetExhausted, Unresolved
from evolve.evaluation.statistics import Observation, estimate_score
from evolve.journal import Evaluation
from evolve.tasking import gather_all
from evolve.tasks.autodata.draft import Draft, words
from evolve.tasks.autodata.referee import ACCEPTED
from evolve.tasks.autodata.task import AutodataTask

_MOST_COMPARED = 200  # questions; diversity compares every pair


class _Episode(NamedTuple):
    key: str
    item: str
    usd: float
    draft: Draft | None  # the accepted one


def accepted_draft(run: Evaluation) -> Draft | None:
    rounds = run.details.get("rounds", [])
    return next((Draft.model_validate(each["draft"]) for each in rounds if each["verdict"] == ACCEPTED), None)


def diversity(questions: Sequence[str]) -> float | None:
    """The mean Jaccard distance between two questions' words: 0 if all are the same, 1 if none is shared."""
    sets = [set(words(question)) for question in questions[:_MOST_COMPARED]]
    distances = [1 - len(one & other) / max(len(one | other), 1) for one, other in combinations(sets, 2)]
    return fmean(distances) if distances else None


async def review(
    task: AutodataTask, runs: Iterable[Evaluation], documents: Mapping[str, Document]
) -> dict[str, Any]:
    episodes = [_Episode(run.key, run.item, run.usd, accepted_draft(run)) for run in runs]

    async def holds_up(episode: _Episode) -> Observation:
        key, item, _, draft = episode
        if not draft:
            return item, 0.0
        try:
            fresh = await task.referee(documents[item], None).rescore(draft, f"{key}/fresh")
        except Unresolved:
            return item, 0.0
        return item, float(fresh.verdict == ACCEPTED)

    try:
        fresh = asdict(estimate_score(await gather_all(map(holds_up, episodes))))
    except BudgetExhausted:
        fresh = None
    accepted = [(each.item, each.draft.question) for each in episodes if each.draft]
    return {
        "accepted": len(accepted) / len(episodes),
        "fresh": fresh,
        "diversity": diversity(list(dict(accepted).values())),  # one question for each document
        "usd_per_example": sum(each.usd for each in episodes) / len(accepted) if accepted else None,
    }
