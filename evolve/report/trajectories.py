"""Single runs: a line for each, or one in full."""

import json
from dataclasses import dataclass
from typing import Any

from evolve.errors import EvolveError
from evolve.journal import Run
from evolve.report.reading import Reading, name_of
from evolve.tasks.autodata.transcript import transcript


@dataclass(frozen=True)
class Listed:
    id: int
    split: str
    agent: str
    edits: list[int]  # carried on top of that agent
    item: str
    title: str
    score: float | None  # as the task prints it
    outcomes: list[str]
    usd: float


@dataclass(frozen=True)
class Trajectory:
    run: Listed
    trace: str
    details: dict[str, Any]
    has_rounds: bool  # if so, `details` is an episode
    left_out: str  # why a data set does not keep this accepted example

    @property
    def last_round(self) -> dict[str, Any] | None:
        """The accepted one, if any was."""
        rounds = self.details["rounds"] if self.has_rounds else []
        return rounds[-1] if rounds else None


def listed(reading: Reading, runs: list[Run]) -> list[Listed]:
    if reading.kind == "search":
        names = {mutant.sha: name_of(mutant) for mutant in reading.mutants.values()}
    else:  # evolve eval notes what its agents were called
        names = {key: name for name, key in reading.journal.fact("agents", {}).items()}
    return [
        Listed(
            id=run.id,
            split=run.split,
            agent=names.get(run.agent, run.agent[:10]),
            edits=run.edits,
            item=run.item,
            title=reading.title(run.item),
            score=None if run.score is None else reading.shown(run.score),
            outcomes=reading.outcomes(run),
            usd=run.usd,
        )
        for run in runs
    ]


def trajectory(reading: Reading, number: int) -> Trajectory:
    if not 0 < number <= (last := reading.evaluations.last_id()):
        raise EvolveError(f"{reading.folder.path} has no run {number}: --runs lists its {last:,}")
    whole = reading.evaluations[number]
    if whole.status == "started":
        raise EvolveError(f"run {number} has not finished: --runs lists those that have")
    [run] = listed(reading, [reading.evaluations.run(number)])
    left_out = whole.summary.get("removed", "") if reading.kind == "dataset" else ""
    has_rounds = reading.has_rounds and "rounds" in whole.details
    trace = whole.trace or (json.dumps(whole.details, indent=2, ensure_ascii=False) if whole.details else "")
    return Trajectory(
        run, transcript(whole.details) if has_rounds else trace, whole.details, has_rounds, left_out
    )
