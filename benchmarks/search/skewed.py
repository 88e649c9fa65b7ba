"""Problems where every edit usually looks a little better, and is worth exactly nothing on average.

An edited scaffold gains 0.1 on 90% of items and loses 0.9 on the rest. A small sample often holds none
of those, so a test that assumes symmetric differences sees a gain.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from random import Random

from benchmarks.search.landscapes import TEST, TRAIN, VALIDATION
from benchmarks.search.problem import Files

FILE = "prompt.md"
BASELINE = "".join(f"Section {number}\n\n" for number in range(30))
START = 0.9  # the baseline's mean on every item; an edited scaffold scores 1, or 0 where it breaks


@dataclass(frozen=True)
class Skew:
    exact: bool  # otherwise the baseline passes or fails, with its mean as the chance
    fixed: bool  # otherwise each scaffold breaks items of its own
    test_items: int

    @property
    def name(self) -> str:
        scores, breaks = "exact" if self.exact else "pass-or-fail", "fixed" if self.fixed else "varying"
        return f"skewed, {scores}, {breaks} breaks, {self.test_items} test items"


SKEWS = [Skew(*each) for each in product([True, False], [True, False], [25, 6])]


class Skewed:
    """A ``Problem``. Items break independently: the null holds for all items, not for those of a split."""

    train, validation, perfect_score = TRAIN, VALIDATION, 1.0

    def __init__(self, skew: Skew, seed: int) -> None:
        self.skew, self.seed, self.test = skew, seed, TEST[: skew.test_items]
        self._rng = Random(seed)
        self.evaluations = self.proposals = 0

    def baseline(self) -> dict[str, str]:
        return {FILE: BASELINE}

    def evaluate(self, files: Files, item: int) -> tuple[float, str]:
        self.evaluations += 1
        if files[FILE] == BASELINE:
            return START if self.skew.exact else float(self._rng.random() < START), ""
        scaffold = "" if self.skew.fixed else files[FILE]
        return float(Random(f"{self.seed} {item} {scaffold}").random() < START), ""

    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]:
        self.proposals += 1
        lines = files[FILE].splitlines(keepends=True)
        lines.insert(self._rng.randrange(len(lines)), f"rule {self.proposals}\n")
        return {FILE: "".join(lines)}

    def true_quality(self, files: Files) -> float:
        return START
