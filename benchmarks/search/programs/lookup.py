"""Programs whose runs are looked up in tables of other people's measurements.

The tables are not part of this project. Each is a gzipped CSV file with a header, whose rows hold a
configuration (one character for each option) and then its measurements.

- ``nas-bench-macro.csv.gz``: the CIFAR-10 accuracy of all 6,561 networks of 8 layers, trained 3 times
  each. Su et al., CVPR 2021; github.com/xiusu/NAS-Bench-Macro at 61a2bfc; Apache-2.0.
- ``llvm-passes.csv.gz``: the time measured for each of the 65,536 sets of 16 LLVM passes. ``SS-W.csv`` in
  Tim Menzies' MOOT collection; github.com/timm/moot at 213335c; MIT.
"""

import csv
import gzip
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.search.programs.edits import put, settings, values
from benchmarks.search.programs.program import Program, jitter


class Lookup(Program):
    """Starts at a row from the worse half. With one measurement a row, `noise` deviations are added."""

    def __init__(self, seed: int, table: Path, sign: int, noise: float = 0.0) -> None:
        super().__init__(seed)
        self.rows, self.sign = _read(table), sign
        means = {key: sign * sum(row) / len(row) for key, row in self.rows.items()}
        ranked = sorted(means, key=means.__getitem__)
        self.start = settings(self.rng.choice(ranked[: len(ranked) // 2]))
        self.best_known, self.noise = means[ranked[-1]], noise * float(np.std(list(means.values())))
        places, choices = range(len(ranked[0])), sorted(set("".join(ranked)))
        self.bank = [put(rf"option{at} = .", f"option{at} = {to}") for at in places for to in choices]

    def run(self, text: str, seed: int) -> float:
        row = self.rows["".join(values(text))]
        return self.sign * row[seed % len(row)] + self.noise * jitter(text, seed)

    def truth(self, text: str) -> float:
        return self.sign * float(np.mean(self.rows["".join(values(text))]))


@cache
def _read(table: Path) -> dict[str, list[float]]:
    with gzip.open(table, "rt") as file:
        return {key: [float(cell) for cell in cells] for key, *cells in list(csv.reader(file))[1:]}
