"""`evolve run -m`: Hydra's sweeper chooses the jobs, and its launcher runs them within one budget."""

import json
import math
import os
import signal
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from hydra.core.utils import JobReturn, JobStatus

from evolve.app.compose import quoted
from evolve.errors import EvolveError, Interrupted
from evolve.models.secrets import redact
from evolve.population.folder import Folder
from evolve.report.summary import summarise
from evolve.report.terminal import dollars, tell
from evolve.search.settings import ONE_GATE
from evolve.sweep.jobs import Manifest, is_sweep, read_job
from evolve.sweep.plan import Checker, Planned, register
from evolve.sweep.plugins import jobs_at_once, open_sweeper
from evolve.sweep.shares import caps_of, divide_dollars, endpoint_limits, is_due, total_budget
from evolve.sweep.space import Space
from evolve.sweep.worker import STOP, Worker


def run_sweep(overrides: Sequence[str], config_dirs: Sequence[Path]) -> tuple[Path, dict[str, str]]:
    """Returns the sweep's folder, and what went wrong in each job that failed."""
    space = Space(overrides, config_dirs)
    checker = Checker(space)
    known = [checker.check(job) for job in space.known_jobs()]
    sweep = known[0].config.folder
    if any(job.config.folder != sweep for job in known):
        raise EvolveError("the jobs would go into different folders: add name=NAME")
    worker = Worker(sweep.resolve(), space.config_dirs, f"EVOLVE_SWEEP_{uuid.uuid4().hex}")
    sweeper: Any = open_sweeper(space, worker)
    owner = getattr(sweeper, "sweeper", sweeper)  # plugins keep their launcher one level down
    with _sole_use(sweep), _exported(worker.variable, json.dumps(space.fixed)), _stop_on_signals():
        launcher = owner.launcher = BudgetedLauncher(sweep, space, checker, worker, owner.launcher)
        tell(total_budget(known, space.size, space.is_grid, "budget.usd" in space.axes))
        if "selection.temperature" in space.axes and (idle := sum(map(_has_one_parent, known))):
            tell(
                f"Temperature cannot matter in {idle} of {len(known)} jobs: within {ONE_GATE} evaluations, "
                "search=pooled holds one gate, at its end, so the baseline is the only parent."
            )
        try:
            sweeper.sweep(space.arguments)
        except ValueError:  # Optuna, when no trial at all has a value
            if not launcher.failures:
                raise
    return sweep, launcher.failures


def _has_one_parent(job: Planned) -> bool:
    caps, search = job.config.caps, job.config.search
    by_iterations = (caps.iterations or math.inf) * (search.minibatch + 1)
    return (
        search.method == "pooled"
        and min((caps.evaluations or math.inf) * job.search_share, by_iterations) <= ONE_GATE
    )


class BudgetedLauncher:
    """Wraps Hydra's launcher. Plans each batch, launches what is due, and answers with objectives."""

    def __init__(self, sweep: Path, space: Space, checker: Checker, worker: Worker, launcher: Any) -> None:
        self.failures: dict[str, str] = {}
        self._sweep, self._space, self._checker = sweep, space, checker
        self._worker, self._launcher = worker, launcher
        self._manifest = Manifest.read(sweep)
        self._at_once = jobs_at_once(space.hydra_config.hydra.launcher)
        if running := [entry.name for entry in self._manifest.jobs if _is_running(sweep / entry.name)]:
            raise EvolveError(f"{sweep / running[0]} is still running: wait for it, or stop it")

    def launch(self, job_overrides: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        jobs, space = [self._checker.check(each) for each in job_overrides], self._space
        register(jobs, self._manifest, self._sweep, space)
        distinct = list({job.entry.name: job for job in jobs}.values())
        divide_dollars(distinct, self._manifest, self._sweep, 0 if space.is_grid else space.size)
        self._manifest.write(self._sweep)
        due = [job for job in distinct if is_due(job, self._sweep)]
        tell(f"{len(due)} to run, {len(distinct) - len(due)} finished already.{_shares(due)}")
        # Each running job needs at least one of an endpoint's slots.
        slots = min(limit for job in jobs for limit in endpoint_limits(job).values())
        step = slots if self._at_once > slots else len(jobs)
        for start in range(0, len(due), step):
            self._launch(due[start : start + step])
        objectives = {job.entry.name: self._objective(job) for job in distinct}
        return [
            JobReturn(status=JobStatus.COMPLETED, _return_value=objectives[job.entry.name]) for job in jobs
        ]

    def _objective(self, job: Planned) -> float | None:
        state = read_job(self._sweep, job.entry, [])
        if state.finished:
            self._note(job, summarise(Folder(self._sweep / job.entry.name)).trouble)
        return state.validation

    def _note(self, job: Planned, trouble: str | None) -> None:
        if trouble:
            self.failures[job.entry.name] = trouble
            tell(f"{job.entry.name} failed: {trouble}")

    def _launch(self, jobs: Sequence[Planned]) -> None:
        width = min(self._at_once, len(jobs))
        self._worker.launch, self._worker.alone = uuid.uuid4().hex, width == 1
        self._worker.control_file.write_text(self._worker.launch)
        try:
            returns = self._launcher.launch([_overrides(job, width) for job in jobs], initial_job_idx=0)
            troubles = [each.return_value for each in returns]
        except KeyboardInterrupt:
            self._worker.control_file.write_text(STOP)
            raise
        except Exception as error:  # a process died, and a launcher gives up on the whole batch
            if len(jobs) > 1:
                self._recover(jobs)
                return
            troubles = [redact(f"its process failed: {' '.join(str(error).split())[:300]}")]
        for job, trouble in zip(jobs, troubles, strict=True):
            self._note(job, trouble)

    def _recover(self, jobs: Sequence[Planned]) -> None:
        """Any job that had begun may be the cause, so each of those goes on alone."""
        tell("A job's process died. Once the others have stopped, the unfinished jobs go on.")
        self._worker.control_file.write_text("")
        for job in jobs:
            _is_running(self._sweep / job.entry.name, wait=True)
        due = [job for job in jobs if is_due(job, self._sweep)]
        suspects = [job for job in due if (self._sweep / job.entry.name).exists()] or due
        for job in suspects:
            self._launch([job])
        if rest := [job for job in due if job not in suspects]:
            self._launch(rest)


def _overrides(job: Planned, width: int) -> list[str]:
    return [
        *job.overrides,
        f"name={quoted(f'{job.config.name}/{job.entry.name}')}",
        *(f"budget.{name}={json.dumps(cap)}" for name, cap in caps_of(job)),
        *(f"models.{role}.concurrency={most // width}" for role, most in endpoint_limits(job).items()),
    ]


def _shares(jobs: Sequence[Planned]) -> str:
    shares = dict.fromkeys(dollars(job.entry.usd) for job in jobs if job.entry.usd)
    return f" Each may spend {' or '.join(shares)}." if shares else ""


def _is_running(population: Path, *, wait: bool = False) -> bool:
    if not population.exists():
        return False
    try:
        with FileLock(population / "lock", blocking=wait):
            return False
    except Timeout:
        return True


@contextmanager
def _sole_use(sweep: Path) -> Iterator[None]:
    ours = ("hydra", "lock")
    if sweep.exists() and not is_sweep(sweep) and any(path.name not in ours for path in sweep.iterdir()):
        raise EvolveError(f"{sweep} holds other files and is no sweep: choose another name")
    (sweep / "hydra").mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(sweep / "lock").acquire(blocking=False)
    except Timeout:
        raise EvolveError(f"{sweep} is running already: wait for it, or choose another name") from None
    with lock:
        yield


@contextmanager
def _exported(name: str, value: str) -> Iterator[None]:
    os.environ[name] = value
    try:
        yield
    finally:
        del os.environ[name]


@contextmanager
def _stop_on_signals() -> Iterator[None]:
    """SIGTERM would end this process at once, and leave the jobs spending."""

    def stop(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    previous = signal.signal(signal.SIGTERM, stop)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        raise Interrupted(next(iter(interrupt.args), signal.SIGINT)) from None
    finally:
        signal.signal(signal.SIGTERM, previous)
