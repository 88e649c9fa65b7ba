"""What every command that spends money sets up: a workspace, a budget, models, and a safe way to stop."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from typing import Any

from evolve.app.config import Config
from evolve.app.workspace import open_workspace
from evolve.errors import BudgetExhausted, EvolveError, Interrupted
from evolve.journal import Journal
from evolve.models.budget import Budget
from evolve.models.gateway import Gateway
from evolve.models.roster import Roster
from evolve.population.folder import Folder

_GRACE = 3.0  # seconds that calls in flight get after a signal
_CLOCK_EVERY = 5.0


@dataclass(frozen=True)
class Session:
    config: Config
    folder: Folder
    journal: Journal
    budget: Budget
    gateway: Gateway


@asynccontextmanager
async def open_session(
    config: Config, kind: str, roles: Sequence[str], sections: Sequence[str], contents: Mapping[str, str]
) -> AsyncIterator[Session]:
    """`sections` are the top-level keys that this kind of run depends on. Only those are stored and held."""
    caps, folder = config.caps, Folder(config.folder)
    roster = Roster(config.models_for(roles), caps, flex=kind == "dataset")
    _require_binding_cap(config, roster)
    settings: dict[str, Any] = {
        "kind": kind,
        **config.model_dump(mode="json", include={"name", "seed", "agent", "concurrency", *sections}),
        "budget": caps.model_dump(),
        "models": {role: model.model_dump(mode="json") for role, model in roster.models.items()},
    }
    with open_workspace(folder, settings, contents) as journal:
        journal.note("simulated", roster.simulated)
        budget = Budget(caps, journal)
        gateway = Gateway(roster, budget, journal, config.concurrency, config.seed)
        clock = asyncio.create_task(_keep_time(budget))
        try:
            with _stop_on_signals(budget):
                await gateway.check()
                yield Session(config, folder, journal, budget, gateway)
        except BudgetExhausted as cap:
            raise EvolveError(f"{cap} is too small to go on: raise it") from None
        finally:
            clock.cancel()
            await gateway.close()
            budget.save_clock()


def _require_binding_cap(config: Config, roster: Roster) -> None:
    caps = config.caps
    by_models = (caps.usd and not roster.free) or (caps.tokens and roster.models)
    if not (by_models or caps.evaluations or caps.iterations or caps.minutes):
        raise EvolveError("nothing here costs dollars, so the run would never end: set budget.evaluations")


async def _keep_time(budget: Budget) -> None:
    while True:
        await asyncio.sleep(_CLOCK_EVERY)
        budget.save_clock()


@contextmanager
def _stop_on_signals(budget: Budget) -> Iterator[None]:
    """The first signal lets calls in flight land for a moment; a second stops at once."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    loop, task = asyncio.get_running_loop(), asyncio.current_task()
    assert task
    timers: dict[asyncio.TimerHandle, int] = {}

    def stop(number: int) -> None:
        budget.halt(Interrupted(number))
        timers[loop.call_later(0 if timers else _GRACE, task.cancel)] = number

    previous = {
        number: signal.signal(number, lambda number, frame: loop.call_soon_threadsafe(stop, number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    except asyncio.CancelledError:
        if not timers:
            raise
        raise Interrupted(next(iter(timers.values()))) from None
    finally:
        for timer in timers:
            timer.cancel()
        for number, handler in previous.items():
            signal.signal(number, handler)
