"""Chooses the training item for each run. The more items differ, the more runs share one."""

import random
from collections import Counter
from collections.abc import Set

from evolve.population.weave import Edits
from evolve.search.training import Training

_LEAST = 3  # items in use
_VISITS, _MOST_VISITS = 8, 12  # to one item, where items vary as much as noise does; and at most


class ItemChooser:
    def __init__(self, training: Training, seed: int) -> None:
        self._training, self._order = (
            training,
            random.Random(seed).sample(training.items, len(training.items)),
        )
        self._visits = Counter(run.item for run in training.results if run.is_training)

    @property
    def in_use(self) -> int:
        return len(self._visits)

    def fresh(self) -> str:
        """The one least used."""
        return self.take(min(self._order[: self.in_use + 1], key=self._visits.__getitem__))

    def choose(self, scaffold: Edits, read: Set[str], planned: Set[str], item_to_noise: float) -> str | None:
        """If possible, neither one that the edits' authors have `read`, nor one that the scaffold has had."""
        training = self._training
        wanted = max(1 + int(self._visits.total() / min(1 + _VISITS * item_to_noise, _MOST_VISITS)), _LEAST)
        in_use = max(self.in_use, wanted)
        busy = {item for edits, item in training.in_flight.values() if edits == scaffold} | planned

        def order(at: int) -> tuple[bool, bool, int, int]:
            item = self._order[at]
            is_repeat = item in busy or (scaffold, item) in training.known
            return (
                is_repeat and training.evaluator.repeats.deterministic is not False,
                item in read,
                is_repeat * len(self._order) + max(at + 1 - in_use, 0),
                self._visits[item],
            )

        at = min(range(min(in_use + len(read) + 1, len(self._order))), key=order)
        return None if order(at)[0] and training.evaluator.repeats.deterministic else self._order[at]

    def take(self, item: str) -> str:
        self._visits[item] += 1
        return item
