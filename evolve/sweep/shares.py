"""Divides a sweep's dollars and endpoints among its jobs beforehand, so that no job can starve another."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from evolve.errors import EvolveError
from evolve.models.settings import BudgetSettings
from evolve.report.terminal import dollars
from evolve.sweep.compare import SIZES
from evolve.sweep.jobs import Entry, Job, Manifest, read_job
from evolve.sweep.plan import Planned

_UNTOUCHED = 0.5  # a job that has spent less of a smaller share has not yet been shaped by the larger
_ROUNDING = 1 + 1e-9


def divide_dollars(jobs: Sequence[Planned], manifest: Manifest, sweep: Path, trials: int = 0) -> None:
    """Sets each job's `usd`. `trials` is how many jobs there will be, where only some are known yet."""
    caps = {job.config.caps.usd for job in jobs}
    if "budget.usd" in manifest.axes or caps == {None}:
        for job in jobs:
            job.entry.usd = job.config.caps.usd
        return
    if len(caps) > 1:
        raise EvolveError("the jobs disagree about the sweep's dollar cap: give budget.usd")
    cap, now = caps.pop() or 0.0, {job.entry.name for job in jobs}
    states = {entry.name: read_job(sweep, entry, []) for entry in manifest.jobs}
    entries = [entry for entry in manifest.jobs if entry.name in now or states[entry.name].evaluations]
    weights = dict.fromkeys(states, 1.0) if trials else _weights(entries, manifest.axes)
    whole = max(sum(weights[entry.name] for entry in entries), trials)
    # Jobs that are added later get what the earlier ones had, or the comparison would be unfair.
    rate = max(cap - sum(state.usd for state in states.values() if not state.evaluations), 0) / whole
    if any(states[entry.name].usd > _UNTOUCHED * rate * weights[entry.name] for entry in entries):
        begun = [entry for entry in entries if states[entry.name].evaluations]
        rate = max([rate, *((entry.usd or states[entry.name].usd) / weights[entry.name] for entry in begun)])
    for job in jobs:
        job.entry.usd = rate * weights[job.entry.name]
    due = [job.entry.name for job in jobs if is_due(job, sweep)]
    spent = sum(state.usd for state in states.values())
    more = sum(max(rate * weights[name] - states[name].usd, 0) for name in due)
    if not rate or spent + more > cap * _ROUNDING:
        enough = math.ceil(100 * max(rate * whole, spent + more, spent + 0.01) / _ROUNDING) / 100
        raise EvolveError(
            f"{sweep} has spent {dollars(spent)}, and what is left of budget.usd={cap:g} cannot give "
            f"these jobs what earlier ones had: give budget.usd={enough:.2f}, or choose another name"
        )


def _weights(entries: Sequence[Entry], axes: Sequence[str]) -> dict[str, float]:
    """Equal, unless a budget is swept: a job with four times the evaluations gets four times the dollars."""
    for size in SIZES:
        weights = {entry.name: entry.value(f"budget.{size}") for entry in entries}
        if f"budget.{size}" in axes and all(weights.values()):
            return weights
    return {entry.name: 1.0 for entry in entries}


def caps_of(job: Planned) -> BudgetSettings:
    return job.config.caps.model_copy(update={"usd": job.entry.usd})


def is_due(job: Planned, sweep: Path) -> bool:
    """False if it has finished, and no cap has been raised since."""
    state = read_job(sweep, job.entry, [])
    return not state.finished or any(_raised(state, name, cap) for name, cap in caps_of(job))


def _raised(state: Job, name: str, cap: float | None) -> bool:
    return (cap or math.inf) > (state.caps.get(name) or math.inf) * _ROUNDING


def endpoint_limits(job: Planned) -> dict[str, int]:
    """For each role, the most calls that its endpoint may have in flight, from all jobs together."""
    given: dict[str, list[int]] = defaultdict(list)
    for model in job.models.values():
        given[model.endpoint] += [model.concurrency] if model.concurrency else []
    default = job.config.concurrency
    return {role: min(given[model.endpoint], default=default) for role, model in job.models.items()}


def total_budget(jobs: Sequence[Planned], size: int, is_grid: bool, usd_is_swept: bool) -> str:
    """The most that the whole sweep can use. Unless it is a grid, `jobs` are only its extremes."""
    totals: Counter[str] = Counter()
    for name in ("usd", *SIZES):
        if all(caps := [getattr(job.config.caps, name) for job in jobs]):
            shared = name == "usd" and not usd_is_swept
            totals[name] = max(caps) if shared else sum(caps) if is_grid else max(caps) * size
    usd = dollars(totals["usd"]) if "usd" in totals else "no dollar cap"
    others = [f"{totals[name]:,.0f} {name}" for name in SIZES if name in totals]
    return f"{size} jobs. Budget for all of them together: {', '.join([usd, *others])}."
