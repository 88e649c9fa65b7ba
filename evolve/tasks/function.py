"""A task, and a proposer, made of the caller's Python functions."""

import asyncio
import inspect
import json
import traceback
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, SupportsFloat

from pydantic_core import to_json

from evolve.errors import EvolveError, Unresolved
from evolve.evaluation.task import Outcome, Trial
from evolve.journal import Journal
from evolve.population.patch import PatchError, apply_diff
from evolve.population.repository import Files
from evolve.search.propose.proposer import Brief, Proposal
from evolve.tasking import gather_all
from evolve.tasks.cluster import ExecutorSettings, connect

Evaluate = Callable[[Mapping[str, str], Any], Outcome | float | Awaitable[Outcome | float]]
Propose = Callable[[Mapping[str, str], Sequence[Outcome]], Files | str | Awaitable[Files | str]]


@dataclass
class Caller:
    """Runs a plain function in a thread, so that the search goes on meanwhile."""

    threads: Executor | None

    async def __call__(self, function: Callable[..., Any], *arguments: object) -> Any:
        if inspect.iscoroutinefunction(function):
            return await function(*arguments)
        result = await asyncio.get_running_loop().run_in_executor(self.threads, function, *arguments)
        return await result if inspect.isawaitable(result) else result


@dataclass
class FunctionTask:
    run: Callable[[Files, Any], Awaitable[Outcome]]  # `outcome_of`, here or on a cluster
    goal: str

    async def check(self, files: Files) -> None:
        """Nothing is known of what the function needs."""

    async def evaluate(self, files: Files, trial: Trial) -> Outcome:
        return await self.run(dict(files), trial.item)


@asynccontextmanager
async def open_function_task(
    evaluate: Evaluate, call: Caller, goal: str, executor: ExecutorSettings
) -> AsyncIterator[FunctionTask]:
    if executor.kind == "ray":
        with connect(executor) as cluster:
            yield FunctionTask(partial(cluster.remote(outcome_on_worker), cluster.share(evaluate)), goal)
    else:
        yield FunctionTask(partial(outcome_of, call, evaluate), goal)


async def outcome_of(call: Caller, function: Evaluate, files: Files, item: Any) -> Outcome:
    try:
        result = await call(function, files, item)
    except Unresolved:
        raise
    except (Exception, SystemExit) as error:
        return Outcome(None, "".join(traceback.format_exception(error, limit=-5)))
    outcome = result if isinstance(result, Outcome) else Outcome(result)
    if not isinstance(outcome.score, SupportsFloat | None):
        raise EvolveError(f"evaluate must return a number or an Outcome, not {type(outcome.score).__name__}")
    score = None if outcome.score is None else float(outcome.score)
    return Outcome(score, str(outcome.trace), outcome.crashed, *_storable([outcome.summary, outcome.details]))


def _storable(value: Any) -> Any:
    """Arrays become lists, NaN becomes None, and whatever else JSON lacks becomes text."""

    def plain(other: Any) -> Any:
        return other.tolist() if hasattr(other, "tolist") else str(other)

    return json.loads(to_json(value, inf_nan_mode="null", bytes_mode="base64", fallback=plain))


def outcome_on_worker(function: Evaluate, files: Files, item: Any) -> Outcome:
    return asyncio.run(outcome_of(Caller(None), function, files, item))


@dataclass
class FunctionProposer:
    function: Propose
    call: Caller
    journal: Journal
    can_rewrite: bool = False
    least_batch: int = 1

    async def propose(self, brief: Brief) -> list[Proposal]:
        return await gather_all([self._one(brief, number) for number in range(brief.wanted)])

    async def _one(self, brief: Brief, number: int) -> Proposal:
        key = f"{brief.key}/{number}"
        if self.journal.fact(key) is None:  # the function may have paid for its answer
            self.journal.note(key, await self._ask(brief, number))
        answer = self.journal.fact(key)
        try:
            if isinstance(answer, str):
                files = apply_diff(brief.files, answer)
            else:
                files = {path: text for path, text in {**brief.files, **answer}.items() if text is not None}
            await brief.check(files)
        except PatchError as error:
            return Proposal("Unusable proposal", "", None, str(error))
        return Proposal(_title(brief.files, files), "", files)

    async def _ask(self, brief: Brief, number: int) -> str | dict[str, str | None]:
        """A diff, or the files that differ, with None for a deleted one."""
        # Each call starts at another run, so that a function that reads the first gives different edits.
        first = number % len(brief.runs)
        runs = [*brief.runs[first:], *brief.runs[:first]]
        outcomes = [
            Outcome(brief.score(run), run.trace, run.status == "crashed", run.summary, run.details)
            for run in runs
        ]
        answer = await self.call(self.function, dict(brief.files), outcomes)
        if isinstance(answer, str):
            return answer
        if not isinstance(answer, Mapping) or not all(
            isinstance(x, str) for x in (*answer, *answer.values())
        ):
            raise EvolveError("propose must return a diff, or a mapping of every path to its text")
        paths = {**brief.files, **answer}
        return {path: answer.get(path) for path in paths if answer.get(path) != brief.files.get(path)}


def _title(before: Files, after: Files) -> str:
    path = next(path for path in {**after, **before} if before.get(path) != after.get(path))
    old = set(before.get(path, "").splitlines())
    added = next((line.strip() for line in after.get(path, "").splitlines() if line not in old), "")
    return f"{path}: {added}" if added else f"Change {path}"
