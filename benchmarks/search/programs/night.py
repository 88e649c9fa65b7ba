"""A simulated night of tuning, with effect sizes set from a public autoresearch log."""

import math

import numpy as np

from benchmarks.search.programs.edits import change, settings, values
from benchmarks.search.programs.program import Program, jitter


class Night(Program):
    """Sixty knobs, a few of them far off. One run's noise is half the median edit's effect."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        rng = np.random.default_rng(seed)
        self.curvature, self.best = rng.lognormal(math.log(4e-4), 1.3, 60), rng.laplace(0, 0.6, 60)
        self.start, self.best_known = settings([0] * 60), self.truth(settings(self.best.round()))
        steps = (lambda x: x + 1, lambda x: x - 1)
        self.bank = [change(f"option{at}", step) for at in range(60) for step in steps]
        self.fatal = {at: int(rng.choice([-1, 1])) for at in range(60) if abs(self.best[at]) < 0.1}

    def run(self, text: str, seed: int) -> float | None:
        knobs = values(text)
        if any(side * float(knobs[at]) > 0 for at, side in self.fatal.items()):
            return None
        return self.truth(text) + 5e-4 * jitter(text, seed)

    def truth(self, text: str) -> float:
        return -1 - float(self.curvature @ (np.array(values(text), float) - self.best) ** 2)
