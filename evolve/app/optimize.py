"""`evolve.optimize`: the same search, for any scaffold that a Python function can score."""

import asyncio
import warnings
from collections.abc import Coroutine, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from evolve.app.compose import compose
from evolve.app.search import run_search
from evolve.errors import EvolveError, Interrupted
from evolve.population.agents import Agent, load_agent
from evolve.population.folder import Folder
from evolve.population.patch import PatchError, check_path
from evolve.population.repository import Repository
from evolve.report.progress import Watcher
from evolve.report.summary import NO_CHANGE, Summary, summarise
from evolve.tasks.function import (
    Caller,
    Evaluate,
    FunctionProposer,
    Propose,
    open_function_task,
)
from evolve.tasks.items import itemise
from evolve.tasks.problem import Problem


@dataclass(frozen=True)
class Result:
    files: dict[str, str]  # the best scaffold
    merges: int  # mutants that passed their gate,
    gates: int  # of this many
    improved: bool | None  # whether the test split shows a gain beyond noise; None without one
    summary: Summary  # every figure that `evolve run` prints


def optimize(
    agent: str | PathLike[str] | Mapping[str, str],
    evaluate: Evaluate,
    *,
    train: Iterable[Any],
    validation: Iterable[Any],
    test: Iterable[Any] | None = None,
    propose: Propose | None = None,
    population: str | PathLike[str] = "populations/optimize",
    overrides: Sequence[str] = (),
) -> Result:
    """Evolve `agent` to score higher under `evaluate`. The same call again resumes, or extends, the run.

    docs/own-task.md describes the functions and the overrides.
    """
    folder = Folder(Path(population).resolve())
    if any(each.partition("=")[0] in ("name", "populations") for each in overrides):
        raise EvolveError("optimize takes the run's folder as population=..., not as an override")
    config = compose(["task=function", *overrides])
    config = config.model_copy(update={"populations": folder.path.parent, "name": folder.path.name})
    assert config.task.kind == "function"
    splits = {"train": train, "validation": validation, "test": () if test is None else test}
    items, values, contents = itemise(splits, config.split.seed)
    # On a cluster, `concurrency` is the workers', and says nothing of whether `propose` is thread-safe.
    threads = ThreadPoolExecutor(config.concurrency if config.executor.kind == "local" else 1)
    call, goal = Caller(threads), config.task.goal
    problem = Problem(
        agent=_agent(agent),
        items=items,
        values=values,
        open_task=lambda session: open_function_task(evaluate, call, goal, config.executor),
        contents=contents,
        proposer=(lambda session: FunctionProposer(propose, call, session.journal)) if propose else None,
    )
    try:
        _wait_for(run_search(config, problem, Watcher()))
    except Interrupted as stop:
        raise KeyboardInterrupt(str(stop)) from None
    finally:
        threads.shutdown(wait=False, cancel_futures=True)  # Ctrl-C must not wait for a slow function
    summary = summarise(folder)
    if summary.trouble:
        raise EvolveError(summary.trouble)
    if summary.edits_changed_nothing:
        warnings.warn(NO_CHANGE, stacklevel=2)
    files = dict(Repository(folder.agent).files(summary.best.sha))
    tested = any(item.split == "test" for item in items)
    improved = bool(summary.test and summary.test["improved"]) if tested else None
    return Result(files, summary.merges, summary.gates, improved, summary)


def _agent(given: str | PathLike[str] | Mapping[str, str]) -> Agent:
    if not isinstance(given, Mapping):
        return load_agent(str(given))
    if not given or not all(isinstance(each, str) for each in (*given, *given.values())):
        raise EvolveError("the agent must map at least one path to its text")
    try:
        for path in given:
            check_path(path)
    except PatchError as error:
        raise EvolveError(str(error)) from None
    return Agent(dict(given))


def _wait_for(search: Coroutine[Any, Any, None]) -> None:
    """Inside a running event loop, as in a notebook, the search gets a thread and a loop of its own."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _wait_in_thread(search)
    return asyncio.run(search)


def _wait_in_thread(search: Coroutine[Any, Any, None]) -> None:
    loop = asyncio.new_event_loop()
    task = loop.create_task(search)
    try:
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(loop.run_until_complete, task).result()
            finally:
                loop.call_soon_threadsafe(task.cancel)  # an interrupted cell must not leave it spending
    finally:
        loop.close()
