"""Looks past the pass rate: does an agent's data hold up on fresh tries, is it varied, what does it cost?"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import combinations
from statistics import fmean
from typing import Any

from evolve.documents import Document
from evolve.errors import BudgetExhausted, Unresolved
from evolve.journal import Evaluation
from evolve.search.statistics import estimate
from evolve.tasking import gather_all
from evolve.tasks.autodata.draft import Draft, words
from evolve.tasks.autodata.referee import ACCEPTED
from evolve.tasks.autodata.task import AutodataTask

_MOST_COMPARED = 200  # questions; diversity compares every pair


def accepted_draft(run: Evaluation) -> Draft | None:
    rounds = run.details.get("rounds", [])
    return next((Draft.model_validate(each["draft"]) for each in rounds if each["verdict"] == ACCEPTED), None)


def diversity(questions: Sequence[str]) -> float | None:
    """The mean Jaccard distance between two questions' words: 0 if all are the same, 1 if none is shared."""
    sets = [set(words(question)) for question in questions[:_MOST_COMPARED]]
    distances = [1 - len(one & other) / max(len(one | other), 1) for one, other in combinations(sets, 2)]
    return fmean(distances) if distances else None


async def review(
    task: AutodataTask, runs: Sequence[Evaluation], documents: Mapping[str, Document]
) -> dict[str, Any]:
    async def holds_up(run: Evaluation) -> bool:
        if not (draft := accepted_draft(run)):
            return False
        try:
            fresh = await task.referee(documents[run.item], None).rescore(draft, f"{run.key}/fresh")
        except Unresolved:
            return False
        return fresh.verdict == ACCEPTED

    try:
        held = await gather_all(map(holds_up, runs))
        fresh = asdict(estimate([(run.item, float(ok)) for run, ok in zip(runs, held, strict=True)]))
    except BudgetExhausted:
        fresh = None
    accepted = [(run.item, draft.question) for run in runs if (draft := accepted_draft(run))]
    return {
        "accepted": len(accepted) / len(runs),
        "fresh": fresh,
        "diversity": diversity(list(dict(accepted).values())),  # one question for each document
        "usd_per_example": sum(run.usd for run in runs) / len(accepted) if accepted else None,
    }
