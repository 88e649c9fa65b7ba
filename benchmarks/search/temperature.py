"""A made-up problem on which the temperature of selection matters, and a sweep over it.

A program can take one of two designs. The quick one gains much at once and is a dead end. The deep one gains
little, but only it can be tuned further.
"""

import re
from collections.abc import Iterable, Sequence
from functools import partial
from random import Random

from benchmarks.search.methods import optimize
from benchmarks.search.problem import Files, true_gain
from benchmarks.search.runs import Plan, Report, estimate, table

FILE = "program.py"
DESIGNS = {"plain": 0.0, "quick": 0.4, "deep": 0.1}
STEP, NOISE = 0.03, 0.01  # what a useful tuning adds, and one run's standard deviation
TEMPERATURES = [0, 0.1, 1]


class TwoDesigns:
    """A ``Problem`` whose proposer first offers both designs, and then tunes the one that it is shown."""

    train, validation, perfect_score = range(32), range(32, 64), 1.0

    def __init__(self, seed: int) -> None:
        self.seed, self._rng = seed, Random(seed)
        self._designs = ["quick", "deep"]
        self.evaluations = self.proposals = 0

    def baseline(self) -> dict[str, str]:
        return {FILE: "design = plain\n\nrun()\n"}

    def evaluate(self, files: Files, item: int) -> tuple[float, str]:
        self.evaluations += 1
        return self.true_quality(files) + self._rng.gauss(0, NOISE), ""

    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]:
        self.proposals += 1
        if self._designs:
            return {FILE: re.sub(r"design = \w+", f"design = {self._designs.pop(0)}", files[FILE])}
        return {FILE: f"{files[FILE]}{self._rng.choice(['tune', 'spoil'])}_{self.proposals}()\n"}

    def true_quality(self, files: Files) -> float:
        design, tuned, spoilt = files[FILE].split()[2], files[FILE].count("tune"), files[FILE].count("spoil")
        return min(DESIGNS[design] + STEP * (tuned if design == "deep" else -tuned) - STEP * spoilt, 1.0)


def measure(plan: Plan, budget: int) -> Report:
    gains = plan.repeat(partial(_run, budget, plan.overrides), TEMPERATURES)
    seeds = len(plan.seeds)
    by_temperature = {each: gains[at * seeds : (at + 1) * seeds] for at, each in enumerate(TEMPERATURES)}
    markdown = table(
        f"Simulation: two designs, a budget of {budget}, {seeds} seeds",
        ["temperature", "true gain in points"],
        [[temperature, estimate(each)] for temperature, each in by_temperature.items()],
    )
    return Report(markdown, {str(temperature): each for temperature, each in by_temperature.items()})


def _run(budget: int, overrides: Sequence[str], temperature: float, seed: int) -> float:
    problem = TwoDesigns(seed)
    result = optimize(problem, budget, [*overrides, f"selection.temperature={temperature}"])
    return true_gain(problem, result.files)
