"""Which of a sweep's settings did best on validation, and whether the seeds bear that out."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from evolve.evaluation.statistics import LEAST_SEEDS, Spread, bounds, differ, measuring_noise
from evolve.report.terminal import dollars
from evolve.sweep.jobs import Job, Manifest, read_job

SEEDS = ("seed", "split.seed")  # jobs that differ only in these are repeats of one setting
SIZES = ("evaluations", "tokens", "iterations", "minutes")  # the caps that hold for each job
_LEAST_SHARED_ITEMS = 3
_SHORT = 0.6  # of budget.evaluations; a job with nothing to test still uses more


@dataclass
class Group:
    """The jobs of one setting. `validation` is in the task's own units; a positive gain is always better."""

    values: dict[str, Any]
    jobs: list[str]
    validation: Spread | None
    test_gain: Spread | None
    merges: float  # this and the next two are means for a job
    evaluations: float
    usd: float
    draws_with_choice: float  # the share of parent draws in which temperature could matter
    behind: bool = False  # shown to be worse than the first

    @property
    def label(self) -> str:
        return " ".join(f"{key}={shown(value)}" for key, value in self.values.items()) or "all jobs"


@dataclass(frozen=True)
class Ranking:
    path: str
    axes: list[str]  # without the seeds
    groups: list[Group]  # best first
    jobs: list[Job]
    winner: dict[str, Any] | None
    verdict: str
    notes: list[str]
    simulated: bool
    lower_is_better: bool


def compare(sweep: Path) -> Ranking:
    manifest = Manifest.read(sweep)
    jobs = [read_job(sweep, entry, manifest.axes) for entry in manifest.jobs]
    measured = [job for job in jobs if job.scores]
    sign = -1 if any(job.lower_is_better for job in jobs) else 1
    obstacle = _put_on_same_items(measured)
    if len({job.referee for job in measured}) > 1:
        obstacle = "the task, domain, solvers or judge differ, so the scores do not measure the same thing"
    unswept = [name for name in SIZES if f"budget.{name}" not in manifest.axes]
    if len({tuple(map(job.caps.get, unswept)) for job in measured}) > 1:
        obstacle = "the jobs had different budgets; repeat the command with every value, to even them out"
    axes = [key for key in manifest.axes if key not in SEEDS]
    by_setting = defaultdict(list)
    for job in jobs:
        by_setting[json.dumps([job.values[key] for key in axes])].append(job)
    groups = [_group(members, axes, sign) for members in by_setting.values()]
    groups.sort(key=lambda group: -sign * group.validation.mean if group.validation else math.inf)
    winner, verdict = _judge([group for group in groups if group.validation], obstacle)
    notes, simulated = list(_notes(jobs, axes)), any(job.simulated for job in jobs)
    return Ranking(str(sweep), axes, groups, jobs, winner, verdict, notes, simulated, sign < 0)


def _put_on_same_items(jobs: Sequence[Job]) -> str | None:
    """Averages each job over the items that all with its split were run on, or says why not."""
    by_split = defaultdict(list)
    for job in jobs:
        by_split[job.values.get("split.seed")].append(job)
    for peers in by_split.values():
        shared = set.intersection(*(set(job.scores) for job in peers))
        if len(shared) < min(_LEAST_SHARED_ITEMS, max(len(job.scores) for job in peers)):
            return "the jobs were validated on different items"
        for job in peers:
            job.scores = {item: job.scores[item] for item in sorted(shared)}
            job.validation = fmean(job.scores.values())
    return None


def _group(jobs: Sequence[Job], axes: Sequence[str], sign: int) -> Group:
    scores = [sign * job.validation for job in jobs if job.validation is not None]
    gains = [job.test_gain for job in jobs if job.test_gain is not None]
    noise = measuring_noise([job.scores for job in jobs])  # coarse scores often agree by chance
    counted = [job for job in jobs if job.finished] or jobs
    low, high = bounds([sign * score for job in jobs for score in job.scores.values()])
    return Group(
        values={key: jobs[0].values[key] for key in axes},
        jobs=[job.name for job in jobs],
        validation=Spread.of(scores, noise, (low, high)) if scores else None,
        test_gain=Spread.of(gains, within=(low - high, high - low)) if gains else None,
        merges=fmean(job.merges for job in counted),
        evaluations=fmean(job.evaluations for job in counted),
        usd=fmean(job.usd for job in counted),
        draws_with_choice=sum(job.draws_with_choice for job in jobs) / (sum(job.draws for job in jobs) or 1),
    )


def _judge(ranked: Sequence[Group], obstacle: str | None) -> tuple[dict[str, Any] | None, str]:
    """Marks the groups that are behind the first. Any pair could have come out on top, so all are counted."""
    if len(ranked) < 2:
        return None, "Nothing to rank: fewer than two settings have a finished job."
    if obstacle:
        return None, f"No winner: {obstacle}."
    first, *others = ranked
    for group in others:
        assert first.validation and group.validation
        group.behind = differ(first.validation, group.validation, among=len(ranked))
    if not (close := [group for group in others if not group.behind]):
        return first.values, f"Winner: {first.label}, ahead of every other setting by more than noise."
    if any(len(group.validation.values) < LEAST_SEEDS for group in (first, *close) if group.validation):
        return None, f"No winner: it takes at least {LEAST_SEEDS} seeds of a setting to tell; add seed=0,1,2."
    return None, f"No winner: the first setting is within noise of {len(close)} of the other {len(others)}."


def _notes(jobs: Sequence[Job], axes: Sequence[str]) -> Iterator[str]:
    finished = [job for job in jobs if job.finished]
    if unmeasured := sum(job.validation is None for job in jobs):
        yield f"{unmeasured} of {len(jobs)} jobs have no validation figure yet, and are left out."
    if untested := sum(job.test_gain is None for job in finished):
        yield f"{untested} finished jobs have no test figure."
    if short := sum(job.evaluations < _SHORT * (job.caps.get("evaluations") or 0) for job in finished):
        yield f"{short} jobs stopped well short of budget.evaluations: at another cap, or out of ideas."
    if "selection.temperature" in axes and (idle := sum(not job.draws_with_choice for job in finished)):
        yield f"In {idle} of {len(finished)} jobs, one candidate all but won every draw of a parent."


def shown(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def cells(ranking: Ranking) -> tuple[list[str], list[list[str]]]:
    """A table's header and rows."""

    def figures(spread: Spread | None, sign: str = "") -> list[str]:
        known = spread and 0 < spread.error < math.inf
        interval = f"{spread.low:{sign}.3f} to {spread.high:{sign}.3f}" if spread and known else "-"
        return [f"{spread.mean:{sign}.3f}" if spread else "-", interval]

    header = [*ranking.axes, "seeds", "validation", "95% interval", "behind", "test gain", "95% interval"]
    rows = [
        [
            *map(shown, group.values.values()),
            str(len(group.validation.values) if group.validation else 0),
            *figures(group.validation),
            "yes" if group.behind else "",
            *figures(group.test_gain, "+"),
            f"{group.merges:.1f}",
            f"{group.evaluations:,.0f}",
            dollars(group.usd),
        ]
        for group in ranking.groups
    ]
    return [*header, "merges", "evaluations", "dollars"], rows
