"""How often the default search takes luck for progress, and how often it sees a real gain."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import partial

from benchmarks.search.methods import optimize
from benchmarks.search.problem import true_gain
from benchmarks.search.runs import Plan, Report, estimate, share, table
from benchmarks.search.scenarios import IMPROVABLE, NAMED, Scenario, Simulation

LARGE_GAIN = 20  # points
NEAR = 2.5  # larger gains are easier to see, so runs this close to LARGE_GAIN are also shown apart


@dataclass(frozen=True)
class Run:
    gain: float
    gates: int
    merges: int
    improved: bool


def measure(plan: Plan, budget: int) -> Report:
    run = partial(_run, budget, plan.overrides)
    hopeless = {name: plan.repeat(run, [each]) for name, each in NAMED.items() if not each.can_improve}
    hopeful = plan.repeat(run, IMPROVABLE)
    groups = hopeless | {
        f"true gain of {LARGE_GAIN} or more": [each for each in hopeful if each.gain >= LARGE_GAIN],
        f"true gain of {LARGE_GAIN} ± {NEAR}": [
            each for each in hopeful if abs(each.gain - LARGE_GAIN) <= NEAR
        ],
    }
    markdown = table(
        f"Simulation: luck and power at a budget of {budget}, test split included",
        ["runs", "gates that merged", "reported as improved", "true gain in points"],
        [[name, *_summary(runs)] for name, runs in groups.items()],
    )
    everything = hopeless | {"improvable": hopeful}
    return Report(markdown, {name: [asdict(each) for each in runs] for name, runs in everything.items()})


def _run(budget: int, overrides: Sequence[str], scenario: Scenario, seed: int) -> Run:
    world = Simulation(scenario, seed)
    result = optimize(world, budget, overrides, test=list(world.test))
    assert result.improved is not None, "a run with a test split must give a verdict"
    return Run(true_gain(world, result.files), result.gates, result.merges, bool(result.improved))


def _summary(runs: Sequence[Run]) -> list[str]:
    return [
        share(sum(run.merges for run in runs), sum(run.gates for run in runs)),
        share(sum(run.improved for run in runs), len(runs)),
        estimate([run.gain for run in runs]) if runs else "no cases",
    ]
