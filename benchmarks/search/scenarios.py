"""The named landscapes, for reporting, and generated ones, for tuning without touching those."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.search.landscapes import LANDSCAPES, TEST, TRAIN, VALIDATION, Landscape, World
from benchmarks.search.problem import Problems


@dataclass(frozen=True)
class Scenario:
    """A landscape whose scores reach the search as ``offset + scale * score``."""

    name: str
    landscape: Landscape
    offset: float = 0.0
    scale: float = 1.0

    @property
    def can_improve(self) -> bool:
        return self.landscape.ceiling > self.landscape.start


NAMED = {name: Scenario(name, landscape) for name, landscape in LANDSCAPES.items()}
IMPROVABLE = [scenario for scenario in NAMED.values() if scenario.can_improve]


class Simulation(World):
    """A world with its splits and score scale. True quality stays in [0, 1], so gains compare."""

    train, validation, test = TRAIN, VALIDATION, TEST

    def __init__(self, scenario: Scenario, seed: int) -> None:
        super().__init__(scenario.landscape, seed)
        self.scenario = scenario
        self.perfect_score = scenario.offset + scenario.scale

    def evaluate(self, files: Mapping[str, str], document: int) -> tuple[float, str]:
        score, trace = super().evaluate(files, document)
        return self.scenario.offset + self.scenario.scale * score, trace


def simulations(scenarios: Iterable[Scenario]) -> Problems:
    return {scenario.name: partial(Simulation, scenario) for scenario in scenarios}


def generate(number: int) -> Scenario:
    """Draw a scenario that can improve. The same number always gives the same one."""
    rng = np.random.default_rng(number)

    def sometimes(low: float, high: float) -> float:
        return rng.uniform(low, high) * (rng.random() < 0.25)

    start = rng.uniform(0.05, 0.7)
    landscape = Landscape(
        start=start,
        ceiling=start + rng.uniform(0.4, 0.92) * (1 - start),
        modes=int(rng.integers(4, 17)),
        cure_rate=rng.uniform(0.2, 0.6),
        harm_rate=rng.uniform(0.1, 0.5),
        harm=rng.uniform(0.15, 0.6),
        bloat=rng.uniform(0.0, 0.04),
        quirk=rng.uniform(0.1, 0.4),
        clash_rate=sometimes(0.05, 0.25),
        memorise_rate=sometimes(0.1, 0.4),
        specialists=rng.random() < 0.25,
        depth=int(rng.choice([1, 2, 3, 4], p=[0.7, 0.1, 0.1, 0.1])),
        crowded=rng.random() < 0.2,
        misdiagnosis=rng.uniform(0.1, 0.5),
        noise=str(rng.choice(["binary", "graded", "none"], p=[0.6, 0.25, 0.15])),
    )
    scale = 10 ** rng.uniform(-2, 3)
    return Scenario(f"generated-{number}", landscape, offset=scale * rng.uniform(-3, 3), scale=scale)
