"""Runs evaluations, a bounded number at once, and each only once."""

import asyncio
import json
import math
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from evolve.errors import EvolveError, Unresolved
from evolve.evaluation.allowance import Allowance
from evolve.evaluation.repeats import Repeats
from evolve.evaluation.scale import Scale
from evolve.evaluation.task import Outcome, Task, Trial
from evolve.journal import Evaluation, Journal
from evolve.models.secrets import hide, keys_in_environment
from evolve.population.repository import Files
from evolve.prompts import shorten
from evolve.tasking import Jobs

MAX_TRACE_CHARS = 400_000
_WINDOW = 16  # the run stops when half of this many evaluations in a row are unresolved
_STREAK = 24  # crashes in a row that may be the fault of something other than the scaffolds


class Evaluator:
    def __init__(
        self,
        task: Task,
        items: Mapping[str, Any],
        journal: Journal,
        allowance: Allowance,
        jobs: Jobs,
        concurrency: int,
        seed: int,
    ) -> None:
        self.allowance, self.concurrency, self.scale = allowance, concurrency, Scale()
        self._task, self._items, self._journal, self._jobs, self._seed = task, items, journal, jobs, seed
        self.stop_on_faults = True  # off while runs that were unresolved before are tried again
        self._slots = asyncio.Semaphore(concurrency)
        self._waiting: set[asyncio.Future[Evaluation]] = set()
        self._open: dict[str, asyncio.Future[Evaluation]] = {}
        self._unresolved: deque[bool] = deque(maxlen=_WINDOW)
        self._crashes: list[Evaluation] = []  # since the last score
        self._keys = keys_in_environment()
        self.repeats = Repeats()
        for run in journal.evaluations.runs():
            self.scale.add(None if run.split == "test" else run.score, run.split)
            self.repeats.add(run)

    @property
    def idle(self) -> int:
        """How many slots are free."""
        return max(self.concurrency - self.allowance.waiting - self.allowance.running, 0)

    def submit(
        self, plan: Evaluation, files: Callable[[], Files], seed_key: str = ""
    ) -> "asyncio.Future[Evaluation]":
        """Queue an evaluation, or return its journalled result. Its seed follows from `seed_key`."""
        if plan.key in self._open:  # such as a parent's run, which two gates share
            return self._open[plan.key]
        run = self._journal.evaluations.with_key(plan.key) or plan
        if run.status == "unresolved":  # before a restart; its cause may have been put right
            self.allowance.finished -= 1
        elif run.status != "started":
            known: asyncio.Future[Evaluation] = asyncio.get_running_loop().create_future()
            known.set_result(_slimmed(run))
            return known
        job = self._jobs.start(self._run(run, files, seed_key or run.key))
        self._open[plan.key] = job
        job.add_done_callback(lambda _: self._open.pop(plan.key))
        self._waiting.add(job)
        self.allowance.waiting += 1
        return job

    def withdraw(self, job: "asyncio.Future[Evaluation]") -> None:
        """Cancel an evaluation, unless it has started."""
        if job in self._waiting:
            self._leave_queue(job)
            job.cancel()

    def _leave_queue(self, job: Any) -> None:
        self._waiting.remove(job)
        self.allowance.waiting -= 1

    async def _run(self, run: Evaluation, files: Callable[[], Files], seed_key: str) -> Evaluation:
        async with self._slots:
            self._leave_queue(asyncio.current_task())
            self.allowance.check()
            self.allowance.running += 1
            try:
                await self._evaluate(self._journal.save(run), files(), seed_key)
            finally:
                self.allowance.running -= 1
        cost = self._journal.calls.cost_of_evaluation(run.id)
        run.usd, run.tokens = cost.usd, cost.tokens
        self._journal.save(run)
        self.allowance.finish(cost)
        self.scale.add(run.score, run.purpose)
        self.repeats.add(run)
        self._unresolved.append(run.status == "unresolved" and self.stop_on_faults)
        if run.status == "unresolved" and sum(self._unresolved) >= _WINDOW // 2:
            raise EvolveError(f"half of the evaluations end without a result: {run.trace}")
        self._watch_for_breakdown(run)
        return _slimmed(run)

    def _watch_for_breakdown(self, run: Evaluation) -> None:
        """An evaluator that has stopped working must not use up the budget and pass for bad scaffolds."""
        streak = self._crashes
        if run.status == "scored":
            streak.clear()
        elif run.status == "crashed":
            streak.append(run)
        if len(streak) < max(_STREAK, self.concurrency):
            return
        start = min(crash.id or 0 for crash in streak)
        unedited = {crash.agent for crash in streak if not crash.edits}
        if any(self._journal.evaluations.share_scored(agent, start) >= 0.5 for agent in unedited):
            for crash in streak:
                self._journal.save(replace(crash, status="started", score=None))
            raise EvolveError(
                f"{len(streak)} evaluations in a row crashed, also of an agent that used to work. "
                f"Put that right, and the same command continues:\n{shorten(run.trace, 1500)}"
            )

    async def _evaluate(self, run: Evaluation, files: Files, seed_key: str) -> None:
        seed = zlib.crc32(f"{self._seed} {seed_key}".encode()) >> 1
        trial = Trial(run.id or 0, run.key, self._items[run.item], run.purpose, seed)
        try:
            _record(await self._task.evaluate(files, trial), run)
        except Unresolved as error:
            run.status, run.trace = "unresolved", str(error)
        if self._keys:  # a traceback or a program's output may quote one
            run.trace = hide(run.trace, self._keys)
            run.details = json.loads(hide(json.dumps(run.details), self._keys))


def _slimmed(run: Evaluation) -> Evaluation:
    """A comparison holds thousands of runs and needs only scores, so their trajectories stay on disk."""
    return replace(run, trace="", details={}) if run.purpose in ("validation", "test", "eval") else run


def _record(outcome: Outcome, run: Evaluation) -> None:
    scored = outcome.score is not None and math.isfinite(outcome.score)
    run.score = outcome.score if scored else None
    run.status = "scored" if scored and not outcome.crashed else "crashed"
    run.trace = shorten(outcome.trace, MAX_TRACE_CHARS) or (
        "" if scored else f"the score was {outcome.score}"
    )
    run.summary, run.details = outcome.summary, outcome.details
