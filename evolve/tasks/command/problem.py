"""Sets up `task=command`: the user's repository, its snapshot, and where the command runs."""

import asyncio
import os
import pickle
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from evolve.documents import SplitSettings
from evolve.errors import EvolveError
from evolve.evaluation.task import Trial
from evolve.journal import Journal
from evolve.population.agents import Agent
from evolve.population.folder import Folder
from evolve.population.repository import Files, Repository
from evolve.prompts import shorten
from evolve.tasking import gather_all
from evolve.tasks.cluster import ExecutorSettings, connect
from evolve.tasks.command.editable import Editable
from evolve.tasks.command.interpreter import installed_modules
from evolve.tasks.command.item_access import ItemAccess
from evolve.tasks.command.items import DATA_ROWS_ONLY, began_with_every_row, command_items
from evolve.tasks.command.runner import Job, Run, Runner, Setup, fits_a_variable
from evolve.tasks.command.scaffold import describe, notices_of, read_editable
from evolve.tasks.command.settings import CommandSettings
from evolve.tasks.command.shadowing import Shadowing
from evolve.tasks.command.snapshot import Listing, apply_command, list_repository
from evolve.tasks.command.task import CommandTask
from evolve.tasks.command.worker import run_on_worker
from evolve.tasks.function import Caller
from evolve.tasks.items import itemise
from evolve.tasks.problem import Problem, Resources

SNAPSHOT = "repository.tar"  # in the population's folder


def command_problem(
    given: CommandSettings,
    *,
    agent: str | None,
    split: SplitSettings,
    executor: ExecutorSettings,
    folder: Folder,
    populations: Path,
    minibatch: int,
    concurrency: int,
) -> Problem:
    if not (agent and given.command and given.editable):
        raise EvolveError(
            'task=command needs agent=FOLDER, task.command="python eval.py" and task.editable=[src/*.py]'
        )
    root = Path(agent).expanduser().resolve()
    settings, editable = _absolute(given, executor), Editable(given.editable, given.command)
    splits, notices = command_items(settings.items, split, began_with_every_row(folder))
    items, values, contents = itemise(splits, split.seed)
    if not all(fits_a_variable(str(value)) for value in values.values()):
        notices.append("Some items are too long for EVOLVE_ITEM: the command must read EVOLVE_ITEM_FILE.")
    if files := _baseline_of(folder, root):
        listing = None
        notices.append(f"Continuing on the first run's snapshot: later changes to {root} take no part.")
    elif root.is_dir():
        listing = list_repository(root, settings.exclude, settings.items, [*settings.read, *settings.write])
        files = read_editable(listing, editable, settings)
        notices += notices_of(listing, editable)
    else:
        raise EvolveError(f"agent: there is no folder {root}")
    hidden = _hidden([root, populations, folder.path], settings, executor)
    reserved = (executor.cpus, executor.gpus) if executor.kind == "ray" else ()
    setup = Setup(settings, list(files), hidden, _variables(settings.env), concurrency, *reserved)
    item_access = ItemAccess(files, given.command)
    training = splits["train"][:minibatch]

    @asynccontextmanager
    async def open_task(resources: Resources) -> AsyncIterator[CommandTask]:
        if listing:
            _begin(resources, listing)
        snapshot = resources.folder.path / SNAPSHOT
        fixed, goal = describe(snapshot, setup, may_read_item=item_access.is_open)
        shadowing = Shadowing(snapshot, set(files), editable.named, installed_modules())
        with open_runner(setup, snapshot, executor, concurrency) as run:
            task = CommandTask(setup, editable, fixed, run, goal, item_access, shadowing)
            if listing:
                await _require_a_score(task, files, training, concurrency)
            yield task

    return Problem(
        agent=Agent(files),
        items=items,
        values=values,
        open_task=open_task,
        sections=("split",),
        contents=contents,
        notices=notices,
        lower_is_better=settings.lower_is_better,
    )


@contextmanager
def open_runner(
    setup: Setup, snapshot: Path, executor: ExecutorSettings, concurrency: int
) -> Iterator[Callable[[Job], Awaitable[Run]]]:
    if executor.kind == "ray":
        with connect(executor) as cluster:
            # As a buffer, it is read in place from each node's object store, and not copied for every job.
            shared = cluster.share(pickle.PickleBuffer(snapshot.read_bytes()))
            yield partial(cluster.remote(run_on_worker, keep_workers=True), uuid.uuid4().hex, setup, shared)
        return
    with snapshot.open("rb") as archive:
        runner = Runner(setup, archive)
    with closing(runner), ThreadPoolExecutor(concurrency, "evolve") as threads:
        try:
            yield partial(Caller(threads), runner.run)
        finally:
            runner.stop()


def _absolute(settings: CommandSettings, executor: ExecutorSettings) -> CommandSettings:
    paths = {key: [_located(path) for path in getattr(settings, key)] for key in ("items", "read", "write")}
    gpus = settings.gpus or (executor.kind == "ray" and executor.gpus > 0)
    return settings.model_copy(update={**paths, "gpus": gpus})


def _located(path: Path) -> Path:
    """Absolute, but a link stays the link that the command knows it as."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _hidden(folders: Sequence[Path], settings: CommandSettings, executor: ExecutorSettings) -> list[Path]:
    hidden = [path.resolve() for path in (*folders, Path.home(), *settings.items)]
    for key, paths in (("read", settings.read), ("write", settings.write)):
        for path in paths:
            if path.resolve() in hidden:
                raise EvolveError(f"task.{key}: {path} is kept from the command; name only what it needs")
            if not path.exists() and executor.kind == "local":
                raise EvolveError(f"task.{key}: there is no {path}")
    return [path for path in hidden if path != Path("/")]


def _variables(names: Sequence[str]) -> dict[str, str]:
    if unset := [name.partition("=")[0] for name in names if name not in os.environ]:
        raise EvolveError(f"task.env lists the names of variables, and {unset[0]} is not set: export it")
    return {name: os.environ[name] for name in names}


def _baseline_of(folder: Folder, root: Path) -> Files | None:
    """The editable files of a search that has begun."""
    if not (folder.path / SNAPSHOT).exists():
        return None
    with closing(Journal(folder.journal)) as journal:
        origin, baseline = journal.fact("repository"), journal.mutants.baseline()
    if baseline and origin != str(root):
        raise EvolveError(f"{folder.path} evolves {origin}: give that as agent=, or choose another name")
    return Repository(folder.agent).files(baseline.sha) if baseline else None


def _begin(resources: Resources, listing: Listing) -> None:
    listing.archive(resources.folder.path / SNAPSHOT)
    resources.journal.note(DATA_ROWS_ONLY, True)
    resources.journal.note("repository", str(listing.root))
    resources.journal.note("apply", apply_command(listing.root))
    (resources.folder.path / ".gitignore").write_text("*\n")  # it may lie inside the user's repository


async def _require_a_score(task: CommandTask, files: Files, items: Sequence[Any], concurrency: int) -> None:
    """Try the command before the baseline is stored, while a mistake can still be put right in place."""
    slots, traces = asyncio.Semaphore(concurrency), []

    async def scores(item: Any) -> bool:
        async with slots:
            outcome = await task.evaluate(files, Trial(0, "trial", item, "train", 0))
        traces.append(outcome.trace)
        return outcome.score is not None

    if not (await scores(items[0]) or any(await gather_all(map(scores, items[1:])))):
        raise EvolveError(
            f"the command fails on all {len(items)} items tried. It sees no file that git ignores, nothing "
            "outside the repository and no network, unless task.read, task.env or task.network allow it.\n"
            + shorten(traces[0], 1500)
        )
