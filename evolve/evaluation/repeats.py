"""Learns from repeated runs whether the task is deterministic."""

from collections import deque

from evolve.journal import Evaluation, Run

_BEYOND_CHANCE = 1e-3
_LEAST_TIE = 0.6  # the chance that a common score matches by luck, since some items are easy and some hard
_RECENT = 30  # scores


class Repeats:
    def __init__(self) -> None:
        self._first: dict[tuple[object, ...], float | None] = {}
        self._recent: deque[float | None] = deque(maxlen=_RECENT)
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
            self._recent.append(run.score)
        elif self._first[key] != run.score:
            self._differed = True
            self._first.clear()
        elif run.score is not None:
            ties = self._recent.count(run.score)
            self._chance *= max(ties / len(self._recent), _LEAST_TIE) if ties > 1 else 1 / len(self._first)
