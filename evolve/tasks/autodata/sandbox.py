"""Runs a scaffold's Python in Monty workers, which have no files, no environment and no network."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Mapping
from datetime import datetime
from typing import Any

from pydantic_monty import AsyncMonty, MontyCrashedError, MontyError, ResourceLimits

from evolve.errors import Unresolved
from evolve.population.repository import Files
from evolve.prompts import shorten
from evolve.tasks.autodata.boundary import Boundary

ENTRY = "agent.py"
_LIMITS = ResourceLimits(max_feed_duration_secs=5, max_memory=200_000_000, max_suspensions=20_000)
Host = Mapping[str, Callable[..., Awaitable[Any]]]


class ScaffoldError(Exception):
    """The scaffold's own code failed."""


class WorkerLost(Unresolved):
    """The worker died. Ctrl-C in a terminal does that, and so may the code that it runs."""


class Sandbox:
    def __init__(self, workers: int) -> None:
        # CPU time where Monty can count it, so that a busy machine cannot make a scaffold fail.
        clock: Any = "cpu" if sys.platform == "linux" else "wall"
        self._pool = AsyncMonty(max_processes=workers + 1, execution_clock=clock, request_timeout=120)

    async def __aenter__(self) -> "Sandbox":
        await self._pool.__aenter__()
        return self

    async def __aexit__(self, *details: object) -> None:
        await self._pool.__aexit__(*details)
        await asyncio.sleep(0.02)  # its threads abort the process if Python exits before they let go

    async def check(self, files: Files) -> None:
        """Load the scaffold, and run nothing else."""
        await self._execute(files, "run is None  # a NameError if it is missing", {}, {}, 0, seed=0)

    async def run(self, files: Files, inputs: dict[str, Any], host: Host, most_calls: int, seed: int) -> None:
        await self._execute(
            files, "await run(_document, _files, _task)\nNone", inputs, host, most_calls, seed
        )

    async def _execute(
        self, files: Files, call: str, inputs: dict[str, Any], host: Host, most_calls: int, seed: int
    ) -> None:
        if ENTRY not in files:
            raise ScaffoldError(f"the scaffold has no {ENTRY}")
        # A fixed clock and seed make an episode ask the same things again after a restart.
        policy: Any = {"datetime": datetime(2026, 1, 1), "sleep": "zero", "random_start": {"seed": seed}}
        boundary = Boundary(most_calls)
        try:
            async with (
                self._pool.checkout(script_name=ENTRY, limits=_LIMITS, os_policy=policy) as session,
                boundary.watching(),
            ):
                await session.feed_run(
                    f"{files[ENTRY]}\n{call}",
                    inputs={f"_{name}": value for name, value in inputs.items()},
                    external_lookup={name: boundary.guarded(function) for name, function in host.items()},
                    print_callback=boundary.discard_print,
                )
        except MontyError as error:
            if isinstance(error, MontyCrashedError) and not error.timed_out:
                raise WorkerLost(f"the sandbox's worker died: {error}") from None
            text = error.display() if hasattr(error, "display") else str(error)
            raise ScaffoldError(shorten(text.replace("<python-input-0>", ENTRY), 4000)) from None
        if boundary.breach:
            raise ScaffoldError(f"the scaffold was stopped: {boundary.breach}")
