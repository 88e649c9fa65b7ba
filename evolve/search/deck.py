"""Deals items in a seeded order, each once before any comes again."""

import random
from collections.abc import Sequence


class Deck:
    def __init__(self, items: Sequence[str], seed: int, dealt: int) -> None:
        self._items, self._seed, self._dealt = items, seed, dealt
        self._passes, self._order = -1, list(items)

    def deal(self) -> str:
        passes, position = divmod(self._dealt, len(self._items))
        if passes != self._passes:
            rng = random.Random(f"{self._seed} {passes}")
            self._passes, self._order = passes, rng.sample(self._items, len(self._items))
        self._dealt += 1
        return self._order[position]
