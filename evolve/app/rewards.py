"""Reward functions for TRL and verl. Each takes the overrides that choose the judge and cap its cost."""

import asyncio
import atexit
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from evolve.app.compose import compose
from evolve.datasets.rewards import reward
from evolve.errors import BudgetExhausted, EvolveError, Unresolved
from evolve.journal import Journal, digest
from evolve.models.gateway import Gateway
from evolve.models.reasoning_template import ReasoningTemplate
from evolve.models.roster import Roster
from evolve.models.shared_budget import SharedBudget
from evolve.tasking import gather_all

Completion = str | Sequence[Mapping[str, Any]]


def trl_reward(*overrides: str, thinking: bool | None = None) -> Callable[..., list[float | None]]:
    """For `GRPOTrainer(reward_funcs=...)`. A response that the judge fails to mark gets None."""
    marker = _Marker(overrides, thinking)

    def referee(
        prompts: object = None,
        completions: Sequence[Completion] = (),
        *,
        marking: Sequence[str],
        **others: object,
    ) -> list[float | None]:
        responses = [each if isinstance(each, str) else each[-1]["content"] or "" for each in completions]
        return marker.mark(marking, responses, prompts if isinstance(prompts, list) else ())

    return referee


def compute_score(
    data_source: str,
    solution_str: str,
    ground_truth: str,
    extra_info: object = None,
    overrides: Sequence[str] = (),
    unmarked: float | None = None,
    thinking: bool | None = None,
    **others: object,
) -> float:
    """For verl, which cannot skip a response: one that the judge fails to mark gets `unmarked`, if set."""
    with _CHOOSING:
        marker = _shared_marker((overrides,) if isinstance(overrides, str) else tuple(overrides), thinking)
    [score] = marker.mark([ground_truth], [solution_str])
    if (score := unmarked if score is None else score) is None:
        raise EvolveError("the judge gave no verdict on a response: set `unmarked` in reward_kwargs to go on")
    return score


class _Marker:
    """Keeps the judge on a thread of its own, so that any thread or event loop of a trainer may call."""

    def __init__(self, overrides: Sequence[str], thinking: bool | None) -> None:
        self._config, self._template = compose(overrides), ReasoningTemplate(thinking)
        self._ledger = self._config.populations.resolve() / ".rewards" / digest(str(sorted(overrides)))
        if self._config.budget.evaluations or self._config.budget.iterations:
            raise EvolveError("a reward function is capped by budget.usd, budget.tokens or budget.minutes")
        self._gateway: Gateway | None = None
        self._journal: Journal | None = None
        self._keys, self._batches, self._held = count(), 0, ExitStack()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        atexit.register(lambda: asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(5))

    def mark(
        self, markings: Sequence[str], responses: Sequence[str], prompts: Sequence[object] = ()
    ) -> list[float | None]:
        marking = self._mark_all(markings, responses, prompts)
        return asyncio.run_coroutine_threadsafe(marking, self._loop).result()

    async def _mark_all(
        self, markings: Sequence[str], responses: Sequence[str], prompts: Sequence[object]
    ) -> list[float | None]:
        responses = self._template.with_opening_tags(responses, prompts)
        self._batches += 1
        try:
            return await gather_all([self._mark(*pair) for pair in zip(markings, responses, strict=True)])
        finally:
            self._batches -= 1
            if self._journal and not self._batches:  # nothing is ever replayed, and training is long
                self._journal.calls.clear()

    async def _mark(self, marking: str, response: str) -> float | None:
        try:
            return await reward(marking, response, self._judge, str(next(self._keys)))
        except Unresolved:
            return None
        except BudgetExhausted as cap:
            raise EvolveError(f"the judge has reached {cap}: raise it in the reward's overrides") from None

    def _judge(self) -> Gateway:
        if not self._gateway:
            config = self._config
            roster = Roster(config.models_for(["judge"]), config.caps)
            path = Path(self._held.enter_context(TemporaryDirectory())) / "journal.sqlite"
            self._journal = journal = self._held.enter_context(closing(Journal(path, writable=True)))
            budget = self._held.enter_context(closing(SharedBudget(config.caps, journal, self._ledger)))
            self._gateway = Gateway(roster, budget, journal, config.concurrency, config.seed)
        return self._gateway

    async def _close(self) -> None:
        with self._held:
            if self._gateway:
                await self._gateway.close()


_CHOOSING = threading.Lock()  # verl calls from many threads, which must share one budget
_shared_marker = cache(_Marker)
