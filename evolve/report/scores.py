"""What `evolve eval` found: each agent's score, and its paired difference from the first."""

from collections.abc import Iterator

from rich.console import RenderableType

from evolve.evaluation.scores import Scores
from evolve.report.numbers import with_interval
from evolve.report.tables import table
from evolve.report.terminal import SIMULATED, dollars, plain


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
        yield plain(
            f"{scores.unresolved:,} runs were unresolved ({counts}), and count as the best score for the "
            "first agent and the worst for any other."
        )
    if scores.unfunded:
        yield f"The budget ran out {scores.unfunded:,} runs early: raise it, and repeat the command to go on."
    yield from map(plain, scores.notes)
    yield plain(f"The runs are in {scores.path}.")
