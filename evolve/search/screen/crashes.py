"""Finds out why a run crashed, by bisection on the same item."""

import asyncio
from collections.abc import Awaitable, Callable

from evolve.journal import Journal, Mutant
from evolve.population.lineage import Population
from evolve.population.weave import Edits
from evolve.search.training import Result, Training
from evolve.text import last_line

_NEARBY = 50  # the latest runs, among which a scaffold that works is sought
_CHECKED = 2  # crashes in which that scaffold is run on the item too, before it is trusted to work there

Crashes = Callable[[Edits], Awaitable[bool]]


class CrashFinder:
    def __init__(self, journal: Journal, population: Population, training: Training) -> None:
        self._journal, self._population, self._training = journal, population, training
        self._weave, self._one_at_a_time = population.weave, asyncio.Lock()
        self.suspects: Edits = frozenset()  # sit out while a crash is traced
        self._unexplained = [run for run in training.results if run.crashed]

    @property
    def unexplained(self) -> set[int]:
        """The crashes that no edit, and no pair of edits, is known to cause."""
        self._unexplained = [run for run in self._unexplained if not self._explained(run.edits)]
        return {run.id for run in self._unexplained}

    async def examine(self, parent: Mutant, crash: Result, *, affordable: bool) -> None:
        async with self._one_at_a_time:
            if self._explained(crash.edits):
                return
            # Journalled, so that after a restart the search takes the steps that are already paid for.
            key = f"crash/{crash.id}"
            # Where scaffolds crash now and then by themselves, this finds nothing and must stay rare.
            in_vain = len(self.unexplained - {crash.id}) > 2 + len(self._training.results) / 200
            if (
                self._journal.fact(key) is None
                and affordable
                and not (in_vain and crash.edits <= self._training.scored)
            ):
                self._journal.note(key, self._plan(parent, crash))
            if plan := self._journal.fact(key):
                self.suspects = crash.edits - self._training.scored
                await self._trace(parent, crash, frozenset(plan["works"]), plan["untried"], plan["check"])
                self.suspects = frozenset()
            self._unexplained.append(crash)

    def _explained(self, edits: Edits) -> bool:
        known = self._population.edits
        return not self._weave.is_sound(edits) or any(
            known[edit].status == "crashed" for edit in edits & known.keys()
        )

    def _plan(self, parent: Mutant, crash: Result) -> dict[str, object]:
        scored = [run.edits for run in self._training.results[-_NEARBY:] if not run.crashed]
        works = min([*scored, self._population.edits_of(parent)], key=lambda edits: len(edits ^ crash.edits))
        blamed = sum(edit.status == "crashed" for edit in self._population.edits.values())
        check = blamed < _CHECKED or bool(self.unexplained - {crash.id})
        return {
            "works": sorted(works),
            "untried": sorted(crash.edits - self._training.scored),
            "check": check,
        }

    async def _trace(
        self, parent: Mutant, crash: Result, works: Edits, untried: list[int], check: bool
    ) -> None:
        population, training = self._population, self._training

        async def crashes(edits: Edits, afresh: bool = False) -> bool:
            result = await training.probe(parent, edits, crash.item, afresh=afresh)
            return bool(result and result.crashed)

        if (
            not untried
            and not training.evaluator.repeats.deterministic
            and not await crashes(crash.edits, True)
        ):
            return
        if works == crash.edits or (check and await crashes(works)):
            works = population.edits_of(parent)
            if works == crash.edits or await crashes(works):
                return
        before, edit, after = await self._bisect(works, crash.edits, untried, crashes)
        if edit not in population.edits:
            return
        if edit in before:  # taking it out broke what was written on top of it
            for other in after:
                if other in population.edits and edit in population.base_of(population.edits[other]):
                    population.constrain(other, edit, needs=True)
        elif await crashes(alone := population.base_of(population.edits[edit]) | {edit}):
            trace = self._journal.evaluations[training.known[alone, crash.item].id].trace
            population.close_edit(population.edits[edit], "crashed", last_line(trace)[:200])
        elif after != crash.edits or await crashes(after, True):
            _, other, _ = await self._bisect(alone, after, [], crashes)
            population.constrain(edit, other, needs=other in alone)

    async def _bisect(
        self, good: Edits, bad: Edits, likeliest: list[int], crashes: Crashes
    ) -> tuple[Edits, int, Edits]:
        """The first move that crashes on a way from one scaffold to the other, and the two around it."""
        way = [(0, good)]
        for edit in (
            *sorted(good - bad, reverse=True),
            *sorted(bad - good, key=lambda edit: (edit in likeliest, edit)),
        ):
            if (edit in way[-1][1]) != (edit in bad):
                way.append((edit, self._weave.toggle(way[-1][1], edit)))
        low, high = 0, len(way) - 1
        middle = max(high - len(likeliest), 1) if likeliest else high // 2
        while high - low > 1:
            low, high = (low, middle) if await crashes(way[middle][1]) else (middle, high)
            middle = (low + high) // 2
        return way[low][1], *way[high]
