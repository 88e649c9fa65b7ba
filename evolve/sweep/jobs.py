"""A sweep on disk: the list of its jobs, and how each stands."""

import difflib
import json
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ValidationError

from evolve.errors import EvolveError
from evolve.journal import Journal, digest
from evolve.journal.phase import phase_of
from evolve.population.folder import Folder

MANIFEST = "sweep.json"
_REFEREES = ("verifier", "weak", "strong", "judge")


class Entry(BaseModel):
    name: str  # of its population, inside the sweep's folder
    settings: dict[str, Any]  # as asked for, with no secrets
    choices: dict[str, Any]  # each config group's option
    contents: dict[str, str]  # digests of the files that it depends on
    usd: float | None = None  # its part of the sweep's dollars

    def value(self, key: str) -> Any:
        if key in self.choices:
            return self.choices[key]
        found: Any = self.settings
        for part in key.split("."):
            found = found.get(part) if isinstance(found, dict) else None
        return found


class Manifest(BaseModel):
    axes: list[str] = []  # every key that any command has swept
    typed: list[str] = []  # and every key that one has set
    jobs: list[Entry] = []

    @classmethod
    def read(cls, sweep: Path) -> "Manifest":
        try:
            return cls.model_validate_json((sweep / MANIFEST).read_bytes()) if is_sweep(sweep) else cls()
        except ValidationError:
            raise EvolveError(f"{sweep / MANIFEST} is damaged: restore it, or choose another name") from None

    def write(self, sweep: Path) -> None:
        draft = sweep / f"{MANIFEST}.new"
        draft.write_text(self.model_dump_json(indent=1), encoding="utf-8")
        draft.replace(sweep / MANIFEST)


@dataclass
class Job:
    """Scores are the journal's: higher is better."""

    name: str
    values: dict[str, Any]  # of the swept keys
    finished: bool = False
    validation: float | None = None  # the best agent, run afresh
    test_gain: float | None = None  # best against baseline; 0 if they are the same agent
    merges: int = 0
    evaluations: int = 0  # a proposed edit counts as one, as in the budget
    usd: float = 0.0
    draws: int = 0
    draws_with_choice: int = 0
    caps: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, float] = field(default_factory=dict)  # what `validation` averages, by item
    referee: str = ""  # equal for jobs whose scores mean the same
    simulated: bool = False
    lower_is_better: bool = False


def is_sweep(path: Path) -> bool:
    return (path / MANIFEST).is_file()


def find_sweep(name: str, populations: Path = Path("populations")) -> Path:
    """By name, or by path."""
    for path in (populations / name, Path(name)):
        if is_sweep(path):
            return path
        if Folder(path).journal.exists():
            raise EvolveError(f"{name} is a single run, and `evolve run -m` makes a sweep: try evolve log")
    names = [manifest.parent.name for manifest in populations.glob(f"*/{MANIFEST}")]
    near = difflib.get_close_matches(name, names, cutoff=0.4)
    raise EvolveError(f"there is no sweep {name}" + (f"; did you mean {' or '.join(near)}?" if near else ""))


def read_job(sweep: Path, entry: Entry, axes: list[str]) -> Job:
    job, folder = Job(entry.name, {key: entry.value(key) for key in axes}), Folder(sweep / entry.name)
    if not folder.journal.exists() or not folder.config.exists():  # the config is written last
        return job
    with Journal.snapshot(folder.journal) as journal:
        phase = phase_of(journal)
        job.evaluations = journal.evaluations.count_finished() + journal.edits.count_paid()
        job.usd, job.merges = journal.calls.cost().usd, journal.mutants.count_merged()
        job.draws, job.draws_with_choice = len(journal.iterations), journal.iterations.count_with_choice()
        job.caps, job.referee = phase.caps, _referee(journal)
        job.simulated = journal.fact("simulated", False)
        job.lower_is_better = journal.fact("lower is better", False)
        if phase.finished:
            best = journal.fact("best", 0)
            job.finished, job.scores = True, journal.fact(f"recheck/{best}", {})
            job.validation = fmean(job.scores.values()) if job.scores else None
            if phase.test:
                job.test_gain = phase.test["gain"]["mean"]
            elif not best:
                job.test_gain = 0.0
    return job


def _referee(journal: Journal) -> str:
    settings = journal.fact("settings")
    models = {
        role: [
            model.get(key) for key in ("model", "temperature", "reasoning_effort", "max_tokens", "extra_body")
        ]
        for role, model in settings["models"].items()
        if role in _REFEREES
    }
    return digest(json.dumps([models, settings["task"], settings.get("domain")], sort_keys=True))
