"""How often the default search takes luck for progress, and how often it sees a real gain."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

from benchmarks.search.methods import optimize
from benchmarks.search.problem import true_gain
from benchmarks.search.runs import Plan, Report, estimate, share, table
from benchmarks.search.scenarios import NAMED, Simulation
from benchmarks.search.skewed import SKEWS, Skewed

LARGE_GAIN = 20  # points
NEAR = 2.5  # larger gains are easier to see, so runs this close to LARGE_GAIN are also shown apart
GROUPS = ["null", "skewed", "improvable"]
Make = Callable[[int], Simulation | Skewed]


@dataclass(frozen=True)
class Run:
    gain: float
    gates: int
    merges: int
    changed: bool  # the best agent is not the baseline
    improved: bool


def measure(plan: Plan, budget: int, groups: Sequence[str]) -> Report:
    run = partial(_run, budget, plan.overrides)
    runs = {group: {name: plan.repeat(run, [make]) for name, make in _problems(group)} for group in groups}
    hopeless = runs.get("null", {}) | runs.get("skewed", {})
    hopeful = runs.get("improvable", {})
    pooled = [each for landscape in hopeful.values() for each in landscape]
    rows = hopeless | {
        "all that can improve": pooled,
        f"true gain of {LARGE_GAIN} or more": [each for each in pooled if each.gain >= LARGE_GAIN],
        f"true gain of {LARGE_GAIN} ± {NEAR}": [
            each for each in pooled if abs(each.gain - LARGE_GAIN) <= NEAR
        ],
    }
    markdown = table(
        f"Simulation: luck and power at a budget of {budget}, test split included",
        [
            "runs",
            "gates that merged",
            "best is not the baseline",
            "reported as improved",
            "true gain in points",
        ],
        [[name, *_summary(each)] for name, each in rows.items() if each],
    )
    if hopeful:
        markdown += table(
            "Simulation: runs that end with the baseline, on the landscapes that can improve",
            ["landscape", "runs"],
            [
                [name, share(sum(not run.changed for run in each), len(each))]
                for name, each in (hopeful | {"all": pooled}).items()
            ],
        )
    return Report(
        markdown, {name: [asdict(run) for run in each] for name, each in (hopeless | hopeful).items()}
    )


def _problems(group: str) -> Iterable[tuple[str, Make]]:
    if group == "skewed":
        return [(skew.name, partial(Skewed, skew)) for skew in SKEWS]
    scenarios = [each for each in NAMED.values() if each.can_improve == (group == "improvable")]
    return [(each.name, partial(Simulation, each)) for each in scenarios]


def _run(budget: int, overrides: Sequence[str], make: Make, seed: int) -> Run:
    problem = make(seed)
    result = optimize(problem, budget, overrides, test=list(problem.test))
    assert result.improved is not None, "a run with a test split must give a verdict"
    changed = result.summary.best.id != result.summary.baseline.id
    return Run(true_gain(problem, result.files), result.gates, result.merges, changed, result.improved)


def _summary(runs: Sequence[Run]) -> list[str]:
    return [
        share(sum(run.merges for run in runs), sum(run.gates for run in runs)),
        share(sum(run.changed for run in runs), len(runs)),
        share(sum(run.improved for run in runs), len(runs)),
        estimate([run.gain for run in runs]),
    ]
