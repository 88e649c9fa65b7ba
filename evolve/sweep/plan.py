"""Checks a sweep's jobs, and gives each its population: the one it had before, if it had one."""

import json
import re
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from evolve.app.compose import load, validate
from evolve.app.config import Config
from evolve.app.run import problem_of
from evolve.app.search import search_share
from evolve.app.workspace import MAY_CHANGE, without_secrets
from evolve.errors import EvolveError
from evolve.journal import digest
from evolve.models.roster import Roster
from evolve.models.settings import ModelSettings
from evolve.nested import flatten
from evolve.sweep.compare import shown
from evolve.sweep.jobs import Entry, Manifest, read_job
from evolve.sweep.space import Space
from evolve.sweep.worker import RECHECK_SHARE
from evolve.tasks.problem import Problem

_NOT_IN_PROBLEM = {"name", "seed", "selection", "gate", "budget", "default_budget"}
_LONGEST_VALUE, _LONGEST_NAME = 40, 150


@dataclass
class Planned:
    overrides: list[str]  # the swept ones
    config: Config
    models: Mapping[str, ModelSettings]
    entry: Entry
    search_share: float  # of its budget; the rest is for its figures


class Checker:
    """Finds what would stop a job, short of calling a model. Documents are read once, not once a job."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._jobs: dict[tuple[str, ...], Planned] = {}
        self._problems: dict[str, Problem] = {}

    def check(self, overrides: Sequence[str]) -> Planned:
        if (key := tuple(overrides)) not in self._jobs:
            try:
                self._jobs[key] = self._check(list(overrides))
            except EvolveError as error:
                raise EvolveError(f"{error} (in the job {' '.join(overrides)}; it has not run)") from None
        return self._jobs[key]

    def _check(self, overrides: list[str]) -> Planned:
        composed = load([*self._space.fixed, *overrides], self._space.config_dirs)
        config = validate(composed, self._space.config_dirs)
        if (key := config.model_dump_json(exclude=_NOT_IN_PROBLEM)) not in self._problems:
            self._problems[key] = replace(problem_of(config), values={}, review=None)  # drop the texts
        problem = self._problems[key]
        share = search_share(config, problem, RECHECK_SHARE)
        models = Roster(config.models_for([*problem.roles, "analyzer", "implementer"]), config.caps).models
        contents = dict(problem.contents)
        if config.agent and not problem.agent.commit:
            contents["agent"] = digest(json.dumps(dict(problem.agent.files), sort_keys=True))
        settings = config.model_dump(mode="json") | {"budget": config.caps.model_dump()}
        choices = {
            group: option for group, option in composed.hydra.runtime.choices.items() if "/" not in group
        }
        entry = Entry(name="", settings=without_secrets(settings), choices=choices, contents=contents)
        return Planned(overrides, config, models, entry, share)


def register(jobs: Sequence[Planned], manifest: Manifest, sweep: Path, space: Space) -> None:
    """Names each job and enters it in the manifest, unless it could not be compared with earlier ones."""
    begun = [entry for entry in manifest.jobs if read_job(sweep, entry, []).evaluations]
    if begun and ("budget.usd" in manifest.axes) != ("budget.usd" in space.axes):
        raise EvolveError(
            f"budget.usd is a cap for each job when it is swept and for all jobs when not, and {sweep} began "
            "the other way: do as before, or choose another name"
        )
    manifest.axes = list(dict.fromkeys([*(manifest.axes if begun else []), *space.axes]))
    manifest.typed = list(dict.fromkeys([*manifest.typed, *space.typed]))
    if begun:
        _require_comparable([job.entry for job in jobs], begun, manifest, sweep)
    kept = [entry for entry in manifest.jobs if (sweep / entry.name).exists()]
    entries = {_identity(entry, manifest.axes): entry for entry in kept}
    for job in jobs:
        identity = _identity(job.entry, manifest.axes)
        if before := entries.get(identity):
            job.entry.name, job.entry.usd = before.name, before.usd
        else:
            job.entry.name = _name(job.entry, manifest.axes, {each.name.lower() for each in entries.values()})
        entries[identity] = job.entry
    for job in jobs:  # a value that is listed twice makes one job
        job.entry = entries[_identity(job.entry, manifest.axes)]
    manifest.jobs = list(entries.values())


def _require_comparable(
    new: Sequence[Entry], begun: Sequence[Entry], manifest: Manifest, sweep: Path
) -> None:
    earlier = {_identity(entry, manifest.axes): entry for entry in begun}
    pairs = [
        (_held(old), _held(each)) for each in new if (old := earlier.get(_identity(each, manifest.axes)))
    ]
    if not pairs:  # then only typed keys can be compared, since a swept group changes many others
        keys = [key for key in manifest.typed if key not in manifest.axes]
        keys = [key for key in keys if key in ("documents", "agent") or not _may_change(key)]
        pairs = [({key: begun[0].value(key) for key in keys}, {key: new[0].value(key) for key in keys})]
    for before, now in pairs:
        for key in before:
            if now.get(key) != before[key]:
                raise EvolveError(
                    f"cannot continue {sweep}: {key} was {shown(before[key])} and is now "
                    f"{shown(now.get(key))}. Restore it, sweep over both values, or choose another name"
                )


def _identity(entry: Entry, axes: Sequence[str]) -> str:
    return json.dumps([entry.value(key) for key in sorted(axes)], sort_keys=True)


def _may_change(key: str) -> bool:
    return bool(MAY_CHANGE.fullmatch(key)) or key.endswith(".max_tokens") or key.startswith("generate.")


def _held(entry: Entry) -> dict[str, Any]:
    held = {key: value for key, value in flatten(entry.settings).items() if not _may_change(key)}
    return held | {f"the digest of `{key}`": value for key, value in entry.contents.items()}


def _name(entry: Entry, axes: Sequence[str], taken: Set[str]) -> str:
    """Safe in a shell and in a Hydra override, and distinct on a disk that ignores case."""
    values = {key: shown(entry.value(key)) for key in sorted(axes)}
    full = "_".join(f"{key}-{value}" for key, value in values.items()) or "job"
    short = "_".join(f"{key}-{value[-_LONGEST_VALUE:]}" for key, value in values.items()) or full
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", short).replace("..", "-")[:_LONGEST_NAME]
    is_plain = name == full and name.lower() not in taken
    return name if is_plain else f"{name}-{digest(_identity(entry, axes))[:8]}"
