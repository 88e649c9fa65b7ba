"""No simulation: a model-written script trains a small network on scikit-learn's digits."""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from benchmarks.search.programs.digits_edits import BANK
from benchmarks.search.programs.program import Program

# Not a module: the edits match its exact text, which a formatter would change.
SCRIPT = Path(__file__).with_name("digits_script.txt").read_text(encoding="utf-8")
HELD_OUT = 897
TUNED = {
    "WIDTH = 32": "WIDTH = 64",
    "BATCH = 64": "BATCH = 32",
    "LR = 0.05": "LR = 0.1",
    "MOMENTUM = 0.5": "MOMENTUM = 0.8",
    "INIT = 0.05": "INIT = 0.1",
    "a = np.tanh(z); return a, 1 - a * a": "return np.maximum(z, 0), z > 0",
}


@cache
def digits() -> tuple[np.ndarray, np.ndarray]:
    from sklearn.datasets import load_digits

    x, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    return x[order], y[order]


@lru_cache(4096)  # saves time only: a repeated evaluation is still charged
def held_out_losses(script: str, seed: int) -> np.ndarray | None:
    (x, y), names = digits(), dict[str, Callable[..., np.ndarray]]()
    with np.errstate(all="ignore"):
        try:
            exec(script, names)
            z = names["train"](x[:900], y[:900], x[900:], np.random.default_rng(seed), 4096)
        except Exception:
            return None
        z = z - z.max(1, keepdims=True)
        losses = np.log(np.exp(z).sum(1)) - z[np.arange(len(z)), y[900:]]
    return losses if np.isfinite(losses).all() else None


class Digits(Program):
    """The score is minus the held-out loss on `sample` images drawn by the seed. Truth is on a log scale."""

    best_known = -math.log(0.06)

    def __init__(self, seed: int, tuned: bool, sample: int = HELD_OUT) -> None:
        super().__init__(seed)
        self.start, self.sample = SCRIPT, sample
        for old, new in TUNED.items() if tuned else ():
            self.start = self.start.replace(old, new)
        self.bank = BANK

    def run(self, text: str, seed: int) -> float | None:
        losses = held_out_losses(text, seed)
        chosen = np.random.default_rng([seed, 1]).permutation(HELD_OUT)[: self.sample]
        return None if losses is None else -float(losses[chosen].mean())

    def truth(self, text: str) -> float:
        runs = [held_out_losses(text, seed) for seed in range(12)]
        return -math.log(np.mean([math.log(10) if losses is None else losses.mean() for losses in runs]))
