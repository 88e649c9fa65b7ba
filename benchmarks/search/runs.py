"""Repeat runs over seeds and processes, and summarise them."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.search.problem import Method, Problem, Problems

S = TypeVar("S")
T = TypeVar("T")


@dataclass(frozen=True)
class Report:
    markdown: str
    data: Mapping[str, Any]  # every run's figures, ready for JSON


@dataclass(frozen=True)
class Runs:
    """Of one method."""

    gains: np.ndarray  # by problem, seed and budget
    seconds: float  # the mean for one problem and seed, at all budgets


@dataclass(frozen=True)
class Plan:
    """How any experiment is repeated."""

    seeds: range
    overrides: Sequence[str]
    processes: int

    def repeat(self, run: Callable[[S, int], T], scenarios: Iterable[S]) -> list[T]:
        """``run`` on every scenario and seed, with the seed varying fastest."""
        jobs = list(product(scenarios, self.seeds))
        if self.processes == 1:
            return [run(*job) for job in jobs]
        with ProcessPoolExecutor(self.processes) as pool:
            return list(pool.map(run, *zip(*jobs, strict=True)))

    def measure(self, method: Method, problems: Problems, budgets: Sequence[int]) -> Runs:
        runs = self.repeat(partial(_timed_gains, method, budgets, self.overrides), problems.values())
        gains, seconds = zip(*runs, strict=True)
        return Runs(np.reshape(gains, (len(problems), len(self.seeds), -1)), float(np.mean(seconds)))


def _timed_gains(
    method: Method,
    budgets: Sequence[int],
    overrides: Sequence[str],
    make: Callable[[int], Problem],
    seed: int,
) -> tuple[list[float], float]:
    start = time.perf_counter()
    gains = method(partial(make, seed), budgets, overrides)
    return gains, time.perf_counter() - start


def standard_error(samples: ArrayLike) -> np.ndarray:
    """Of the mean over the first axis; not a number when there is one sample."""
    values = np.asarray(samples, dtype=float)
    if len(values) < 2:
        return np.full(values.shape[1:], np.nan)
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(values)))


def estimate(samples: ArrayLike) -> str:
    return f"{np.mean(np.asarray(samples)):.1f} ± {standard_error(samples):.1f}"


def estimates(by_seed_and_budget: np.ndarray) -> list[str]:
    return [estimate(column) for column in by_seed_and_budget.T]


def share(count: int, total: int) -> str:
    return f"{count / total:.0%} ({count} of {total})" if total else "no cases"


def table(title: str, header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join([f"### {title}", "", *lines, "", ""])
