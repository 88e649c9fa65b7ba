"""Runs an agent over a stream of documents, then measures a sample of what it made."""

import asyncio
import heapq
import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field

from evolve.datasets.examples import episode_key
from evolve.datasets.pace import EPISODE_CAUTION, SAMPLE_CAUTION, Pace, Reserve, scaled
from evolve.datasets.settings import GenerateSettings
from evolve.datasets.sides import Sides
from evolve.datasets.store import DocumentStore, draw
from evolve.documents import Document
from evolve.evaluation.evaluator import Evaluator
from evolve.journal import Cost, Evaluation, Journal
from evolve.journal.episodes import GENERATE, SAMPLE
from evolve.models.budget import Budget
from evolve.models.gateway import Gateway
from evolve.population.repository import Files
from evolve.tasking import Jobs

PILOT_DOCUMENTS = 20
END_OF_CORPUS = "the end of the corpus"
_YIELD_EVERY = 0.05  # seconds of reading files, after which calls in flight get a turn


@dataclass
class Generation:
    settings: GenerateSettings
    journal: Journal
    opened: DocumentStore
    evaluator: Evaluator
    gateway: Gateway
    jobs: Jobs
    commit: str
    split_seed: int
    sides: Sides
    round_cost: Cost  # at most
    rounds: int
    kept: int = field(init=False)

    def __post_init__(self) -> None:
        self.kept = self.journal.episodes.count_kept()

    async def make(self, agent: Files, corpus: Iterable[Document]) -> str:
        """Unresolved and unfinished documents first, then new ones. Returns what stopped it."""
        # Few episodes take every round, and few calls come near `max_tokens`.
        guess = scaled(self.round_cost, max(self.rounds / 8, 0.5))
        reserve = Reserve(self.settings.sample, scaled(self.round_cost, 0.5), self.settings.sample_share)
        pace = Pace(self._budget, guess, EPISODE_CAUTION, reserve).resumed(self.journal, GENERATE)
        await self._retry(pace, agent, list(self.journal.episodes.unresolved(GENERATE)), making=True)
        stop = await self._finish_started(pace, agent) or await self._open_new(pace, agent, corpus)
        await self.jobs.drain()
        return str(self.jobs.exhausted or stop)

    async def measure(self, cot: Files) -> None:
        """A seeded sample of the whole data set, for as long as the budget lasts."""
        keys = self.journal.episodes.kept_items()
        sample = heapq.nsmallest(
            self.settings.sample, keys, key=lambda key: draw(self.split_seed, SAMPLE, key)
        )
        self.journal.note("sample", sample)
        self.jobs.exhausted = None
        pace = Pace(self._budget, self._sample_guess(), SAMPLE_CAUTION).resumed(self.journal, SAMPLE)
        unresolved = [run for run in self.journal.episodes.unresolved(SAMPLE) if run.item in sample]
        await self._retry(pace, cot, unresolved, making=False)
        for key in sample:
            plan = Evaluation(key=f"{SAMPLE}/{key}", purpose=SAMPLE, agent=self.commit, item=key)
            if self.journal.evaluations.is_finished(plan.key):
                continue
            if await self._wait_for_room(pace, making=False):
                break
            self._start(pace, plan, cot)
        await self.jobs.drain()

    async def _retry(self, pace: Pace, files: Files, runs: Iterable[Evaluation], *, making: bool) -> None:
        """Some may never succeed. Together, their failures would look like an outage and stop the run."""
        self.evaluator.stop_on_faults = self.gateway.stop_on_faults = False
        for run in runs:
            pace.reopen()
            if await self._wait_for_room(pace, making=making):
                pace.reopen(-1)
                break
            self.journal.calls.retire_unusable(run.id)
            self._start(pace, run, files)
        await self.jobs.drain()
        self.evaluator.stop_on_faults = self.gateway.stop_on_faults = True

    async def _finish_started(self, pace: Pace, agent: Files) -> str | None:
        for key in self.journal.items.unfinished(GENERATE):
            if stop := await self._wait_for_room(pace, making=True):
                return stop
            self._start(pace, self._episode(key), agent)
        return None

    async def _open_new(self, pace: Pace, agent: Files, corpus: Iterable[Document]) -> str:
        opened, yielded = self.opened, time.monotonic()
        for document in corpus:
            if (key := document.fingerprint) not in opened:
                if stop := await self._wait_for_room(pace, making=True):
                    return stop
                if side := self.sides.place(document):
                    opened.add(document, side)
                    self._start(pace, self._episode(key), agent)
            if time.monotonic() - yielded > _YIELD_EVERY:
                await asyncio.sleep(0)
                yielded = time.monotonic()
        return END_OF_CORPUS

    async def _wait_for_room(self, pace: Pace, *, making: bool) -> str | None:
        """Returns the limit, if it still stands when nothing is open any more."""
        while True:
            limit = self.jobs.exhausted or (making and self._goal_in_reach(pace)) or pace.cap_in_the_way()
            if not limit and pace.open < self.evaluator.concurrency:
                return None
            if not self.jobs:
                return str(limit)
            await self.jobs.change()

    def _goal_in_reach(self, pace: Pace) -> str | None:
        """Any open episode may succeed, so no example is ever paid for beyond those wanted."""
        if self.kept + pace.open >= (self.settings.examples or math.inf):
            return "generate.examples"
        return (
            "generate.pilot" if self.settings.pilot and pace.finished + pace.open >= PILOT_DOCUMENTS else None
        )

    def _start(self, pace: Pace, plan: Evaluation, files: Files) -> None:
        def ended(job: "asyncio.Future[Evaluation]") -> None:
            pace.end()
            if not job.cancelled() and not job.exception():
                self.kept += job.result().summary.get("removed") == ""

        pace.begin()
        self.evaluator.submit(plan, lambda: files).add_done_callback(ended)

    def _episode(self, key: str) -> Evaluation:
        return Evaluation(key=episode_key(key), purpose=GENERATE, agent=self.commit, item=key)

    def _sample_guess(self) -> Cost:
        """No more than two examples have cost, nor half of the most that a round can."""
        spent, most = scaled(self._budget.spent, 2 / max(self.kept, 1)), scaled(self.round_cost, 0.5)
        return Cost(min(spent.usd, most.usd), min(spent.tokens, most.tokens))

    @property
    def _budget(self) -> Budget:
        return self.evaluator.allowance.budget
