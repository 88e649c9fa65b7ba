"""Each agent's score in a comparison, and its paired difference from the first."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from evolve.evaluation.comparison import Comparison
from evolve.evaluation.statistics import Estimate, estimate_gain, estimate_score, verdict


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
    """What `evolve eval` found."""

    path: str
    agents: list[AgentScore]
    documents: int
    seen: int  # documents left out, because they shaped one of the agents
    runs: int  # of each agent
    unresolved: int  # runs without a result, of all agents
    unfunded: int  # not made, because the budget ran out
    usd: float
    simulated: bool
    notes: list[str]


def score_agents(comparison: Comparison, arms: Mapping[str, int]) -> list[AgentScore]:
    """`arms` has each agent's arm, the incumbent's first. Agents with the same files share one."""
    agents: list[AgentScore] = []
    for name, arm in arms.items():
        runs = comparison.runs(arm)
        pairs, span = comparison.pairs(arm), comparison.span
        gain = None if comparison.arms[arm].incumbent else estimate_gain(*pairs, span)
        agents.append(
            AgentScore(
                name=name,
                score=estimate_score(comparison.scores(arm)),
                gain=gain,
                verdict=verdict(*pairs, span, len(arms) - 1) if gain else "the same files" if agents else "",
                crashed=sum(run.status == "crashed" for run in runs),
                unresolved=sum(run.status == "unresolved" for run in runs),
                usd_per_run=fmean(run.usd for run in runs),
            )
        )
    return agents
