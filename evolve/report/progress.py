"""What a search shows while it runs."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from rich.live import Live
from rich.text import Text

from evolve.evaluation.evaluator import Evaluator
from evolve.evaluation.sequential import pairs_needed
from evolve.evaluation.statistics import TAIL
from evolve.journal import Journal, Mutant
from evolve.population.lineage import Population
from evolve.report.terminal import SIMULATED, console, dollars, plain

_TICK, _LOG_EVERY = 0.25, 30.0  # seconds; a log file gets a line now and then instead of a live one


@dataclass(frozen=True)
class Progress:
    journal: Journal
    population: Population
    evaluator: Evaluator
    spread: Callable[[], float | None]  # of a pair's difference, once it has been measured
    share: float  # of the budget, for the search itself


class Watcher:
    """Shows nothing."""

    @asynccontextmanager
    async def watching(self, progress: Progress, notices: Sequence[str]) -> AsyncIterator[None]:
        yield

    def verdict(self, mutant: Mutant) -> None:
        pass


class TerminalWatcher(Watcher):
    def __init__(self) -> None:
        self._console = console(stderr=True)

    @asynccontextmanager
    async def watching(self, progress: Progress, notices: Sequence[str]) -> AsyncIterator[None]:
        allowance, journal = progress.evaluator.allowance, progress.journal
        caps = ", ".join(f"{name} {cap:g}" for name, cap in allowance.budget.caps if cap)
        train, validation, test = (
            len(journal.items.in_split(name)) for name in ("train", "validation", "test")
        )
        sizes = f"{train} training, {validation} validation and {test} test items"
        resumed = [f"Continuing after {allowance.used:,} evaluations."] if allowance.used else []
        simulated = [SIMULATED] if journal.fact("simulated") else []
        for line in (*simulated, *notices, f"{sizes}. Budget: {caps}.", *resumed):
            self._say(line)
        with Live(console=self._console, transient=True, auto_refresh=False) as live:
            ticker = asyncio.create_task(self._tick(progress, live))
            try:
                yield
            finally:
                ticker.cancel()

    def verdict(self, mutant: Mutant) -> None:
        self._say(f"{mutant.status}/{mutant.id}  {mutant.title}: {mutant.reason}")

    async def _tick(self, progress: Progress, live: Live) -> None:
        forecast_made, logged = False, time.monotonic()
        while True:
            if (
                not forecast_made
                and (spread := progress.spread())
                and math.isfinite(progress.evaluator.allowance.total)
            ):
                self._say(_detectable(progress, spread))
                forecast_made = True
            if self._console.is_terminal:
                live.update(Text(_status(progress)), refresh=True)
            elif time.monotonic() - logged > _LOG_EVERY:
                self._say(_status(progress))
                logged = time.monotonic()
            await asyncio.sleep(_TICK)

    def _say(self, line: str) -> None:
        self._console.print(plain(line), soft_wrap=True)


def _status(progress: Progress) -> str:
    allowance, population = progress.evaluator.allowance, progress.population
    parts = [
        f"{allowance.budget.minutes:.1f} min",
        f"{allowance.finished:,} evaluations ({allowance.running} running)",
        f"{len(population.edits)} edits",
        f"{len(population.candidates)} in the population",
        dollars(allowance.budget.spent.usd) + (" (simulated)" if progress.journal.fact("simulated") else ""),
    ]
    return " | ".join(parts)


def _detectable(progress: Progress, spread: float) -> str:
    settings, allowance = progress.journal.fact("settings"), progress.evaluator.allowance
    whole = allowance.total / allowance.budget.share

    def smallest(alpha: float, share: float) -> str:
        return f"{spread * math.sqrt(pairs_needed(1, 1, alpha, power=0.8) / max(whole * share / 2, 1)):.2g}"

    gate = smallest(settings["gate"]["alpha"], progress.share * settings["search"]["gate_share"])
    test = (
        smallest(TAIL, settings["search"]["test_share"]) if progress.journal.items.in_split("test") else None
    )
    return f"Smallest gain that this budget detects 4 times in 5, at the noise so far: {gate} at a gate" + (
        f", and {test} in the final test." if test else "."
    )
