"""Draws items in a seeded order, each once before any comes again."""

import random
from collections.abc import Sequence


class ItemSampler:
    def __init__(self, items: Sequence[str], seed: int, drawn: int) -> None:
        self._items, self._seed, self._drawn = items, seed, drawn
        self._epoch, self._order = -1, list(items)

    def draw(self) -> str:
        epoch, position = divmod(self._drawn, len(self._items))
        if epoch != self._epoch:
            rng = random.Random(f"{self._seed} {epoch}")
            self._epoch, self._order = epoch, rng.sample(self._items, len(self._items))
        self._drawn += 1
        return self._order[position]
