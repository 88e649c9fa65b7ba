"""What a search shows while it runs."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from rich.live import Live
from rich.text import Text

from evolve.journal import Mutant
from evolve.report.terminal import SIMULATED, console, dollars, plain
from evolve.search.parts import Lab
from evolve.search.pooled.gate import FIRST_SITTING
from evolve.search.pooled.sequential import pairs_needed

_TICK, _LOG_EVERY = 0.25, 30.0  # seconds; a log file gets a line now and then instead of a live one
_PASS_FAIL_SPREAD = math.sqrt(0.5)  # of a pair's difference, at worst


class Watcher:
    """Shows nothing."""

    @asynccontextmanager
    async def watching(self, lab: Lab, notices: Sequence[str]) -> AsyncIterator[None]:
        yield

    def verdict(self, mutant: Mutant) -> None:
        pass


class TerminalWatcher(Watcher):
    def __init__(self) -> None:
        self._console = console(stderr=True)

    @asynccontextmanager
    async def watching(self, lab: Lab, notices: Sequence[str]) -> AsyncIterator[None]:
        caps = ", ".join(f"{name} {cap:g}" for name, cap in lab.allowance.budget.caps if cap)
        sizes = f"{len(lab.train)} training, {len(lab.validation)} validation and {len(lab.test)} test items"
        resumed = [f"Continuing after {lab.allowance.used:,} evaluations."] if lab.allowance.used else []
        simulated = [SIMULATED] if lab.journal.fact("simulated") else []
        for line in (*simulated, *notices, f"{sizes}. Budget: {caps}.", *resumed):
            self._say(line)
        with Live(console=self._console, transient=True, auto_refresh=False) as live:
            ticker = asyncio.create_task(self._tick(lab, live))
            try:
                yield
            finally:
                ticker.cancel()

    def verdict(self, mutant: Mutant) -> None:
        self._say(f"{mutant.status}/{mutant.id}  {mutant.title}: {mutant.reason}")

    async def _tick(self, lab: Lab, live: Live) -> None:
        forecast_made, logged = lab.settings.method != "pooled", time.monotonic()
        while True:
            # Under a dollar cap, the forecast has to wait for some evaluations to show what they cost.
            caps, allowance = lab.allowance.budget.caps, lab.allowance
            known = allowance.finished >= 8 or not (caps.usd or caps.tokens or caps.minutes)
            if not forecast_made and known and math.isfinite(allowance.total):
                self._say(_detectable(lab))
                forecast_made = True
            if self._console.is_terminal:
                live.update(Text(_status(lab)), refresh=True)
            elif time.monotonic() - logged > _LOG_EVERY:
                self._say(_status(lab))
                logged = time.monotonic()
            await asyncio.sleep(_TICK)

    def _say(self, line: str) -> None:
        self._console.print(plain(line), soft_wrap=True)


def _status(lab: Lab) -> str:
    budget, population = lab.allowance.budget, lab.population
    parts = [
        f"{budget.minutes:.1f} min",
        f"{lab.allowance.finished:,} evaluations ({lab.allowance.running} running)",
        f"{len(population.edits)} edits",
        f"{len(population.having('candidate')) - 1} merged",
        dollars(budget.spent.usd) + (" (simulated)" if lab.journal.fact("simulated") else ""),
    ]
    return " | ".join(parts)


def _detectable(lab: Lab) -> str:
    settings, share = lab.settings, lab.allowance.budget.share
    alpha = lab.journal.fact("settings")["gate"]["alpha"]

    def smallest(level: float, evaluations: float) -> str:
        pairs_for_one_point = pairs_needed(0.01, _PASS_FAIL_SPREAD, level, power=0.8)
        return f"{min(math.sqrt(pairs_for_one_point / max(evaluations / 2, 1)), 100):.0f}%"

    gate = smallest(alpha * FIRST_SITTING, lab.allowance.total * settings.gate_share)
    test = (
        f", and the final test {smallest(0.025, lab.allowance.total * (1 - share) / share)}"
        if share < 1
        else ""
    )
    return f"Smallest gain that this budget detects 4 times in 5: a gate {gate} of the score range{test}."
