"""Runs candidates on one machine: the driver, or a worker of a cluster."""

import os
import tarfile
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from evolve.errors import Unresolved
from evolve.tasks.command.checkout import Checkout
from evolve.tasks.command.interpreter import find_interpreter
from evolve.tasks.command.memory import memory_share
from evolve.tasks.command.process import Finished, Limits, run_process
from evolve.tasks.command.sandbox import CHECKOUT, ITEM, MEMORY_FOLDERS, Sandbox
from evolve.tasks.command.settings import CommandSettings

MOST_ITEM_BYTES = 100_000  # in a variable; Linux allows 128 KiB
_PASSED_ON = ("LANG", "LC_ALL", "TZ", "LD_LIBRARY_PATH", "OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES")
# If the machine runs out of memory between two measurements, Linux ends the command and not the search.
_KILL_FIRST = "{ echo 1000 > /proc/self/oom_score_adj; } 2> /dev/null"
# The inner shell is not process 1, so signals reach it.
_SHELL = ("/bin/sh", "-c", f'{_KILL_FIRST}; /bin/sh -c "$0"; exit $?')


@dataclass(frozen=True)
class Setup:
    """All that a machine needs besides the snapshot."""

    settings: CommandSettings  # with absolute paths
    editable: list[str]  # the snapshot's files that candidates replace
    hidden: list[Path]
    variables: dict[str, str]
    concurrency: int = 1
    cpus: float = 0  # reserved for each run on a cluster,
    gpus: float = 0  # so that fewer than `concurrency` may fit on one node

    def limits(self) -> Limits:
        """On the machine that runs the command."""
        settings, gpus = self.settings, len(list(Path("/dev").glob("nvidia[0-9]*")))
        fitting = [
            had // each for had, each in ((os.cpu_count(), self.cpus), (gpus, self.gpus)) if had and each
        ]
        share = memory_share(max(min([self.concurrency, *fitting]), 1))
        memory = int(settings.memory_gb * 1e9) if settings.memory_gb else share
        return Limits(settings.timeout, memory, MEMORY_FOLDERS if settings.sandbox else ())


@dataclass(frozen=True)
class Job:
    files: Mapping[str, str]
    item: str
    split: str
    seed: int


@dataclass(frozen=True)
class Run:
    finished: Finished
    tampered: list[str]


class Runner:
    """Safe to call from several threads."""

    def __init__(self, setup: Setup, snapshot: IO[bytes]) -> None:
        self._setup, self._python, self._limits = setup, find_interpreter(), setup.limits()
        self._temporary = tempfile.TemporaryDirectory(prefix="evolve-", ignore_cleanup_errors=True)
        self._scratch = Path(self._temporary.name)
        self._sandbox = None
        if setup.settings.sandbox:
            self._sandbox = Sandbox(setup.settings, self._python.folders, [*setup.hidden, self._scratch])
        self._original = self._scratch / "original"
        with tarfile.open(fileobj=snapshot) as archive:
            archive.extraction_filter = _as_own
            archive.extractall(self._original)
        self._executable = {name for name in setup.editable if os.access(self._original / name, os.X_OK)}
        self._sources = [".", *["src"] * any(self._original.glob("src/*/__init__.py"))]
        for name in setup.editable:
            (self._original / name).unlink()
        # A checkout that has held a validation or test item never serves a training run.
        self._idle: dict[bool, list[Checkout]] = {True: [], False: []}
        self._stop = threading.Event()

    def run(self, job: Job) -> Run:
        idle = self._idle[job.split == "train"]
        try:
            checkout = self._take(idle)
            checkout.lay(job.files, self._executable)
            checkout.item.write_bytes(job.item.encode())
            finished = self._execute(checkout, job)
        except OSError as error:
            raise Unresolved(f"the command could not be started: {error}") from None
        try:
            tampered = checkout.sweep()
            reusable = not tampered and finished.status is not None
        except (OSError, RecursionError) as error:
            tampered, reusable = [f"the checkout, past cleaning ({error})"], False
        if reusable:
            idle.append(checkout)
        else:
            checkout.discard()
        return Run(finished, tampered)

    def stop(self) -> None:
        """End the commands that are running."""
        self._stop.set()

    def close(self) -> None:
        self._temporary.cleanup()

    def _take(self, idle: list[Checkout]) -> Checkout:
        try:
            return idle.pop()
        except IndexError:
            return Checkout(self._original, self._scratch)

    def _execute(self, checkout: Checkout, job: Job) -> Finished:
        settings, sandbox = self._setup.settings, self._sandbox
        top, item = (CHECKOUT, ITEM) if sandbox else (checkout.path, checkout.item)
        env = {
            **{name: os.environ[name] for name in _PASSED_ON if name in os.environ},
            "HOME": "/tmp" if sandbox else str(Path.home()),
            "PATH": self._python.search_path,
            # Or a repository installed with `pip install -e` would be imported in place of the candidate.
            "PYTHONPATH": os.pathsep.join(str(top / folder) for folder in self._sources),
            "PYTHONUNBUFFERED": "1",  # a run that is cut short still leaves a trace
            **self._setup.variables,
            "EVOLVE_ITEM_FILE": str(item),
            "EVOLVE_SPLIT": job.split,
            "EVOLVE_SEED": str(job.seed),
        }
        if fits_a_variable(job.item):
            env["EVOLVE_ITEM"] = os.fsdecode(job.item.encode())  # UTF-8 in any locale
        before = sandbox.around(checkout.path, checkout.item) if sandbox else []
        arguments = [*before, *_SHELL, settings.command or ""]
        return run_process(arguments, checkout.path, env, self._limits, self._stop)


def fits_a_variable(item: str) -> bool:
    return len(item.encode()) <= MOST_ITEM_BYTES and "\0" not in item


def _as_own(member: tarfile.TarInfo, folder: str) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
    member.mode = member.mode & 0o755 | 0o600
    return member
