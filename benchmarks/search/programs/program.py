"""What the program problems share: one file, a bank of edits, and items that are seeds."""

import math
import random
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from benchmarks.search.problem import Files
from benchmarks.search.programs.edits import Edit

FILE = "program.txt"


class Program(ABC):
    """One seeded ``Problem``. Higher scores are better, and None is a crash."""

    train, validation = range(32), range(32, 532)  # as `task=command` has without an items file
    perfect_score = math.inf
    start: str
    best_known: float
    bank: Sequence[Edit]

    def __init__(self, seed: int) -> None:
        self.seed, self.rng = seed, random.Random(seed)
        self.evaluations = self.proposals = 0
        self._untried: list[Edit] = []

    @abstractmethod
    def run(self, text: str, seed: int) -> float | None:
        """The score of one run."""

    @abstractmethod
    def truth(self, text: str) -> float:
        """The quality without noise, on the scale of ``best_known``."""

    def baseline(self) -> dict[str, str]:
        return {FILE: self.start}

    def evaluate(self, files: Files, item: int) -> tuple[float | None, str]:
        self.evaluations += 1
        return self.run(files[FILE], 1000 * (self.seed + 1) + item), ""

    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]:
        """Goes through the bank in a random order, and then again."""
        self.proposals += 1
        while True:
            self._untried = self._untried or self.rng.sample(self.bank, len(self.bank))
            if (text := self._untried.pop()(files[FILE])) != files[FILE]:
                return {FILE: text}

    def true_quality(self, files: Files) -> float:
        """The share of the way from the baseline to the best known result, and never under -1."""
        start = self.truth(self.start)
        return max((self.truth(files[FILE]) - start) / (self.best_known - start), -1)


def jitter(text: str, seed: int) -> float:
    """Standard normal noise that repeats for the same program and seed, as a seeded job's does."""
    return random.Random(zlib.crc32(f"{seed} {text}".encode())).gauss(0, 1)
