"""Running coroutines side by side without throwing away work that is already paid for."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from typing import Any, TypeVar

from evolve.errors import BudgetExhausted

T = TypeVar("T")
_GRACE = 10.0  # seconds that calls in flight get to finish after a failure elsewhere


async def gather_all(jobs: Iterable[Awaitable[T]]) -> list[T]:
    """Like `asyncio.gather`, but a failure waits for the rest."""
    results = await asyncio.gather(*jobs, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results  # type: ignore[return-value]


class Jobs:
    """A task group in which running out of budget is no failure, and a failure drains before it cancels."""

    def __init__(self, halt: Callable[[Exception], None]) -> None:
        self.exhausted: BudgetExhausted | None = None
        self._halt = halt
        self._failure: BaseException | None = None
        self._tasks: set[asyncio.Task[Any]] = set()
        self._changed = asyncio.Event()

    def __len__(self) -> int:
        return len(self._tasks)

    def start(self, job: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
        task = asyncio.create_task(job)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def change(self) -> None:
        """Wait until a job ends."""
        await self._changed.wait()
        self._changed.clear()
        if self._failure:
            raise self._failure

    async def drain(self) -> None:
        while self._tasks:
            await self.change()
        if self._failure:
            raise self._failure

    async def __aenter__(self) -> "Jobs":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            if isinstance(error, Exception) and self._tasks:
                self._halt(error)
                await asyncio.wait(self._tasks, timeout=_GRACE)
        finally:
            while self._tasks:
                for task in self._tasks:
                    task.cancel()
                await asyncio.wait(self._tasks)

    def _finished(self, task: "asyncio.Task[Any]") -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if isinstance(error, BudgetExhausted):
            self.exhausted = error
        else:
            self._failure = self._failure or error
        self._changed.set()
