"""One server's limit on concurrent calls, and its health."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Endpoint:
    """Halves its limit on a failure, at most once a second, and adds one for each success."""

    def __init__(self, most: int) -> None:
        self.most = self.limit = most
        self.successes = 0
        self._busy = 0
        self._turn, self._freed = asyncio.Lock(), asyncio.Event()
        self._failing_since: float | None = None
        self._halved_at = self._closed_until = 0.0

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        async with self._turn:
            while self._busy >= self.limit:
                self._freed.clear()
                await self._freed.wait()
            if (pause := self._closed_until - time.monotonic()) > 0:
                await asyncio.sleep(pause)
            self._busy += 1
        try:
            yield
        finally:
            self._busy -= 1
            self._freed.set()

    @property
    def failing(self) -> bool:
        return self._failing_since is not None

    def succeeded(self) -> None:
        self.successes += 1
        self.limit = min(self.limit + 1, self.most)
        self._failing_since = None

    def failed(self, retry_after: float | None) -> float:
        """Returns how many seconds the endpoint has done nothing but fail."""
        now = time.monotonic()
        if now - self._halved_at > 1:
            self.limit, self._halved_at = max(self.limit // 2, 1), now
        self._closed_until = max(self._closed_until, now + (retry_after or 0))
        self._failing_since = self._failing_since or now
        return now - self._failing_since
