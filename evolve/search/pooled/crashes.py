"""Finds the edit that crashed a run, by bisection on the same item."""

from collections.abc import Sequence

from evolve.journal import Evaluation, Mutant
from evolve.search.parts import Lab
from evolve.search.pooled.pool import Pool
from evolve.text import last_line


class CrashHunter:
    def __init__(self, lab: Lab, pool: Pool) -> None:
        self._lab, self._pool = lab, pool
        self._ran_clean: set[int] = set()
        self._vain_hunts = 0

    def remember(self, runs: Sequence[Evaluation]) -> None:
        self._ran_clean.update(edit for run in runs if run.status == "scored" for edit in run.edits)

    async def examine(self, parent: Mutant, runs: Sequence[Evaluation], may_begin: bool) -> None:
        journal, pool, edits = self._lab.journal, self._pool, self._lab.population.edits
        self.remember(runs)
        for crash in (run for run in runs if run.status == "crashed" and run.edits):
            # Journalled, so that after a restart the hunt takes the steps that are already paid for.
            never_clean = journal.fact(f"hunt/{crash.key}")
            if never_clean is None:
                if not (may_begin and self._worth_a_hunt(crash)):
                    continue
                never_clean = [edit for edit in crash.edits if edit not in self._ran_clean]
                journal.note(f"hunt/{crash.key}", never_clean)
            pool.suspects.update(never_clean)
            found = await self._culprit(parent, crash, never_clean or crash.edits)
            pool.suspects.difference_update(never_clean)
            if found and edits[found].status != "merged":
                pool.remove(edits[found], "crashed", last_line(crash.trace)[:200])
            else:
                self._vain_hunts += 1

    def _worth_a_hunt(self, crash: Evaluation) -> bool:
        edits, suspects = self._lab.population.edits, self._pool.suspects
        explained = any(edits[edit].status == "crashed" or edit in suspects for edit in crash.edits)
        # Where the parent itself crashes now and then, hunts find nothing and must stay rare.
        return not explained and self._vain_hunts <= 2 + self._lab.allowance.finished / 200

    async def _culprit(self, parent: Mutant, crash: Evaluation, suspects: list[int]) -> int | None:
        """None unless one edit crashes on its own, where the parent does not."""

        async def crashes(edits: list[int]) -> bool:
            key = f"{crash.key}/bisect/{','.join(map(str, edits))}"
            return (await self._lab.run(key, parent, crash.item, edits)).status == "crashed"

        while len(suspects) > 1:
            half = len(suspects) // 2
            suspects = suspects[:half] if await crashes(suspects[:half]) else suspects[half:]
        return suspects[0] if await crashes(suspects) and not await crashes([]) else None
