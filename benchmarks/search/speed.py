"""Whether slow evaluations leave slots idle, and what the search itself costs in time."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks.search.methods import METHODS, SHORT_MEDIAN_SECONDS, callbacks, optimize, slow_callbacks
from benchmarks.search.problem import spent, true_gain
from benchmarks.search.runs import Plan, Report, estimate, table
from benchmarks.search.scenarios import NAMED, Scenario, Simulation, simulations

TIMED = NAMED["low-start"]
BUSY_RUNS = 5
MEDIAN_SECONDS = 0.1


def parallel(plan: Plan, scenarios: Sequence[Scenario], budget: int, slots: int) -> Report:
    _warm_up(plan)
    run = partial(_run_with_sleeps, budget, slots, plan.overrides)
    busy, to_last = zip(
        *(run(MEDIAN_SECONDS, TIMED, seed)[1:] for seed in plan.seeds[:BUSY_RUNS]), strict=True
    )
    serial = plan.measure(METHODS["pooled"], simulations(scenarios), [budget]).gains[..., 0]
    overlapped = plan.repeat(partial(run, SHORT_MEDIAN_SECONDS), scenarios)
    concurrent = np.reshape([gain for gain, *_ in overlapped], serial.shape)
    markdown = table(
        f"Simulation: {slots} slots, log-normal call times (σ = 1), a budget of {budget}",
        ["measure", "value"],
        [
            [f"slots busy on {TIMED.name}, median call {MEDIAN_SECONDS} s (%)", estimate(busy)],
            ["the same, until the last call is launched (%)", estimate(to_last)],
            [f"true gain on {len(scenarios)} landscapes, serial (points)", estimate(serial.mean(0))],
            [f"true gain, concurrent, median call {SHORT_MEDIAN_SECONDS} s", estimate(concurrent.mean(0))],
            ["difference, as % of serial", estimate(100 * (concurrent - serial).mean(0) / serial.mean())],
        ],
    )
    return Report(
        markdown,
        {"busy": busy, "to_last": to_last, "serial": serial.tolist(), "concurrent": concurrent.tolist()},
    )


def overhead(plan: Plan, budgets: Sequence[int]) -> Report:
    _warm_up(plan)
    runs = [[_timed_run(budget, plan.overrides, seed) for seed in plan.seeds] for budget in budgets]
    medians = np.median(runs, axis=1)
    markdown = table(
        f"Seconds per run on the simulated {TIMED.name}, imports apart, median of {len(plan.seeds)}",
        ["budget", "spent", "whole run", "less the landscape's own time", "times the first row"],
        [
            [budget, f"{cost:.0f}", f"{whole:.2f}", f"{ours:.2f}", f"{ours / medians[0, 2]:.1f}"]
            for budget, (cost, whole, ours) in zip(budgets, medians, strict=True)
        ],
    )
    return Report(markdown, {"budgets": list(budgets), "spent_whole_ours_by_budget_and_seed": runs})


def _warm_up(plan: Plan) -> None:
    optimize(Simulation(TIMED, 0), 300, plan.overrides)


def _run_with_sleeps(
    budget: int, slots: int, overrides: Sequence[str], median: float, scenario: Scenario, seed: int
) -> tuple[float, float, float]:
    """The true gain, and the percentage of slot time that was busy: in all, and up to the last launch."""
    world = Simulation(scenario, seed)
    calls: list[tuple[float, float]] = []
    # Lengths as drawn, not as measured: waiting for a blocked event loop is idling.
    slow = slow_callbacks(world, median, lambda seconds: calls.append((time.perf_counter() - start, seconds)))
    start = time.perf_counter()
    result = optimize(world, budget, [*overrides, f"concurrency={slots}"], **slow)
    began, lengths = np.transpose(calls)
    ends = time.perf_counter() - start, began.max()
    whole, to_last = (100 * np.minimum(lengths, end - began).sum() / (slots * end) for end in ends)
    return true_gain(world, result.files), whole, to_last


def _timed_run(budget: int, overrides: Sequence[str], seed: int) -> tuple[int, float, float]:
    world, inside = Simulation(TIMED, seed), 0.0

    def timed(call: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal inside
        start = time.perf_counter()
        answer = call(*arguments)
        inside += time.perf_counter() - start
        return answer

    start = time.perf_counter()
    optimize(world, budget, overrides, **{name: partial(timed, f) for name, f in callbacks(world).items()})
    whole = time.perf_counter() - start
    return spent(world), whole, whole - inside
