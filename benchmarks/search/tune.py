"""Find the peers' strongest settings on the landscapes, by successive halving."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import product
from typing import Any

import numpy as np

from benchmarks.search.gepa_peer import Gepa
from benchmarks.search.keep_or_discard import KeepOrDiscard
from benchmarks.search.runs import Report, estimates, table
from benchmarks.search.saved import SavedRuns

FIRST_SEED = 100  # clear of the reported seeds
ROUNDS = [(1, 5), (3, 2), (3, 1)]  # multiples of `--seeds` to add, and settings to keep for each budget


def _grid(make: Callable[..., Any], **choices: Sequence[object]) -> list[Any]:
    return [make(**dict(zip(choices, each, strict=True))) for each in product(*choices.values())]


def _greedy_gepa(**settings: Any) -> Gepa:
    return Gepa(selection="current_best", **settings)


GRIDS = {
    "gepa": [
        *_grid(_greedy_gepa, edits=[4, 8], minibatch=[10], validation=[25, 50]),
        *_grid(_greedy_gepa, edits=[4, 8], minibatch=[5, 10], proposals=[3], sampling=["same_parent"]),
        *_grid(
            _greedy_gepa, edits=[4, 8], minibatch=[5, 10, 20], proposals=[3, 6], sampling=["same_minibatch"]
        ),
        *_grid(
            Gepa, edits=[8], minibatch=[10], selection=["pareto", "top_k_pareto"], proposals=[3], top=[1, 3]
        ),
        *_grid(_greedy_gepa, edits=[3, 6], minibatch=[10], validation=[50, 75]),
        *_grid(_greedy_gepa, edits=[6, 12], minibatch=[10], validation=[35]),
        *_grid(_greedy_gepa, edits=[8], minibatch=[5, 10], accept_ties=[True], validation=[35]),
        *_grid(_greedy_gepa, edits=[8], minibatch=[10], merge=[True], proposals=[2], top=[2]),
        *_grid(
            _greedy_gepa,
            edits=[6],
            minibatch=[3, 5],
            proposals=[2],
            sampling=["same_minibatch"],
            top=[2],
            validation=[25, 50],
        ),
    ],
    "keep": [
        *_grid(KeepOrDiscard, items=[10, 25, 50, 75], edits=[2, 4, 8], resample=[False]),
        *_grid(KeepOrDiscard, items=[35, 50], edits=[6, 12], resample=[False]),
        *_grid(KeepOrDiscard, items=[10, 25, 50], edits=[4, 8], resample=[True]),
    ],
}


def rank(saved: SavedRuns, peers: Sequence[str]) -> Report:
    markdown, data = "", {}
    for peer in peers:
        gains = _successive_halving(saved, GRIDS[peer])
        ranked = sorted(gains, key=lambda each: (-len(gains[each]), -gains[each].mean()))
        markdown += table(
            f"Simulation: true gain in points, mean of {len(saved.problems)} landscapes. {peer}, best first",
            [*asdict(ranked[0]), "seeds", *saved.budgets],
            [[*asdict(each).values(), len(gains[each]), *estimates(gains[each])] for each in ranked],
        )
        data |= {repr(each): gains[each].round(3).tolist() for each in ranked}
    return Report(markdown, {"budgets": list(saved.budgets), "gain_by_seed_and_budget": data})


def _successive_halving(saved: SavedRuns, grid: Sequence[Any]) -> dict[Any, np.ndarray]:
    """Each setting's mean gain by seed and budget. Those that lead at any budget get more seeds."""
    gains = {setting: np.empty((0, len(saved.budgets))) for setting in grid}
    survivors, first = list(gains), saved.plan.seeds.start
    for multiple, keep in ROUNDS:
        seeds = range(first, first + multiple * len(saved.plan.seeds))
        this_round = replace(saved, plan=replace(saved.plan, seeds=seeds))
        for setting in survivors:
            runs = this_round.load(setting) or this_round.run(setting)
            gains[setting] = np.vstack([gains[setting], runs.gains.mean(0)])
        leaders = np.argsort([-gains[setting].mean(0) for setting in survivors], axis=0)[:keep]
        survivors, first = [survivors[index] for index in np.unique(leaders)], seeds.stop
    return gains
