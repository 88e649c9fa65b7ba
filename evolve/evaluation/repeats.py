"""Learns from repeated runs whether the task is deterministic."""

from collections import Counter

from evolve.journal import Evaluation, Run

_BEYOND_CHANCE = 1e-3
_TIES = (0.6, 0.8)  # bounds on the chance that a score which other runs have too matches by luck


class Repeats:
    def __init__(self) -> None:
        self._first: dict[tuple[object, ...], float | None] = {}
        self._counts: Counter[float | None] = Counter()
        self._chance, self._differed = 1.0, False

    @property
    def deterministic(self) -> bool | None:
        """None until a repeat differs, or more have matched than chance allows: few, unless scores tie."""
        return False if self._differed else True if self._chance < _BEYOND_CHANCE else None

    def add(self, run: Evaluation | Run) -> None:
        if self._differed or run.status == "unresolved":
            return
        key = (run.agent, run.item, *run.edits)
        if key not in self._first:
            self._first[key] = run.score
            self._counts[run.score] += 1
        elif self._first[key] != run.score:
            self._differed = True
            self._first.clear()
        elif run.score is not None:
            share = self._counts[run.score] / len(self._first)
            self._chance *= min(share if self._counts[run.score] == 1 else max(share, _TIES[0]), _TIES[1])
