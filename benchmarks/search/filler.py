"""How many edits that do nothing ride into the winner along with those that help."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, astuple, dataclass
from functools import partial
from random import Random

import numpy as np

from benchmarks.search.methods import optimize
from benchmarks.search.problem import Files, true_gain
from benchmarks.search.runs import Plan, Report, estimates, table

FILE = "p.md"
BASELINE = "".join(f"Section {number}\n\n" for number in range(30))
USEFUL, IDLE = "GOOD", "FILLER"
USEFUL_SHARE = 0.15  # of proposals
START, STEP = 0.3, 0.05  # the baseline's pass rate, and what each useful edit adds


@dataclass(frozen=True)
class Variant:
    noisy: bool  # otherwise each item has a fixed difficulty
    long: bool  # otherwise length does not give an idle edit away


VARIANTS = {
    "exact, long filler": Variant(noisy=False, long=True),
    "noisy, long filler": Variant(noisy=True, long=True),
    "exact, short filler": Variant(noisy=False, long=False),
    "noisy, short filler": Variant(noisy=True, long=False),
}


class Filler:
    """A ``Problem`` whose every proposal inserts one numbered line, which helps or has no effect at all."""

    train, validation, test = range(40), range(40, 80), range(80, 120)
    perfect_score = 1.0

    def __init__(self, variant: Variant, seed: int) -> None:
        self.variant, self.seed = variant, seed
        self._draws, self._noise = Random(seed), Random(seed)
        self.evaluations = self.proposals = 0

    def baseline(self) -> dict[str, str]:
        return {FILE: BASELINE}

    def evaluate(self, files: Files, item: int) -> tuple[float, str]:
        self.evaluations += 1
        difficulty = self._noise.random() if self.variant.noisy else zlib.crc32(str(item).encode()) / 2**32
        return float(difficulty < self.true_quality(files)), ""

    def propose(self, files: Files, traces: Iterable[str]) -> dict[str, str]:
        number, lines = self.proposals, files[FILE].splitlines(keepends=True)
        self.proposals += 1
        if self._draws.random() < USEFUL_SHARE:
            line = f"{USEFUL} rule {number}\n"
        elif self.variant.long:
            line = f"{IDLE} {number} {'Take care. ' * 30}\n"
        else:
            line = f"{IDLE} no {number}\n"
        lines.insert(self._draws.randrange(len(lines)), line)
        return {FILE: "".join(lines)}

    def true_quality(self, files: Files) -> float:
        """A useful line counts each time that it appears."""
        return min(START + STEP * files[FILE].count(USEFUL), 1.0)


@dataclass(frozen=True)
class Winner:
    useful: int
    idle: int
    repeated_lines: int
    characters: int
    gain: float


def measure(plan: Plan, budget: int) -> Report:
    run = partial(_run, budget, plan.overrides)
    winners = {name: plan.repeat(run, [variant]) for name, variant in VARIANTS.items()}
    markdown = table(
        f"Simulation: the winner at a budget of {budget}, test split included, {len(plan.seeds)} seeds. "
        f"{USEFUL_SHARE:.0%} of proposals help, and the baseline has {len(BASELINE)} characters",
        ["problem", "useful edits", "idle edits", "repeated lines", "characters", "true gain in points"],
        [[name, *estimates(np.array([astuple(each) for each in runs]))] for name, runs in winners.items()],
    )
    return Report(markdown, {name: [asdict(each) for each in runs] for name, runs in winners.items()})


def _run(budget: int, overrides: Sequence[str], variant: Variant, seed: int) -> Winner:
    problem = Filler(variant, seed)
    files = optimize(problem, budget, overrides, test=list(problem.test)).files
    lines = Counter(line for line in files[FILE].splitlines() if line)
    return Winner(
        useful=sum(line.startswith(USEFUL) for line in lines),
        idle=sum(line.startswith(IDLE) for line in lines),
        repeated_lines=lines.total() - len(lines),
        characters=len(files[FILE]),
        gain=true_gain(problem, files),
    )
