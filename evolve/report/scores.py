"""What `evolve eval` found: each agent's score, and its paired difference from the first."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from rich.console import RenderableType

from evolve.errors import EvolveError
from evolve.journal import Evaluation
from evolve.report.closing import table
from evolve.report.numbers import with_interval
from evolve.report.terminal import SIMULATED, dollars, plain
from evolve.search.statistics import Estimate, estimate, estimate_gain

_ALPHA = 0.05


@dataclass(frozen=True)
class Run:
    """An evaluation without its transcript."""

    scaffold: str
    item: str
    status: str
    score: float
    usd: float

    @classmethod
    def of(cls, run: Evaluation) -> "Run":
        return cls(run.agent, run.item, run.status, run.score or 0.0, run.usd)


@dataclass(frozen=True)
class AgentScore:
    name: str
    score: Estimate
    gain: Estimate | None  # over the first agent
    verdict: str
    crashed: int
    unresolved: int
    usd_per_run: float


@dataclass(frozen=True)
class Scores:
    path: str
    agents: list[AgentScore]
    documents: int
    seen: int  # documents left out, because they shaped one of the agents
    runs: int  # of each agent, as scored
    unresolved: int  # left out for every agent, because one got no result
    unfunded: int  # not made, because the budget ran out
    usd: float
    simulated: bool
    notes: list[str]


def score_agents(
    rows: Sequence[Mapping[str, Run]],
    path: str,
    wanted: int,
    seen: int,
    usd: float,
    simulated: bool,
    notes: list[str],
) -> Scores:
    """A row holds every agent's run on one document."""
    whole = [row for row in rows if all(run.status != "unresolved" for run in row.values())]
    if not whole:
        raise EvolveError(f"no document gave a result for every agent: see evolve show {path} --runs")
    first, *others = names = list(rows[0])
    agents = []
    for name in names:
        runs = [row[name] for row in whole]
        same = runs[0].scaffold == whole[0][first].scaffold
        gain = (
            None
            if same
            else estimate_gain([(row[name].item, row[name].score - row[first].score) for row in whole])
        )
        agents.append(
            AgentScore(
                name=name,
                score=estimate([(run.item, run.score) for run in runs]),
                gain=gain,
                verdict=_verdict(gain, len(others)) if gain else "" if name == first else "the same files",
                crashed=sum(run.status == "crashed" for run in runs),
                unresolved=sum(row[name].status == "unresolved" for row in rows),
                usd_per_run=fmean(run.usd for run in runs),
            )
        )
    counts = agents[0].score.items, seen, len(whole), len(rows) - len(whole), wanted - len(rows)
    return Scores(path, agents, *counts, usd, simulated, notes)


def _verdict(gain: Estimate, comparisons: int) -> str:
    """Student's test, with Bonferroni's allowance for the number of agents compared."""
    from scipy.special import stdtrit

    quantile = float(stdtrit(max(gain.items - 1, 1), 1 - _ALPHA / 2 / comparisons))
    if not math.isfinite(gain.error) or abs(gain.mean) <= quantile * gain.error:
        return "within noise"
    return "better" if gain.mean > 0 else "worse"


def score_words(scores: Scores) -> Iterator[RenderableType]:
    if scores.simulated:
        yield SIMULATED
    paired = ("against the first", "verdict") if scores.agents[1:] else ()
    made = table("agent", "score [95% interval]", *paired, "crashed", "dollars a run")
    for agent in scores.agents:
        against = (with_interval(agent.gain, "+"), agent.verdict) if paired else ()
        cost = dollars(agent.usd_per_run)
        made.add_row(plain(agent.name), with_interval(agent.score), *against, str(agent.crashed), cost)
    yield made
    yield f"\n{scores.runs:,} runs of each agent on {scores.documents:,} documents: {dollars(scores.usd)}."
    if scores.seen:
        yield f"Left out: {scores.seen:,} documents that one of the agents has seen."
    if scores.unresolved:
        counts = ", ".join(
            f"{agent.unresolved} of {agent.name}" for agent in scores.agents if agent.unresolved
        )
        yield plain(f"Left out for every agent: {scores.unresolved:,} runs without a result ({counts}).")
    if scores.unfunded:
        yield f"The budget ran out {scores.unfunded:,} runs early: raise it, and repeat the command to go on."
    yield from map(plain, scores.notes)
    yield plain(f"The runs are in {scores.path}.")
