"""One budget for several processes, such as a trainer's reward workers."""

import asyncio
import json
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from evolve.errors import BudgetExhausted
from evolve.journal import Cost, Journal
from evolve.models.budget import Budget
from evolve.models.settings import BudgetSettings

_POLL = 0.05  # seconds between looks at what other processes have handed back
Ledger = dict[str, tuple[float, int, int]]  # for each process: dollars and tokens, and calls in flight


class SharedBudget(Budget):
    """The processes keep a ledger in `folder`. One that finds no other alive starts a new ledger."""

    def __init__(self, caps: BudgetSettings, journal: Journal, folder: Path) -> None:
        super().__init__(caps, journal)
        folder.mkdir(parents=True, exist_ok=True)
        self._folder, self._name = folder, uuid.uuid4().hex
        self._ledger_lock = FileLock(folder / "lock")
        self._presence = FileLock(folder / f"{self._name}.lock", thread_local=False)
        with self._ledger() as ledger:
            if not any(map(self._alive, ledger)):
                ledger.clear()
                for stale in folder.glob("*.lock"):
                    stale.unlink()
            self._presence.acquire()

    async def reserve(self, most: Cost) -> None:
        async with self._turn:
            while not self._try_to_reserve(most):
                await asyncio.sleep(_POLL)

    def settle(self, reserved: Cost, actual: Cost) -> None:
        with self._ledger():
            super().settle(reserved, actual)

    def close(self) -> None:
        self._presence.release()

    def _try_to_reserve(self, most: Cost) -> bool:
        self.check()
        with self._ledger() as ledger:
            # What a dead process had reserved may have been billed, so it stays in the sum.
            total = sum((Cost(usd, tokens) for usd, tokens, _ in ledger.values()), most)
            if not (cap := self._passed_by(total)):
                self._hold(most)
            elif not any(calls and self._alive(name) for name, (_, _, calls) in ledger.items()):
                raise BudgetExhausted(f"budget.{cap}")
        return not cap

    @contextmanager
    def _ledger(self) -> Iterator[Ledger]:
        """Locked while in use, and saved with this process's latest entry."""
        path, draft = self._folder / "ledger.json", self._folder / "ledger.new"
        with self._ledger_lock:
            ledger: Ledger = json.loads(path.read_text()) if path.exists() else {}
            yield ledger
            used = self.spent + self._reserved
            draft.write_text(json.dumps(ledger | {self._name: (used.usd, used.tokens, self._open)}))
            draft.replace(path)

    def _alive(self, name: str) -> bool:
        """The system releases a process's lock however it ends."""
        try:
            with FileLock(self._folder / f"{name}.lock").acquire(blocking=False):
                return False
        except Timeout:
            return True
