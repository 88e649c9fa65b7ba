"""Limits what a scaffold hands to the host. Monty bounds the worker, but not the work that it causes here."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

_MOST_CHARS, _MOST_VALUES, _MOST_DEPTH = 10_000_000, 10_000, 24


def oversized(value: object) -> str | None:
    """Counts a shared list each time it is met, as printing would: 40 lines of code can nest 2^40 values."""
    waiting, values, chars = [(value, 0)], 1, 0
    while waiting:
        each, depth = waiting.pop()
        if isinstance(each, str):
            chars += len(each)
        elif isinstance(each, list | tuple | dict):
            if (values := values + len(each)) > _MOST_VALUES or depth > _MOST_DEPTH:
                return f"more than {_MOST_VALUES:,} values, or values nested more than {_MOST_DEPTH} deep"
            parts = [*each, *each.values()] if isinstance(each, dict) else each
            waiting += [(part, depth + 1) for part in parts]
        elif not (isinstance(each, float | None) or (isinstance(each, int) and each.bit_length() <= 64)):
            return f"a value that JSON cannot hold ({type(each).__name__})"
    return f"more than {_MOST_CHARS:,} characters" if chars > _MOST_CHARS else None


class Boundary:
    """A breach ends the run. Raising would not do: the scaffold could catch that, and go on."""

    def __init__(self, most_calls: int) -> None:
        self.breach: str | None = None
        self._calls_left, self._printed = most_calls, 0
        self._alarm = asyncio.timeout(None)
        self._loop = asyncio.get_running_loop()
        self._watching = False

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        self._watching = True
        try:
            async with self._alarm:
                yield
        except TimeoutError:
            if not self.breach:
                raise
        finally:
            self._watching = False

    def guarded(self, function: Callable[..., Awaitable[Any]]) -> Callable[..., Awaitable[Any]]:
        async def call(*arguments: Any, **named: Any) -> Any:
            self._calls_left -= 1
            if self._calls_left < 0:
                self._stop("it kept calling the host after its limits were reached")
            elif problem := oversized([arguments, named]):
                self._stop(f"it passed the host {problem}")
            if self.breach or not self._watching:
                raise ValueError(self.breach)
            return await function(*arguments, **named)

        return call

    def discard_print(self, stream: str, text: str) -> None:
        self._printed += len(text)
        if self._printed > _MOST_CHARS:  # Monty may call this from a thread of its own
            self._loop.call_soon_threadsafe(self._stop, f"it printed more than {_MOST_CHARS:,} characters")

    def _stop(self, breach: str) -> None:
        if self._watching and not self.breach:
            self.breach = breach
            self._alarm.reschedule(0)
