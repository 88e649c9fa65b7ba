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

from evolve.app.config import Config
from evolve.app.items import command_items, itemise
from evolve.app.problem import Problem
from evolve.app.session import Session
from evolve.errors import EvolveError
from evolve.journal import Journal
from evolve.population.agents import Agent
from evolve.population.folder import Folder
from evolve.population.repository import Files, Repository
from evolve.prompts import shorten
from evolve.search.task import Trial
from evolve.tasking import gather_all
from evolve.tasks.cluster import connect
from evolve.tasks.command.editable import Editable
from evolve.tasks.command.runner import Job, Run, Runner, Setup, fits_a_variable
from evolve.tasks.command.scaffold import describe, notices_of, read_editable
from evolve.tasks.command.settings import CommandSettings
from evolve.tasks.command.snapshot import Listing, apply_command, list_repository
from evolve.tasks.command.task import CommandTask
from evolve.tasks.command.worker import run_on_worker
from evolve.tasks.function import Caller

SNAPSHOT = "repository.tar"  # in the population's folder


def command_problem(config: Config, given: CommandSettings) -> Problem:
    if not (config.agent and given.command and given.editable):
        raise EvolveError(
            'task=command needs agent=FOLDER, task.command="python eval.py" and task.editable=[src/*.py]'
        )
    root = Path(config.agent).expanduser().resolve()
    settings, editable = _absolute(config, given), Editable(given.editable, given.command)
    splits, notices = command_items(settings.items, config.split)
    items, values, contents = itemise(splits, config.split.seed)
    if not all(fits_a_variable(str(value)) for value in values.values()):
        notices.append("Some items are too long for EVOLVE_ITEM: the command must read EVOLVE_ITEM_FILE.")
    if files := _baseline_of(Folder(config.folder), root):
        listing = None
        notices.append(f"Continuing on the first run's snapshot: later changes to {root} take no part.")
    elif root.is_dir():
        listing = list_repository(root, settings.exclude, settings.items, [*settings.read, *settings.write])
        files = read_editable(listing, editable, settings)
        notices += notices_of(listing, editable)
    else:
        raise EvolveError(f"agent: there is no folder {root}")
    setup = Setup(settings, list(files), _hidden(config, settings, root), _variables(settings.env))
    training = splits["train"][: config.search.minibatch]

    @asynccontextmanager
    async def open_task(session: Session) -> AsyncIterator[CommandTask]:
        if listing:
            _begin(session, listing)
        snapshot = session.folder.path / SNAPSHOT
        fixed, goal = describe(snapshot, setup)
        with open_runner(config, setup, snapshot) as run:
            task = CommandTask(setup, editable, fixed, run, goal)
            if listing:
                await _require_a_score(task, files, training, config.concurrency)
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
def open_runner(config: Config, setup: Setup, snapshot: Path) -> Iterator[Callable[[Job], Awaitable[Run]]]:
    if config.executor.kind == "ray":
        with connect(config.executor) as cluster:
            # As a buffer, it is read in place from each node's object store, and not copied for every job.
            shared = cluster.share(pickle.PickleBuffer(snapshot.read_bytes()))
            yield partial(cluster.remote(run_on_worker, keep_workers=True), uuid.uuid4().hex, setup, shared)
        return
    with snapshot.open("rb") as archive:
        runner = Runner(setup, archive)
    with closing(runner), ThreadPoolExecutor(config.concurrency, "evolve") as threads:
        try:
            yield partial(Caller(threads), runner.run)
        finally:
            runner.stop()


def _absolute(config: Config, settings: CommandSettings) -> CommandSettings:
    paths = {key: [_located(path) for path in getattr(settings, key)] for key in ("items", "read", "write")}
    gpus = settings.gpus or (config.executor.kind == "ray" and config.executor.gpus > 0)
    return settings.model_copy(update={**paths, "gpus": gpus})


def _located(path: Path) -> Path:
    """Absolute, but a link stays the link that the command knows it as."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name


def _hidden(config: Config, settings: CommandSettings, root: Path) -> list[Path]:
    hidden = [
        path.resolve() for path in (root, config.populations, config.folder, Path.home(), *settings.items)
    ]
    for key, paths in (("read", settings.read), ("write", settings.write)):
        for path in paths:
            if path.resolve() in hidden:
                raise EvolveError(f"task.{key}: {path} is kept from the command; name only what it needs")
            if not path.exists() and config.executor.kind == "local":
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
        origin, commit = journal.fact("repository"), journal.rows("SELECT sha FROM mutants WHERE id = 0")
    if commit and origin != str(root):
        raise EvolveError(f"{folder.path} evolves {origin}: give that as agent=, or choose another name")
    return Repository(folder.agent).files(commit[0][0]) if commit else None


def _begin(session: Session, listing: Listing) -> None:
    listing.archive(session.folder.path / SNAPSHOT)
    session.journal.note("repository", str(listing.root))
    session.journal.note("apply", apply_command(listing.root))
    (session.folder.path / ".gitignore").write_text("*\n")  # it may lie inside the user's repository


async def _require_a_score(task: CommandTask, files: Files, items: Sequence[Any], concurrency: int) -> None:
    """Try the command before the population is founded, while a mistake can still be put right in place."""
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
