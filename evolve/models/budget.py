"""Dollars, tokens and minutes: reserved before each call, so that no cap is ever passed."""

import asyncio
import math
import time

from evolve.errors import BudgetExhausted
from evolve.journal import Cost, Journal
from evolve.models.settings import BudgetSettings


class Budget:
    def __init__(self, caps: BudgetSettings, journal: Journal) -> None:
        self.caps, self._journal = caps, journal
        self.share = 1.0  # the part of each cap that may be used for now
        self._halted: Exception | None = None
        # A call that was in flight when a run died may have been billed, so it keeps its reservation.
        journal.calls.mark_unanswered_lost()
        self.spent = journal.calls.cost()
        self._reserved, self._open = Cost(), 0
        self._turn, self._settled = asyncio.Lock(), asyncio.Event()
        self._started = time.monotonic() - 60 * float(journal.fact("minutes", 0))

    @property
    def minutes(self) -> float:
        """Running time, summed over restarts."""
        return (time.monotonic() - self._started) / 60

    def save_clock(self) -> None:
        self._journal.note("minutes", self.minutes)

    def halt(self, cause: Exception) -> None:
        """Let the calls in flight finish, and start no other."""
        self._halted = self._halted or cause

    def check(self) -> None:
        """Raises if nothing new may start."""
        if self._halted:
            raise self._halted.with_traceback(None)
        if self.minutes >= self.cap("minutes"):
            raise BudgetExhausted("budget.minutes")

    def cap(self, name: str) -> float:
        return (getattr(self.caps, name) or math.inf) * self.share

    async def reserve(self, most: Cost) -> None:
        """Wait until the worst case fits. Calls in flight usually hand back most of what they hold."""
        async with self._turn:
            while cap := self._passed_by(self.spent + self._reserved + most):
                if not self._open:
                    raise BudgetExhausted(f"budget.{cap}")
                self._settled.clear()
                await self._settled.wait()
            self.check()
            self._hold(most)

    def settle(self, reserved: Cost, actual: Cost) -> None:
        self._open -= 1
        self._reserved = self._reserved - reserved if self._open else Cost()
        self.spent += actual
        self._settled.set()

    def _hold(self, most: Cost) -> None:
        self._reserved += most
        self._open += 1

    def _passed_by(self, cost: Cost) -> str | None:
        return next((name for name in ("usd", "tokens") if getattr(cost, name) > self.cap(name)), None)
