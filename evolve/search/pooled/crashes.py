"""Finds the edit that crashed a run, by bisection on the same item."""

from evolve.journal import Evaluation, Mutant
from evolve.search.parts import Lab


async def culprit(lab: Lab, parent: Mutant, crash: Evaluation) -> int | None:
    """None unless one edit crashes on its own, where the parent does not."""

    async def crashes(edits: list[int]) -> bool:
        run = await lab.run(f"{crash.key}/bisect/{','.join(map(str, edits))}", parent, crash.item, edits)
        return run.status == "crashed"

    suspects = crash.edits
    while len(suspects) > 1:
        half = len(suspects) // 2
        suspects = suspects[:half] if await crashes(suspects[:half]) else suspects[half:]
    return suspects[0] if await crashes(suspects) and not await crashes([]) else None
