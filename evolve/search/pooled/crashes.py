"""Finds the edit that crashed a run, by bisection on the same item."""

from collections.abc import Sequence

from evolve.journal import Evaluation, Mutant
from evolve.search.parts import Lab
from evolve.search.pooled.pool import Pool


class CrashHunter:
    def __init__(self, lab: Lab, pool: Pool) -> None:
        self._lab, self._pool = lab, pool
        self._ran_clean: set[int] = set()
        self._vain_hunts = 0

    async def examine(self, parent: Mutant, runs: Sequence[Evaluation]) -> None:
        lab, pool, edits = self._lab, self._pool, self._lab.population.edits
        self._ran_clean.update(edit for run in runs if run.status == "scored" for edit in run.edits)
        for crash in (run for run in runs if run.status == "crashed" and run.edits):
            explained = any(edits[edit].status == "crashed" or edit in pool.suspects for edit in crash.edits)
            # Where the parent itself crashes now and then, hunts find nothing and must stay rare.
            if explained or self._vain_hunts > 2 + lab.allowance.finished / 200:
                continue
            never_clean = [edit for edit in crash.edits if edit not in self._ran_clean]
            pool.suspects.update(never_clean)
            found = await self._culprit(parent, crash, never_clean or crash.edits)
            pool.suspects.difference_update(never_clean)
            if found and edits[found].status != "merged":
                pool.remove(edits[found], "crashed", crash.trace.strip().rpartition("\n")[2][:200])
            else:
                self._vain_hunts += 1

    async def _culprit(self, parent: Mutant, crash: Evaluation, suspects: list[int]) -> int | None:
        """None unless one edit crashes on its own, where the parent does not."""

        async def crashes(edits: list[int]) -> bool:
            key = f"{crash.key}/bisect/{','.join(map(str, edits))}"
            return (await self._lab.run(key, parent, crash.item, edits)).status == "crashed"

        while len(suspects) > 1:
            half = len(suspects) // 2
            suspects = suspects[:half] if await crashes(suspects[:half]) else suspects[half:]
        return suspects[0] if await crashes(suspects) and not await crashes([]) else None
